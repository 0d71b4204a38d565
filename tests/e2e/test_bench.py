"""The benchmarks report what they measured, and refuse results that are wrong or empty."""

import json
import math
import platform
import sys
from typing import Any

import pytest
from workspace import ROOT, TOOL, Workspace

from bench.outputs import Reference
from bench.process import BenchError
from bench.tuner.recording import Recording


def bench(work: Workspace, *words: str, status: int = 0) -> dict[str, Any]:
    env = {"PYTHONPATH": str(ROOT), "LOOPWRIGHT": str(TOOL)}
    options = ["--budget=0", "--runs=2", "--json=out.json"]
    work.run(sys.executable, "-m", "bench", *options, *words, env=env, status=status)
    return json.loads(work.read("out.json"))


@pytest.mark.parametrize("text", ["x 100 200.1 0", "y 100 200 0", "x 100 200", "x nan 200 0"])
def test_a_different_output_is_refused(text: str) -> None:
    reference = Reference("x 100 200 0", 1e-6)
    reference.check("close", "x 100.00001 200 1e-7")
    with pytest.raises(BenchError, match="other printed"):
        reference.check("other", text)


def test_an_output_that_overflowed_proves_nothing() -> None:
    with pytest.raises(BenchError, match="proves nothing"):
        Reference("0.00 inf -nan", 1e-6)


def test_a_program_gets_its_ratio_and_its_optimised_calls(work: Workspace) -> None:
    program = f"--program=product='{ROOT}/examples/matrix_product.c'"
    table = bench(work, program, "--arguments=300")["programs"]
    row, samples = table["rows"]["product"], table["samples"]["product"]
    assert row["untuned"] == min(samples["plain"]) / min(samples["untuned"])
    assert (row["untuned calls optimised"], row["values compared"]) == ("1/1", 1)


@pytest.mark.parametrize("printing", ["--flags=-DPRINT", "--check-flags=-DPRINT"])
def test_a_build_that_computes_something_else_gets_no_figure(
    work: Workspace, printing: str
) -> None:
    work.write(
        "app.c",
        r"""
        #include <stdio.h>
        #ifndef ANSWER
        #define ANSWER 42
        #endif
        int main(void) {
          puts("kernel_seconds 1");
        #ifdef PRINT
          printf("%d\n", ANSWER);
        #endif
        }
        """,
    )
    words = ["--program=app=app.c", "--peer=rogue=gcc -DANSWER=43", printing]
    table = bench(work, *words, status=1)["programs"]
    assert table["failures"] == {"app": "rogue printed 43, not 42, as word 1"}
    assert not table["rows"]


@pytest.mark.full
def test_every_spelling_and_build_cost_is_measured(work: Workspace) -> None:
    figures = bench(work, "spellings", "build-cost", "--size=150")
    assert len(figures["spellings"]["rows"]) == len(list(ROOT.glob("bench/kernels/spellings/*.c")))
    assert figures["build-cost"]["rows"]["no marker"]["plain MB"] > 0


@pytest.mark.full
def test_growth_is_measured_for_every_input(work: Workspace) -> None:
    rows = bench(work, "growth")["growth"]["rows"]
    assert len(rows) == 6
    assert all(row["large MB"] > 0 for row in rows.values())


def test_a_recording_scores_a_search_by_its_points_least_times(work: Workspace) -> None:
    tree = "version 1\nknob tile 8 8 32 64\npoint 0 1\npoint 1 1\npoint 2 1\n"
    times = "times 0 3 2.5\ntimes 1 inf\ntimes 2 4 2\n"
    recording = Recording(work.write("recording.txt", tree + times))
    assert recording.point_at({"tile": 40}) == 1
    assert recording.excess(0) == 0.25
    assert recording.trials_to(0.1, [1, 0, 2]) == 3
    assert recording.trials_to(0.1, [1, 0]) == math.inf


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it counts x86 instructions")
def test_the_scheduler_suite_counts_executed_vector_instructions(work: Workspace) -> None:
    options = ["--kernels=mvt", "--runs=1", "--flags=-O3"]
    row = bench(work, "scheduler", *options)["scheduler"]["rows"]["mvt"]
    # Twice 400 * 400 products and as many sums, two in each instruction.
    assert row["weighted vectors"] == pytest.approx(2 * 400 * 400, rel=0.05)
    assert row["weighted ms"] > 0

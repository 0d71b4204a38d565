"""The polybench suite checks what it times, and Loopwright builds each of its kernels rightly."""

import json
import re
import sys
from statistics import geometric_mean
from xml.etree import ElementTree

import pytest
from workspace import ROOT, TOOL, Workspace

from bench.polybench.kernels import FOLDER, HARNESS, Kernel, all_kernels, select_kernels

QUICK = ("gemver", "jacobi-2d")
FLAGS = ("-O3", "-march=native", "-fopenmp", "-DDATASET_SMALL")


def bench(work, *words, status=0):
    env = {"PYTHONPATH": str(ROOT), "LOOPWRIGHT": str(TOOL)}
    options = ["polybench", "--dataset=small", "--budget=0", "--runs=2", "--json=out.json"]
    return work.run(sys.executable, "-m", "bench", *options, *words, env=env, status=status)


def read_table(work):
    return json.loads(work.read("out.json"))["polybench"]


def translator(work, name, script):
    work.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return f"--translator={name}=./{name}"


def test_the_groups_have_all_their_kernels():
    groups = ("polybench", "hyperf", "product", "matrix-vector")
    assert [len(select_kernels([group])) for group in groups] == [30, 13, 8, 5]
    with_openmp = [kernel for kernel in all_kernels() if kernel.has_version("WITH_OPENMP")]
    assert with_openmp == select_kernels(["hyperf"])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--kernels=gemm,gem", "no kernel or group 'gem'"),
        ("--translator=Pluto=./absent --tile", "cannot find the command ./absent"),
        ("--peer=tuned=gcc", "the name tuned is taken"),
    ],
)
def test_a_wrong_option_is_named(work, option, message):
    assert message in bench(work, option, status=2).stderr


def test_peers_that_are_wrong_or_fail_are_marked_and_left_out(work):
    peers = [
        # Changes a factor of mvt alone, in its eighth digit.
        translator(work, "sloppy", r'sed "s/u\[i\] += /&1.0000001 * /" "$1" > "$3"'),
        translator(work, "broken", "echo no schedule >&2; exit 1"),
    ]
    bench(work, "--kernels=mvt,bicg", "--polly=", "--blas=", *peers)
    table = read_table(work)
    rows, samples, summary = table["rows"], table["samples"], table["summary"]

    def ours_over(kernel, *builds):
        rival = min(min(samples[kernel][build]) for build in builds)
        return rival / min(samples[kernel]["untuned"])

    assert (rows["mvt"]["sloppy"], rows["mvt"]["broken"]) == ("wrong", "failed")
    assert "no schedule" in summary["left out, broken on bicg"]
    assert [len(times) for times in samples["mvt"].values()] == [2, 2, 2]
    assert rows["mvt"]["untuned"] == ours_over("mvt", "plain")
    assert summary["hyperf, over sloppy (mean of 1)"] == pytest.approx(ours_over("bicg", "sloppy"))
    best = geometric_mean([ours_over("bicg", "plain", "sloppy"), ours_over("mvt", "plain")])
    label = "polybench, over the best of plain, sloppy, broken (mean of 2)"
    assert summary[label] == pytest.approx(best)
    assert summary["peak GFLOP/s"] > 0 and rows["mvt"]["% of bandwidth"] > 0

    hints = ElementTree.fromstring(work.read("out.svg")).findall(".//{*}title")
    marks = {hint.text.split(":")[0] for hint in hints}
    assert {"bicg, sloppy", "mvt, untuned", "geometric mean, untuned"} <= marks
    assert not {"mvt, sloppy", "geometric mean, sloppy"} & marks


@pytest.mark.full
def test_a_slow_build_rests_and_a_hanging_one_is_ended(work):
    slow = r'sed "s/return report(argc, argv)/report(argc, argv); puts(\"kernel_seconds 9\")/"'
    peers = [
        translator(work, "slow", f'{slow} "$1" > "$3"'),
        translator(work, "hanging", f"sleep 600 & echo $! > '{work.path}/child'; wait"),
    ]
    bench(work, "--kernels=jacobi-1d", "--polly=", "--runs=4", "--timeout=20", *peers)
    table = read_table(work)
    assert table["samples"]["jacobi-1d"]["slow"] == [9, 9]
    assert len(table["samples"]["jacobi-1d"]["plain"]) == 4
    assert table["rows"]["jacobi-1d"]["hanging"] == "failed"
    state = work.run("cat", f"/proc/{work.read('child').strip()}/stat", status=None).stdout
    assert "(sleep) S" not in state


@pytest.mark.full
def test_every_openmp_and_blas_version_is_right(work):
    bench(work, "--kernels=hyperf,product,trisolv", "--runs=1")
    samples = read_table(work)["samples"]
    builds = ("OpenMP", "OpenBLAS", "Polly")
    assert [sum(build in row for row in samples.values()) for build in builds] == [13, 14, 17]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("harness"))
    work.run("gcc", "-O1", "-c", HARNESS, "-o", "harness.o")
    return work.path / "harness.o"


@pytest.mark.parametrize(
    ("change", "error"),
    [("", 0), ("a[3] = 4.5", 0.125), ("a[0] = 0.25", 0.125), ("a[1] = NAN", float("inf"))],
)
def test_one_changed_element_shows(work, harness, change, error):
    work.write(
        "app.c",
        """
        #include "harness.h"
        int main(int argc, char** argv) {
          double* a = memcpy(doubles(RESULT, 1, 4), (double[]){0, -1, 3, 4}, sizeof(double[4]));
          if (!strcmp(argv[1], "compare")) { CHANGE; }
          return report(argc, argv);
        }
        """,
    )
    work.run("gcc", f"-I{FOLDER}", f"-DCHANGE={change}", "app.c", harness, "-lm")
    work.run("./a.out", "save", "results")
    assert f"largest_error {error:g}\n" in work.run("./a.out", "compare", "results").stdout


@pytest.mark.parametrize(
    "kernel",
    [
        pytest.param(kernel, id=kernel.name, marks=() if kernel.name in QUICK else pytest.mark.full)
        for kernel in all_kernels()
    ],
)
def test_a_kernel_computes_what_its_plain_build_does(work: Workspace, harness, kernel: Kernel):
    # Under strict, a nest that may set errno is left as written.
    words = ["gcc", *FLAGS, "-fno-math-errno", kernel.path, harness, "-lm"]
    work.run(*words, "-ffp-contract=off", "-o", "plain")
    work.run("./plain", "save", "expected")

    # A random script is used at any size, so this build cannot pass by running as written.
    work.tool("--fp=strict", "--pick=random:1", *words, "-o", "random")
    regions = work.profile("./random", "save", "random.results")
    assert regions and all(region["optimised_calls"] == region["calls"] for region in regions)
    work.run("cmp", "expected", "random.results")

    work.tool("--fp=strict", *words, "-o", "strict")
    work.run("./strict", "save", "strict.results")
    work.run("cmp", "expected", "strict.results")

    work.tool(*words, "-o", "reorder")
    printed = work.run("./reorder", "compare", "expected").stdout
    assert float(re.search(r"largest_error (\S+)", printed)[1]) <= kernel.tolerance

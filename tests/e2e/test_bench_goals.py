"""The table of goals, and the simulation of many threads."""

import json
import sys

import pytest
from workspace import ROOT, TOOL

from bench.goals import SUITES, summarise_goals
from bench.table import Table


def test_goals_come_from_the_least_times():
    tables = {name: Table(name) for name in SUITES}
    tables["polybench"].samples = {
        "gemm": {"plain": [40], "OpenMP": [20, 16], "Polly": [3], "untuned": [4], "tuned": [1, 9]},
        "mvt": {"plain": [8], "OpenMP": [4], "Polly": [1], "untuned": [1], "tuned": [1]},
    }
    tables["sizes"].samples = {"mvt, small": {"plain": [1], "untuned": [1.25]}}
    rows = summarise_goals(tables).rows
    assert {goal: (row.get("measured"), row["verdict"]) for goal, row in rows.items()}.items() >= {
        "HYPERF's kernels, beside Pluto": (None, "not measured"),
        "The worst beside the user's own build (mvt, small)": (0.8, "MISSED"),
    }.items()
    assert rows["HYPERF's kernels, beside their OpenMP"]["measured"] == pytest.approx(8)
    assert rows["PolyBench, beside the best"]["measured"] == pytest.approx(3**0.5)
    assert rows["PolyBench, beside the best"]["verdict"] == "met"
    assert rows["Untuned builds, beside tuned ones"]["measured"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("body", "span"),
    [
        ("instructions += 10 + omp_get_thread_num();", 5 + 13),
        ("while (noteClaim(), next < 6) instructions += next++ ? 10 : 100;", 5 + 100),
        ("while (noteClaim(), next++ < 9) instructions += 10;", 5 + 30),
    ],
)
def test_a_simulated_team_takes_as_long_as_its_busiest_thread(work, body, span):
    work.write(
        "app.c",
        f"""
        #include <omp.h>
        extern long long instructions;
        int anotherCall(void), next;
        void noteClaim(void);
        int main(void) {{
          while (anotherCall()) {{
            instructions += 5;
        #pragma omp parallel num_threads(4)
            {{ {body} }}
          }}
        }}
        """,
    )
    team = ROOT / "bench/kernels/simulated_team.c"
    work.run("gcc", "-fopenmp", "app.c", team, "-Wl,--wrap=anotherCall")
    assert f"span {span}\nforks 1\n" in work.run("./a.out").stdout


@pytest.mark.full
def test_every_small_product_agrees_with_openblas(work):
    env = {"PYTHONPATH": str(ROOT), "LOOPWRIGHT": str(TOOL)}
    options = ["products", "--budget=0", "--runs=1", "--json=out.json"]
    work.run(sys.executable, "-m", "bench", *options, env=env)
    samples = json.loads(work.read("out.json"))["products"]["samples"]
    assert len(samples) > 5
    assert all({"untuned", "OpenBLAS"} <= times.keys() for times in samples.values())


@pytest.mark.parametrize(
    ("kernel", "of_16", "of_64"),
    [("gemm", 12, 32), pytest.param("heat-3d", 10, 24, marks=pytest.mark.full)],
)
def test_a_kernel_is_shared_among_many_threads(work, kernel, of_16, of_64):
    env = {"PYTHONPATH": str(ROOT), "LOOPWRIGHT": str(TOOL)}
    options = ["scaling", f"--kernels={kernel}", "--json=out.json"]
    work.run(sys.executable, "-m", "bench", *options, env=env)
    row = json.loads(work.read("out.json"))["scaling"]["rows"][kernel]
    assert of_16 < row["balance, 16"] <= 16
    assert of_64 < row["balance, 64"] <= 64
    assert row["speed-up, 16"] < row["balance, 16"]

"""The command line, the choice of scripts, `explain` and `emit`."""

import json
import platform
import re
from typing import Any

import pytest
from workspace import Workspace

SCHEDULES = "loopwright.schedules"

APP = r"""
    #include <stdio.h>
    #include "size.h"
    static double a[N][N], b[N][N], c[N][N];
    static void product(int n) {
    #pragma omp autotune for
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    }
    int main(void) {
      for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 7, b[i / N][i % N] = i % 5;
      product(N);
      double sum = 0;
      for (int i = 0; i < N * N; i++) sum += c[i / N][i % N] * (i % 3);
      printf("%.0f\n", sum);
    }
"""


@pytest.fixture
def app(work: Workspace) -> Workspace:
    work.write("src/app.c", APP)
    work.write("src/size.h", "#define N 101\n")
    return work


def explain(work: Workspace, options: str = "", flags: str = "gcc -O2") -> Any:
    words = ["explain", "--json", *options.split(), "src/app.c", "--", *flags.split()]
    return json.loads(work.tool(*words).stdout)


def write_entry(work: Workspace, steps: list[str]) -> None:
    report = explain(work, "--pick=original")
    key = f"target={report['target']} compiler={report['compiler']} fp=reorder threads=1 size=6"
    lines = ["version 1", f"region {report['regions'][0]['hash']} {key}", *steps, ""]
    work.write(SCHEDULES, "\n".join(lines))


def outcomes(work: Workspace, *options: str) -> set[str]:
    work.tool(*options, "gcc", "-O2", "src/app.c", "-o", "app")
    return {name for name, calls in work.profile("./app")[0]["outcomes"].items() if calls}


def test_version_and_help(work: Workspace) -> None:
    assert re.fullmatch(r"loopwright \d+\.\d+\.\d+\n", work.tool("--version").stdout)
    assert "--pick" in work.tool("--help").stdout
    assert "replay-worker" not in work.tool("--help").stdout
    assert "--output" in work.tool("emit", "--help").stdout


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "expected a compiler"),
        ("tuen", "'tuen' is not a command"),
        ("--speed=11 gcc", "--speed"),
        ("--pick=random gcc", "random:SEED"),
        ("--fp exact gcc", "strict"),
        ("--target=z80 gcc", "avx2"),
        ("--threads=0 gcc", "--threads"),
        ("--frozen --pick=original gcc", "--frozen"),
        ("tune --budget soon -- true", "duration"),
        ("tune --budget=-1s -- true", "duration"),
        ("profile", "expected a command"),
        ("explain", "FILE"),
        ("explain notes.txt", "-x c"),
        ("emit app.c", "--output"),
    ],
)
def test_a_wrong_call_has_status_2(work: Workspace, line: str, complaint: str) -> None:
    assert complaint in work.tool(*line.split(), status=2).stderr


def test_a_missing_or_broken_source_has_status_1(work: Workspace) -> None:
    assert "cannot read none.c" in work.tool("explain", "none.c", status=1).stderr
    work.write("broken.c", "int x = ;\n")
    assert "broken.c:1:9" in work.tool("emit", "broken.c", "-o", "out.c", status=1).stderr


def test_the_command_line_overrides_the_environment(app: Workspace) -> None:
    env = {"LOOPWRIGHT_FLAGS": "--fp=fast --target 'neon'"}
    report = json.loads(app.tool("--fp=strict", "explain", "--json", "src/app.c", env=env).stdout)
    assert (report["fp"], report["target"]) == ("strict", "neon")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the flags are x86's")
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
@pytest.mark.parametrize(
    ("flags", "target", "fp"),
    [
        ("-O2", "sse2", "reorder"),
        ("-mavx -Ofast", "avx", "fast"),
        ("-march=haswell -ffast-math -fno-fast-math", "avx2", "reorder"),
        ("-march=skylake-avx512 -ffp-contract=off", "avx512", "strict"),
    ],
)
def test_target_and_mode_follow_the_flags(
    app: Workspace, cc: str, flags: str, target: str, fp: str
) -> None:
    report = explain(app, "--pick=original", f"{cc} {flags}")
    assert (report["target"], report["fp"]) == (target, fp)
    assert report["compiler"].startswith(cc)


def test_strict_builds_do_not_contract(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        double x[64], y[64];
        int main(void) {
          volatile double near_one = 1 + 0x1p-30;
          for (int i = 0; i < 64; i++) x[i] = near_one, y[i] = -(1 + 0x1p-29);
        #pragma omp autotune for
          for (int i = 0; i < 64; i++) y[i] += x[i] * x[i];
          return y[63] != 0;
        }
        """,
    )
    for pick in ("--pick=original", "--pick=random:1"):
        work.tool("--fp=strict", pick, "gcc", "-Ofast", "-march=native", "app.c")
        work.run("./a.out")


def test_threads_are_planned_only_under_openmp(app: Workspace) -> None:
    def is_parallel(options: str, flags: str) -> bool:
        [script] = explain(app, options, flags)["regions"][0]["scripts"]
        return any(step.startswith("parallel") for step in script["steps"])

    assert is_parallel("", "-O2 -fopenmp")
    assert not is_parallel("--threads=1", "-O2 -fopenmp")
    assert not is_parallel("--threads=4", "-O2")


def test_each_pick_runs_what_it_says(app: Workspace) -> None:
    assert outcomes(app) == {"optimised"}
    assert outcomes(app, "--pick=original") == {"no_script"}
    write_entry(app, [])
    assert outcomes(app) == {"no_script"}
    assert outcomes(app, "--pick=random:1") == {"optimised"}
    assert outcomes(app, "--schedules", "not-yet") == {"optimised"}


def test_an_entry_is_used_only_where_its_key_matches(app: Workspace) -> None:
    steps = explain(app, "--pick=random:3")["regions"][0]["scripts"][0]["steps"]
    write_entry(app, steps)
    [script] = explain(app, "--frozen")["regions"][0]["scripts"]
    assert (script["origin"], script["steps"]) == (f"{SCHEDULES}:2", steps)
    assert outcomes(app, "--frozen") == {"optimised"}

    done = app.tool("--frozen", "--fp=strict", "gcc", "-c", "src/app.c", status=1)
    assert "src/app.c:5: --frozen" in done.stderr
    app.tool("--frozen", "--fp=strict", "--skip=product", "gcc", "-c", "src/app.c")


def expect_unused(app: Workspace, line: int, reason: str) -> None:
    """The build names that line and takes the model's pick, unless it is frozen."""
    warning = app.tool("gcc", "-c", "src/app.c").stderr
    assert f"{SCHEDULES}:{line}: warning: " in warning
    assert reason in warning
    assert explain(app)["regions"][0]["scripts"][0]["origin"] == "the cost model"
    error = app.tool("--frozen", "gcc", "-c", "src/app.c", status=1).stderr
    assert f"{SCHEDULES}:{line}: --frozen: " in error
    assert reason in error


def test_an_entry_that_does_not_fit_is_named_and_not_used(app: Workspace) -> None:
    write_entry(app, ["levitate S0"])
    expect_unused(app, 2, "levitate")


def test_an_entry_in_conflict_is_named_and_not_used(app: Workspace) -> None:
    write_entry(app, ["<<<<<<< ours", "unroll S0 k 2", "=======", ">>>>>>> theirs"])
    expect_unused(app, 3, "unresolved merge conflict")


def test_an_entry_for_loops_that_have_changed_is_named_and_not_used(app: Workspace) -> None:
    write_entry(app, ["origin app.c product"])
    assert not app.tool("--frozen", "gcc", "-c", "src/app.c").stderr
    app.write("src/app.c", app.read("src/app.c").replace("b[k][j];", "b[j][k];"))
    expect_unused(app, 2, "is stale")


def test_a_malformed_file_stops_the_build_and_is_named(app: Workspace) -> None:
    app.write(SCHEDULES, "version 1\nregion 12\n")
    assert f"{SCHEDULES}:2" in app.tool("gcc", "-c", "src/app.c", status=1).stderr


def test_explain_shows_the_script_and_the_guards(app: Workspace) -> None:
    [region] = explain(app)["regions"]
    assert (region["line"], region["function"], region["status"]) == (5, "product", "optimised")
    assert "c does not overlap a, b" in region["guards"]
    text = app.tool("explain", "src/app.c", "--", "gcc", "-O2").stdout
    for part in (region["hash"], *region["scripts"][0]["steps"], *region["guards"]):
        assert part in text


def test_explain_says_why_not(app: Workspace) -> None:
    app.write("src/app.c", app.read("src/app.c").replace("b[k][j];", "getchar();"))
    [region] = explain(app)["regions"]
    assert (region["status"], region["reason_line"]) == ("refused", 8)
    assert "src/app.c:8: it calls 'getchar'" in app.tool("explain", "src/app.c").stdout
    assert "no entry" in app.tool("--frozen", "gcc", "-c", "src/app.c", status=1).stderr


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_emitted_source_builds_alone(app: Workspace, cc: str) -> None:
    app.run("gcc", "src/app.c", "-o", "plain")
    (app.path / "out").mkdir()
    app.tool("emit", "src/app.c", "-o", "out/fast.c", "--", "-O2", "-fopenmp")
    app.run(cc, "-O2", "-fopenmp", "-Wall", "-Werror", "out/fast.c", "-o", "fast")
    assert app.run("./fast").stdout == app.run("./plain").stdout
    assert app.profile("./fast")[0]["optimised_calls"] == 1


def test_emit_does_not_overwrite_its_source(app: Workspace) -> None:
    before = app.read("src/app.c")
    app.tool("emit", "src/app.c", "-o", "./src/../src/app.c", status=2)
    assert app.read("src/app.c") == before

"""`loopwright tune`, in both forms. Nothing here depends on how fast anything runs."""

import re
import signal

import pytest
from tuning import SCHEDULES, keys, tuner
from workspace import TOOL, Workspace

BUILD = ["gcc", "-O2", "-fopenmp", "app.c", "-o", "app"]

# Small whole numbers, so that every order of summation gives the same result.
PRODUCT = r"""
    #include <stdio.h>
    #include <stdlib.h>
    void product(int n, double *c, const double *a) {
    #pragma omp autotune for
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * a[k * n + j];
    }
    int main(int argc, char **argv) {
      const int n = argc > 1 ? atoi(argv[1]) : 150;
      double *a = malloc(n * n * sizeof *a), *c = calloc(n * n, sizeof *c), sum = 0;
      for (int i = 0; i < n * n; i++) a[i] = i % 7;
      if (n) product(n, c, a);
      for (int i = 0; i < n * n; i++) sum += c[i] * (i % 11);
      printf("%.0f\n", sum);
      if (argc > 2) abort();
    }
"""


@pytest.fixture
def app(work: Workspace) -> Workspace:
    work.write("app.c", PRODUCT)
    work.tool(*BUILD)
    return work


def test_a_binary_is_tuned_without_its_source(app: Workspace) -> None:
    want = app.run("./app", env={"LOOPWRIGHT_OFF": "1"}).stdout
    (app.path / "app.c").unlink()
    done = app.tool("tune", "--budget", "3s", "--threads", "3", "--", "./app")
    assert done.stdout == want
    assert "computes something else" not in done.stderr
    assert "crashed" not in done.stderr
    [key] = keys(app)
    assert key.endswith("fp=reorder threads=3 size=6")

    app.write("app.c", PRODUCT)
    app.tool("--frozen", *BUILD)
    assert app.run("./app").stdout == want


def test_tuning_again_keeps_comments_and_other_sizes(app: Workspace) -> None:
    app.tool("tune", "--budget", "1s", "--", "./app", "50")
    app.write(SCHEDULES, app.read(SCHEDULES) + "# mine\n")
    for _ in range(2):
        app.tool("tune", "--budget", "1s", "--", "./app")
    assert [key.split()[-1] for key in keys(app)] == ["size=5", "size=6"]
    assert "# mine" in app.read(SCHEDULES)


def test_an_entry_that_does_not_fit_is_replaced(app: Workspace) -> None:
    app.tool("tune", "--budget", "1s", "--", "./app")
    app.write(SCHEDULES, f"version 1\n{keys(app)[0]}\n  levitate S0\n")
    assert "levitate" in app.tool("tune", "--budget", "1s", "--", "./app").stderr
    assert "levitate" not in app.read(SCHEDULES)


def test_a_source_file_is_built_tuned_and_timed(work: Workspace) -> None:
    work.write("my app.c", PRODUCT)
    done = work.tool("tune", "--budget", "1s", "my app.c", "--", "60")
    first, *others = done.stdout.split()
    assert others == [first, first]
    assert re.search(r"marked regions: before .*, after ", done.stderr)
    assert "origin my app.c product" in work.read(SCHEDULES)


def test_a_source_that_would_miss_the_new_file_is_named_once(work: Workspace) -> None:
    again = "#pragma loopwright\nfor (int i = 0; i < n; i++) c[i] += i;\n      if (n) product"
    source = work.write("app.c", PRODUCT.replace("if (n) product", "\n" + again))
    work.tool("gcc", "-O2", source, "-o", "app")
    (work.path / "elsewhere").mkdir()
    done = Workspace(work.path / "elsewhere").tool("tune", "--budget", "1s", "--", "../app")
    assert done.stderr.count("app.c is not below this folder") == 1


def test_the_build_command_runs_before_and_after(work: Workspace) -> None:
    work.write("app.c", PRODUCT)
    build = f'echo built >> log && "$TOOL" {" ".join(BUILD)}'
    done = work.tool(
        "tune", "--budget", "1s", "--build", build, "--", "./app", env={"TOOL": str(TOOL)}
    )
    assert work.read("log") == "built\nbuilt\n"
    assert "whole program: before" in done.stderr
    assert "did not change" not in done.stderr
    (work.path / SCHEDULES).unlink()
    work.tool(*BUILD)
    idle = work.tool("tune", "--budget", "1s", "--build", "true", "--", "./app")
    assert "the build did not change ./app" in idle.stderr
    assert "the build" in work.tool("tune", "--build", "exit 7", "--", "./app", status=7).stderr


def test_a_damaged_file_is_named_before_the_program_runs(app: Workspace) -> None:
    damaged = "version 1\n<<<<<<< HEAD\n"
    app.write(SCHEDULES, damaged)
    done = app.tool("tune", "--", "./app", status=1)
    assert f"{SCHEDULES}:2: unresolved merge conflict" in done.stderr
    assert not done.stdout
    assert app.read(SCHEDULES) == damaged


def test_programs_that_cannot_be_tuned_are_explained(app: Workspace) -> None:
    assert "reached no marked region" in app.tool("tune", "--", "./app", "0", status=1).stderr
    assert "cannot run ./none" in app.tool("tune", "--", "./none", status=1).stderr
    crashed = app.tool("tune", "--", "./app", "9", "abort", status=128 + signal.SIGABRT)
    assert "killed by signal" in crashed.stderr
    large = app.tool("tune", "--", "./app", "400", status=1, env={"LOOPWRIGHT_CAPTURE_MB": "1"})
    assert "too large to capture" in large.stderr
    assert not (app.path / SCHEDULES).exists()


def test_ctrl_c_keeps_the_best_so_far(app: Workspace) -> None:
    scratch = app.path / "scratch"
    scratch.mkdir()
    with tuner(app, "--", "./app") as run:
        run.wait_for_trials(1)
        assert "interrupted" in run.interrupt()
    assert len(keys(app)) == 1
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_row_pointers_holes_and_scalars_are_replayed(work: Workspace, compiler: str) -> None:
    work.write(
        "app.c",
        """
        #include <stdlib.h>
        #include <sys/mman.h>
        long gather(int n, long pitch, int **rows, const short *sparse) {
          long sum = 0;
        #pragma omp autotune for
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
              rows[i][j] += sparse[i * pitch + j];
              sum += rows[i][j];
            }
          return sum;
        }
        int main(void) {
          enum { N = 100, PITCH = 1 << 17 };
          int *rows[N];
          short *sparse = mmap(0, 2L * N * PITCH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          for (int i = 0; i < N; i++) {
            rows[i] = calloc(N, sizeof(int));
            mprotect(sparse + i * PITCH, 2 * N, PROT_READ | PROT_WRITE);
            sparse[i * PITCH + i] = 2;
          }
          return gather(N, PITCH, rows, sparse) != 2 * N;
        }
        """,
    )
    work.tool(compiler, "-O2", "app.c", "-o", "app")
    done = work.tool("tune", "--budget", "2s", "--", "./app", env={"LOOPWRIGHT_CAPTURE_MB": "16"})
    assert "dropped a script that c" not in done.stderr
    assert "threads=1" in keys(work)[0]


# A compiler that spoils every candidate: it alone builds libraries without the survey.
SABOTEUR = """
    #!/bin/sh
    for word; do
      case $word in *.so.c)
        grep -q lw_probe "$word" || sed -i "s/return kernel(arg/$FAULT; &/" "$word";;
      esac
    done
    exec gcc "$@"
"""


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("not C", "cannot be built"),
        ("__builtin_trap()", "crashed"),
        ("for (;;)", "hung"),
        ("kernel(arg, 1)", "computes something else"),
    ],
)
def test_faulty_candidates_are_dropped_and_reported(
    work: Workspace, fault: str, report: str
) -> None:
    work.write("app.c", PRODUCT)
    work.write("cc", SABOTEUR).chmod(0o755)
    work.tool("./cc", *BUILD[1:])
    done = work.tool("tune", "--budget", "4s", "--", "./app", "60", env={"FAULT": fault})
    assert f"dropped a script that {report}" in done.stderr
    assert "stays as written" in done.stderr

    work.tool("--frozen", "./cc", *BUILD[1:])
    assert work.profile("./app", "60")[0]["outcomes"]["no_script"] == 1


# Spoils only the calls that are smaller than the program's own.
EDGE_FAULT = "if (arg[0].i < 3000) return 1"


def test_small_checks_of_a_sparse_product_use_its_own_indices(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        void product(int n, const int *start, const int *column, const double *x, double *y) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            for (int k = start[i]; k < start[i + 1]; k++) y[i] += x[column[k]];
        }
        enum { N = 3000, ROW = 20 };
        int start[N + 1], column[N * ROW];
        double x[N], y[N];
        int main(void) {
          for (int i = 0; i < N; i++) start[i + 1] = start[i] + 1 + i % ROW, x[i] = i % 9;
          for (int k = 0; k < N * ROW; k++) column[k] = k * 7 % N;
          product(N, start, column, x, y);
        }
        """,
    )
    work.write("cc", SABOTEUR).chmod(0o755)
    work.tool("./cc", *BUILD[1:])
    command = ["tune", "--budget", "0s", "--threads", "2", "--", "./app"]
    assert "on made-up data" in work.tool(*command, env={"FAULT": EDGE_FAULT}).stderr
    assert " 0 dropped" in work.tool(*command, env={"FAULT": ""}).stderr


# A compiler that ends only on the first two candidates, which are no guesses: the model's pick and
# the script that the program was built with.
DAWDLER = """
    #!/bin/sh
    for word; do
      case $word in *.so.c)
        grep -q lw_probe "$word" || mkdir "$0.1" || mkdir "$0.2" || while :; do :; done;;
      esac
    done
    exec gcc "$@"
"""


@pytest.mark.full
def test_a_guess_that_takes_for_ever_to_compile_is_given_up(work: Workspace) -> None:
    work.write("app.c", PRODUCT)
    work.write("cc", DAWDLER).chmod(0o755)
    work.tool("./cc", *BUILD[1:])
    with tuner(work, "--", "./app", "60") as run:
        run.wait_for_trials(4)
        assert " 0 dropped" in run.interrupt()

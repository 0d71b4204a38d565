"""Tuning programs that run for ever, on several ranks, at several sizes or for long in one call."""

import json
import re

import pytest
from tuning import FLAGS, SCHEDULES, SWEEP, keys, tuner
from workspace import TOOL, Workspace

ENDLESS = SWEEP.replace("sweep(n, y, a, a);", "for (;; memset(y, 0, 4 * n)) sweep(n, y, a, a);")


def test_a_program_that_never_ends_is_stopped_with_its_children(work: Workspace) -> None:
    work.write("app.c", "#include <string.h>\n" + ENDLESS)
    build = f'"$TOOL" gcc {" ".join(FLAGS)}'
    command = ["sh", "-c", "./app 300 & echo $! >> children; wait"]
    options = ["--budget=0s", "--stop-after=1s", "--build", build]
    said = work.tool("tune", *options, "--", *command, env={"TOOL": str(TOOL)}).stderr
    assert "over the calls that both runs made: before" in said
    assert "whole program" not in said
    assert len(keys(work)) == 1
    for child in work.read("children").split():
        assert "app" not in work.run("cat", f"/proc/{child}/cmdline", status=None).stdout

    idle = work.tool("tune", "--stop-after=10ms", "--", "sleep", "100", status=1)
    assert "reached no marked region before it was stopped" in idle.stderr


def test_a_call_runs_the_script_of_its_size_class(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    report = json.loads(work.tool("explain", "--json", "app.c", "--", *FLAGS[:2]).stdout)
    [region] = report["regions"]
    key = f"region {region['hash']} target={report['target']} compiler={report['compiler']}"
    entries = [f"{key} fp=reorder threads=2 size={size}\n" for size in (4, 6)]
    steps = "\n".join(region["scripts"][0]["steps"])
    work.write(SCHEDULES, f"version 1\n{entries[0]}team 1\n{steps}\n{entries[1]}")
    work.tool("--frozen", "gcc", *FLAGS)
    [seen] = work.profile("./app", "50", "200", "1500")
    assert [each["optimised_calls"] for each in seen["size_classes"]] == [1, 1, 0]


@pytest.mark.parametrize(("team", "threads"), [("", 3), ("team 2", 2), ("team 1", 1)])
def test_a_call_takes_the_threads_that_were_tuned(work: Workspace, team: str, threads: int) -> None:
    count = 'static int calls; if (++calls == 3) return system("ls /proc/$PPID/task");'
    work.write("app.c", SWEEP.replace('printf("%d\\n", y[0] + 3 * y[n - 1]);', count))
    report = json.loads(work.tool("explain", "--json", "app.c", "--", *FLAGS[:2]).stdout)
    key = f"target={report['target']} compiler={report['compiler']} fp=reorder threads=3 size=6"
    form = report["regions"][0]["hash"]
    work.write(SCHEDULES, f"version 1\nregion {form} {key}\n{team}\nparallel S0 i\n")
    work.tool("--frozen", "gcc", *FLAGS)
    sizes = ["1500"] * 3  # The first call alone is too little work to start threads for.
    assert len(work.run("./app", *sizes, env={"OMP_NUM_THREADS": "3"}).stdout.split()) == threads


def test_a_long_call_is_cut_short_for_trials(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        void smooth(int steps, int n, float *a, float *b) {
        #pragma loopwright
          for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
            for (int i = 1; i < n - 1; i++) a[i] = (b[i - 1] + b[i + 1]) / 2;
          }
        }
        float a[900], b[900];
        int main(void) {
          for (int i = 0; i < 900; i++) a[i] = b[i] = 1 + i % 5;
          smooth(5000, 900, a, b);
        }
        """,
    )
    work.tool("gcc", *FLAGS)
    said = work.tool("tune", "--budget=0s", "--", "./app").stderr
    assert "trials run it with steps=32," in said
    assert " 0 dropped" in said
    assert keys(work)[0].endswith("size=6")


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang-19", marks=pytest.mark.full)])
def test_vector_maths_and_array_reductions_are_replayed(work: Workspace, compiler: str) -> None:
    work.write(
        "app.c",
        """
        #include <math.h>
        void spread(int n, double *sums, const double *x) {
        #pragma loopwright
        #pragma omp parallel for reduction(+ : sums[0 : n])
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) sums[j] += exp(-x[i] * x[j]);
        }
        double sums[300], x[300];
        int main(void) {
          for (int i = 0; i < 300; i++) x[i] = i / 300.0;
          spread(300, sums, x);
        }
        """,
    )
    work.write(
        "cc",
        f"""
        #!/bin/sh
        {compiler} "$@" || exit
        for word; do case $word in *.so) nm -D "$word" >> "$0.log";; esac; done
        """,
    ).chmod(0o755)
    work.tool("./cc", *FLAGS, "-lm")
    with tuner(work, "--threads=2", "--", "./app") as run:
        run.wait_for_trials(1)
        assert " 0 dropped" in run.interrupt()
    libraries = work.read("cc.log").split(" T lw_run\n")
    assert any("_ZGV" in symbols for symbols in libraries)
    [as_written] = [symbols for symbols in libraries if "lw_probe" in symbols]
    assert re.search("GOMP_parallel|__kmpc_fork_call", as_written)


def test_only_open_mpis_own_variables_need_reach_a_rank(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    work.tool("gcc", *FLAGS)
    remote = ["env", "-u", "LOOPWRIGHT_OBSERVE", "-u", "LOOPWRIGHT_CAPTURE_MB"]
    work.tool("tune", "--budget=0s", "--", *remote, "./app", "300")
    assert len(keys(work)) == 1


@pytest.mark.full
def test_every_rank_is_seen_under_mpirun(work: Workspace) -> None:
    work.write(
        "app.c",
        SWEEP.replace("int main(", "int solve(").replace("y[n - 1]);", "y[n - 1]); return 0;")
        + """
    #include <mpi.h>
    int main(int argc, char **argv) {
      int rank;
      MPI_Init(&argc, &argv);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      solve(2, argv + rank);
      MPI_Finalize();
    }
    """,
    )
    work.tool("mpicc", *FLAGS)
    command = ["mpirun", "-n", "3", "./app", "900", "900", "1100"]
    [region] = work.profile(*command)
    assert [each["calls"] for each in region["size_classes"]] == [2, 1]
    said = work.tool("tune", "--budget=12s", "--threads=1", "--", *command).stderr
    assert said.count(" 0 dropped") == 2
    assert [key.split()[-1] for key in keys(work)] == ["size=5", "size=6"]
    assert not list(work.path.glob("loopwright-*"))


def test_the_rows_of_a_vector_of_vectors_are_tuned_and_verified(work: Workspace) -> None:
    work.write(
        "app.cpp",
        """
        #include <cstdio>
        #include <vector>
        using Rows = std::vector<std::vector<int>>;
        void add(int n, Rows &y, const Rows &x) {
        #pragma loopwright
          for (int i = 1; i < n; i++)
            for (int j = 0; j < n; j++) y[i][j] += 12345 * x[j][i];
        }
        int main() {
          Rows x(300, std::vector<int>(300)), y = x;
          x[4][7] = 1;
          add(300, y, x);
          std::printf("%d\\n", y[7][4]);
        }
        """,
    )
    work.tool("g++", "-O2", "-fopenmp", "app.cpp", "-o", "app")
    assert work.profile("./app")[0]["optimised_calls"] == 1
    tuned = work.tool("tune", "--budget=0s", "--", "./app")
    assert " 0 dropped" in tuned.stderr
    assert len(keys(work)) == 1

    work.tool("--pick=random:1", "emit", "app.cpp", "-o", "out.cpp", "--", "g++", "-O2")
    ours, users = work.read("out.cpp").split("#include <cstdio>")
    wrong = re.sub(r"\b12345\b", "12346", ours)
    (work.path / "out.cpp").write_text(wrong + "#include <cstdio>" + users)
    work.run("g++", "-O2", "out.cpp", "-o", "app")
    verified = work.tool("verify", "--", "./app", status=1)
    assert "y[7][4] is 12345 as written, and 12346 when" in verified.stderr
    assert verified.stdout == "12345\n"


def test_the_script_of_the_untuned_build_is_among_those_timed(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        void f(int n, double *c, const double *a) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * a[k * n + j];
        }
        double a[90000], c[90000];
        int main(void) {
          for (int i = 0; i < 90000; i++) a[i] = i % 7;
          f(300, c, a);
        }
        """,
    )
    only_for_many = "i/768"
    explained = [
        work.tool("explain", *options, "app.c", "--", *FLAGS[:2]).stdout
        for options in ([], ["--threads=2"])
    ]
    assert [only_for_many in text for text in explained] == [True, False]
    work.write(
        "cc",
        """
        #!/bin/sh
        for word; do case $word in *.c) cat "$word" >> "$0.log";; esac; done
        exec gcc "$@"
        """,
    ).chmod(0o755)
    work.tool("./cc", *FLAGS)
    work.write("cc.log", "")
    with tuner(work, "--threads=2", "--", "./app") as run:
        run.wait_for_trials(2)
        run.interrupt()
    assert only_for_many.replace("/", "_") in work.read("cc.log")

"""`loopwright profile`, and the runtime that a built program carries."""

import signal

import pytest
from workspace import Workspace

ADD = """
    void add(int n, double *y, const double *x) {
    #pragma omp autotune for
      for (int i = 0; i < n; i++) y[i] += x[i];
    }
    double a[20001], b[20000];
"""


def build(work: Workspace, main: str, name: str = "app.c") -> None:
    work.write(name, ADD + main)
    work.tool("--pick=random:1", "gcc", "-O2", name, "-o", "app")


def test_outcomes_and_sizes_are_counted_by_size_class(work: Workspace) -> None:
    name = 'odd "name"??=\\é.c'
    build(work, "int main() { add(20, a, b); add(20000, a, b); add(20000, a + 1, a); }", name)
    [region] = work.profile("./app")
    assert (region["file"], region["line"], region["function"]) == (name, 2, "add")
    assert (region["calls"], region["optimised_calls"]) == (3, 2)
    assert region["outcomes"]["overlap"] == 1
    assert [size["sizes"]["n"] for size in region["size_classes"]] == [20, 20000]

    [region] = work.profile("env", "LOOPWRIGHT_OFF=1", "./app")
    assert region["outcomes"]["switched_off"] == 3


def test_counts_survive_a_fork_and_a_crash(work: Workspace) -> None:
    build(
        work,
        """
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main() {
          add(9, a, b);
          if (!fork()) add(9, a, b), _exit(0);
          wait(0), add(9, a, b), abort();
        }
        """,
    )
    done = work.tool("profile", "--", "./app", status=128 + signal.SIGABRT)
    assert "3 calls" in done.stderr
    assert "killed by signal" in done.stderr


def test_streams_and_status_pass_through(work: Workspace) -> None:
    done = work.tool("profile", "--", "sh", "-c", "echo out; exit 5", status=5)
    assert done.stdout == "out\n"
    assert "reached no marked region" in done.stderr


def test_errno_is_kept_when_counters_cannot_be_written(work: Workspace) -> None:
    build(work, "\n#include <errno.h>\nint main() { errno = 77; add(9, a, b); return errno; }")
    work.run("./app", status=77, env={"LOOPWRIGHT_OBSERVE": "missing"})


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang-19 -std=c99", "g++ -x c++", "clang++-19 -x c++"]
)
def test_the_runtime_is_silent_and_keeps_out_of_the_way(
    work: Workspace, compiler: str, level: str
) -> None:
    work.write(
        "app.c",
        """
        #ifndef __cplusplus
        static int free, open, close, write;
        #endif
        static float cells[99][99], *rows[99];
        static int run(int n, float *const *a, const float *b) {
          int i, j;
          float last;
          if (n)
        #pragma omp autotune for
            for (i = 0; i < n; i++)
              for (j = 0; j < n; j++) { last = b[j]; a[i][j] += last * (float)count; }
          else
            return 1;
          return i - n;
        }
        int main(void) {
          static const float ones[99] = {1};
        #ifndef __cplusplus
          free = open = close = write = 1;
        #endif
          for (int k = 0; k < 99; k++) rows[k] = cells[k];
          return run(99, rows, ones) + (int)cells[98][0] - p;
        }
        """,
    )
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wcast-qual", "-Werror"]
    macros = ["-Dcount=3", "-Dp=3", "-Dwork=0", "-Dsize=", "-Dthreads=4", "-Df32=float"]
    words = [*compiler.split(), level, *warnings, *macros, "app.c", "-o", "app"]
    assert "warning" not in work.tool("--pick=random:1", *words).stderr
    assert work.profile("./app")[0]["optimised_calls"] == 1

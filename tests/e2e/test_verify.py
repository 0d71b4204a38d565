"""`loopwright verify`. Kernels are made wrong by editing the source that `emit` writes."""

import re

import pytest
from workspace import Workspace

PROGRAM = """
    #include <stdio.h>
    #include <stdlib.h>
    void scale(int n, double *y, const double *x) {
    #pragma loopwright
      for (int i = 2; i < n; i++) y[i] += 12345 * x[i];
    }
    long count(int n, const short *x) {
      long total = 0;
    #pragma loopwright
      for (int i = 0; i < n; i++) total += x[i] ^ 23456;
      return total;
    }
    void fill(int n, signed char **rows) {
    #pragma loopwright
      for (int i = -1; i < 1; i++)
        for (int j = 0; j < n; j++) rows[i][j] = rows[i][j] - 119;
    }
    int main(void) {
      static double x[100], y[100];
      static short s[100];
      signed char *rows[] = {calloc(100, 1), calloc(100, 1)};
      x[7] = 1;
      scale(5, y, x), scale(100, y, x), scale(50, y + 1, y);
      const long total = count(100, s);
      fill(100, rows + 1);
      printf("%g %ld %d\\n", y[8], total, rows[0][9]);
    }
"""
OUTPUT = "1.52399e+08 2345600 -119\n"


def build_with_faults(work: Workspace, faults: dict[str, str], *options: str) -> None:
    work.write("app.c", PROGRAM)
    work.tool("--pick=random:1", *options, "emit", "app.c", "-o", "out.c", "--", "-O2")
    ours, users = work.read("out.c").split("#include <stdio.h>")
    for right, wrong in faults.items():
        ours, count = re.subn(rf"\b{right}", wrong, ours)
        assert count > 0
    (work.path / "out.c").write_text(ours + "#include <stdio.h>" + users)
    work.run("gcc", "-O2", "out.c", "-o", "app")


def test_right_kernels_show_no_difference(work: Workspace) -> None:
    build_with_faults(work, {})
    done = work.tool("verify", "--", "./app")
    assert done.stdout == OUTPUT
    assert "app.c:4 in scale: compared 2 of 3 calls\n" in done.stderr
    assert "no difference in 4 calls" in done.stderr


@pytest.mark.parametrize(
    ("faults", "report"),
    [
        ({"12345": "12346", "119": "118"}, "scale\n  y[7] is 12345 as written, and 12346 when"),
        ({"23456": "23457"}, "count\n  total is 2345600 as written, and 2345700 when"),
        ({"119": "118"}, "fill\n  rows[-1][0] is -119 as written, and -118 when"),
    ],
)
def test_the_first_difference_is_named_and_the_program_is_not_disturbed(work, faults, report):
    build_with_faults(work, faults)
    done = work.tool("verify", "--", "./app", status=1)
    assert report in done.stderr
    assert "n=100" in done.stderr
    assert done.stdout == OUTPUT


def test_rounding_is_allowed_unless_the_build_is_strict(work: Workspace) -> None:
    last_bit = {r"12345\.0*": "12345.000000000002"}
    build_with_faults(work, last_bit)
    work.tool("verify", "--", "./app")
    build_with_faults(work, last_bit, "--fp=strict")
    assert "a fault in Loopwright" in work.tool("verify", "--", "./app", status=1).stderr

    build_with_faults(work, {r"12345\.0*": "12345.0000001"})
    assert "--fp=strict" in work.tool("verify", "--", "./app", status=1).stderr
    work.tool("verify", "--tolerance", "10000", "--", "./app")


def test_a_run_that_compares_nothing_fails(work: Workspace) -> None:
    build_with_faults(work, {})
    done = work.tool("verify", "--", "env", "LOOPWRIGHT_OFF=1", "./app", status=1)
    assert "no call ran optimised" in done.stderr
    assert "reached no marked region" in work.tool("verify", "--", "true", status=1).stderr
    work.tool("verify", "--", "sh", "-c", "./app; exit 7", status=7)


def test_threads_holes_and_twins_raise_no_false_alarm(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #include <sys/mman.h>
        enum { N = 300 };
        float grid[N][N], large[1 << 20];
        void columns(void) {
        #pragma omp parallel
        #pragma omp for
          for (int j = 0; j < N; j++)
            for (int i = 1; i < N; i++) grid[i][j] = grid[i - 1][j] + 1;
        }
        void masked(int n, float *out, const float *in) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            if (in[i] > 0) out[i] = 2 * in[i];
        }
        int main(void) {
          float *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          mprotect(page + 1024, 4096, PROT_NONE);
          for (int turn = 0; turn < 20; turn++) grid[0][turn] = turn, columns();
          large[5] = 1;
          masked(2 * 1024, page, large);
          masked(1000, large, large);
          masked(1 << 20, large, large);
          return page[5] != 2 || large[5] != 4 || grid[N - 1][3] != N + 2;
        }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:2", "gcc", "-O2", "-fopenmp", "app.c", "-o", "app")
    done = work.tool("verify", "--threads=3", "--", "./app", env={"LOOPWRIGHT_CAPTURE_MB": "2"})
    assert re.search(r"in columns: compared (\d+) of \1 calls", done.stderr)
    assert "in masked: compared 2 of 3 calls; 1 too large to copy" in done.stderr

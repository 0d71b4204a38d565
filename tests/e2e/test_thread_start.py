"""Starting threads takes longer than a small program runs."""

import pytest

PROGRAM = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/single_threaded.h>
    static float a[1000][1000];
    int main(int argc, char **argv) {
      for (int call = atoi(argv[1]); call > 0; call--) {
    #pragma loopwright
        for (int i = 0; i < 1000; i++)
          for (int j = 0; j < 1000; j++) a[i][j] = a[i][j] * 2 + 1;
      }
      printf("%g %s", a[999][999], __libc_single_threaded ? "alone" : "threads");
    }
"""


@pytest.mark.parametrize(("calls", "output"), [(2, "3 alone"), (8, "255 threads")])
def test_threads_start_once_enough_work_has_been_done(work, calls, output):
    work.write("app.c", PROGRAM)
    work.tool("gcc", "-O2", "-fopenmp", "app.c")
    assert work.run("./a.out", str(calls), env={"OMP_NUM_THREADS": "2"}).stdout == output

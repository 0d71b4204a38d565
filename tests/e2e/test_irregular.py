"""Nests that are not affine print what their plain builds print, and take the right path."""

import pytest

PROGRAM = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#define MARK _Pragma("loopwright")
#define EACH(i, n) for (int i = 0; i < (n); i++)
enum { N = 4096, SIDE = 64 };

static void *fenced(size_t bytes) {
  char *pages = mmap(0, bytes + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, bytes, PROT_READ | PROT_WRITE);
  return pages + 4096;
}

__attribute__((noinline))
double nest(int n, int side, double *x, double *y, double *z, int *at, int *start) {
  double s = 0;
  %s
  return s;
}

int main(int argc, char **argv) {
  double *x = fenced(N * 8), *y = fenced(N * 8), *z = fenced(N * 8), sum = 0;
  int *at = fenced(N * 4), *start = fenced(N * 4);
  (void)argv;
  EACH(i, N) x[i] = i %% 13, y[i] = i %% 7 - 3, z[i] = i %% 5, at[i] = i * 1237 %% N / 3 * 3;
  EACH(i, SIDE + 1) start[i] = i * i;
  %s
  printf("%%.17g", nest(N + 1 - argc, SIDE + 1 - argc, x, y, z, at, start));
  EACH(i, N) sum += (i %% 89 + 1) * (x[i] + 3 * y[i] + 7 * z[i] + at[i]);
  printf(" %%.17g", sum);
}
"""

ROWS = """MARK EACH(i, side) {
  double t = 0;
  for (int k = start[i]; k < start[i + 1]; k++) t += z[k] * x[at[k]];
  y[i] = t;
}"""
SCALED = "MARK EACH(i, n) { double v = x[i]; y[i] = v + 2 * z[i]; s += v; }"

# The nest, what main does before it, and whether the call is optimised.
CASES = {
    "gather": ("MARK EACH(i, n) y[i] = 2 * x[at[i]];", "", True),
    "gather from its own output": ("MARK EACH(i, n) y[i] = 2 + x[at[i]];", "y = x;", False),
    "condition on a local array that a border keeps in range": (
        """MARK EACH(t, 9) { int on[2]; EACH(c, 2) on[c] = z[t + c] > 1;
          for (int i = 1; i < side; i++) { x[i] = x[i - 1] / 2 + y[0];
            if (i < 2) EACH(j, side) if (on[i]) y[j] += 1; } }""",
        "",
        None,
    ),
    "scatter with repeats": ("MARK EACH(i, n) y[at[i]] += x[i];", "", True),
    "last store wins": ("MARK EACH(i, n) y[at[i]] = x[i];", "", None),
    "index that a condition rules out": (
        "MARK EACH(i, n) if (at[i] >= 0) y[i] = x[at[i]];",
        "EACH(i, N / 3) at[3 * i] = -1000000;",
        True,
    ),
    "index array that is read only under a condition": (
        "MARK EACH(i, n) y[i] = z[i] < 0 ? x[at[i + n]] : 1;",
        "",
        True,
    ),
    "sparse rows": (ROWS, "", True),
    "sparse rows times a dense matrix": (
        """MARK EACH(i, side) for (int k = start[i]; k < start[i + 1]; k++)
          EACH(j, side) y[i * side + j] += z[k] * x[at[k] * side + j];""",
        "EACH(i, N) at[i] %= SIDE;",
        True,
    ),
    "sparse rows times their own output": (ROWS, "y = x;", False),
    "empty sparse rows that start anywhere": (
        ROWS,
        "start[0] = 1 << 28; start[SIDE] = -(1 << 28);",
        True,
    ),
    "remainder and quotient": ("MARK EACH(i, n) y[i] = x[(i + 5) % n] + z[i / side];", "", True),
    "one pointer in and out": (SCALED, "y = x;", True),
    "one pointer in and out, shifted": (
        SCALED.replace("i, n", "i, n - 1").replace("y[i]", "(y + 1)[i]"),
        "y = x;",
        False,
    ),
    "neighbours that exist only inside": (
        """MARK EACH(i, side) EACH(j, side)
          y[i * side + j] = (i > 0 ? x[(i - 1) * side + j] : 0) +
                            (i != side - 1 ? x[(i + 1) * side + j] : 0);""",
        "x = malloc(2 * N * 8); y = x + N; EACH(i, 2 * N) x[i] = i % 11;",
        True,
    ),
    "search that ends before its bound": (
        """MARK EACH(i, n) {
          int found = -1;
          for (int k = 0; k < 4 * n && found < 0; k++) if (x[k] > z[i] + 7) found = k;
          y[i] = found;
        }""",
        "",
        True,
    ),
    "all pairs but the diagonal": (
        "MARK EACH(i, side) EACH(j, side) if (j != i) { double d = x[j] - x[i]; y[i] += d * d; }",
        "",
        True,
    ),
    "blocks of a size given at run time": (
        """MARK EACH(b, 64) for (int i = b * side; i < (b + 1) * side && i < n; i++)
          y[i] = x[i] + b;""",
        "",
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_irregular_nest(work, name):
    nest, before, optimised = CASES[name]
    work.write("nest.c", PROGRAM % (nest, before))
    work.run("gcc", "-O1", "-w", "nest.c", "-o", "plain")
    work.tool("gcc", "-O2", "-march=native", "-fopenmp", "nest.c", "-o", "ours")
    assert work.run("./ours").stdout == work.run("./plain").stdout
    (region,) = work.profile("./ours")
    assert optimised is None or region["optimised_calls"] == int(optimised)


def test_sums_may_be_asked_into_registers_along_a_loop_that_breaks(work):
    source = """
        void f(int n, int sum[][9], int terms[][9]) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
              if (i == 0) break;
              for (int k = 0; k < n; k++) sum[i][k] += terms[j][k];
            }
        }
        int main(void) {
          static int sum[9][9], terms[9][9];
          for (int j = 0; j < 9; j++)
            for (int k = 0; k < 9; k++) terms[j][k] = j * k;
          f(9, sum, terms);
          printf("%d %d %d", sum[0][3], sum[1][3], sum[8][8]);
        }
        """
    steps = ["tile S2 k 4", "tile S2 j 2", "interchange S2 k/4 j/2 k j", "unroll S2 k"]
    script = "\n".join([*steps, "vectorize S2 j", "accumulate S2 sum at j/2"])
    assert work.output_under(script, source, "-O1") == "0 108 288"

"""Nests that reach corners of the code generator; each must print what its plain build prints."""

import pytest

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
enum { N = 45 };
static double A[N][N], B[N][N], C[N][N];
static int K[N][N];
static signed char Q[N][N];
static float F[N][N];
int main(int argc, char **argv) {
  const int n = N - argc;
  long out = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      A[i][j] = (i * 7 + j * 3) %% 11 - 5, B[i][j] = (i + 5 * j) %% 7, C[i][j] = i - j;
      K[i][j] = i * j - 300, Q[i][j] = (signed char)(i * j), F[i][j] = (float)(i %% 5 - j);
    }
  %s
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) printf("%%g %%d %%d %%g\\n", C[i][j], K[i][j], Q[i][j], F[i][j]);
  printf("%%ld\\n", out);
}
"""
IJ = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
IJK = IJ + " for (int k = 0; k < n; k++)"
MARK = "\n#pragma loopwright\n"

NESTS = {
    "counters named as scratch is": f"""int A_pack, B_pack, k;{MARK}
        for (A_pack = 0; A_pack < n; A_pack++) for (B_pack = 0; B_pack < n; B_pack++)
          for (k = 0; k < n; k++) C[A_pack][B_pack] += A[A_pack][k] * B[k][B_pack];
        out = A_pack + B_pack + k;""",
    "narrow product": f"{MARK}{IJK} K[i][j] += Q[i][k] * Q[j][k];",
    "mixed widths": f"{MARK}{IJ} F[i][j] = 0.5 * A[i][j] + K[j][i] + (Q[i][j] >> 1) + i - j;",
    "shifts and bits": f"{MARK}{IJ} K[i][j] = (~K[i][j] >> (j & 7)) ^ (1 << i % 9) ^ -Q[i][j];",
    "wide sum of narrow terms": f"{MARK}{IJ} out += (long)K[i][j] * Q[j][i];",
    "partial sums that overflow": f"""int sum = -2000000000;{MARK}
        {IJ} sum += j < 0 ? 0 : 2000000;
        out = sum;""",
    "temporary with a divisor": f"""{MARK}{IJ} {{
        double sum = 0;
        for (int k = 0; k < n; k++) sum += A[i][k] * B[k][j];
        C[i][j] = sum / 4 + 2 * C[i][j]; }}""",
    "triangular terms": f"{MARK}{IJ} for (int k = 0; k <= i; k++) C[i][j] -= A[i][k] * B[k][j];",
}


@pytest.mark.parametrize("pick", ["best", "random:1", "random:2"])
@pytest.mark.parametrize("nest", NESTS)
def test_prints_what_the_plain_build_prints(work, nest, pick):
    work.write("app.c", PROGRAM % NESTS[nest])
    work.run("gcc", "app.c", "-o", "plain")
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    work.tool(f"--pick={pick}", "gcc", "-O1", "-march=native", "-fopenmp", *checks, "app.c")
    env = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    assert work.run("./a.out", env=env).stdout == work.run("./plain").stdout
    if pick != "best":
        assert work.profile("./a.out")[0]["optimised_calls"] == 1


UNSET_AND_NULL = """
#include <stdlib.h>
struct point { double x, y; };
__attribute__((noinline)) static void f(int n, double *a, struct point *p) {
  int i, j;
  double t;
#pragma loopwright
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) { t = p[j].y; a[i * n + j] = t * t; }
}
int main(int argc, char **argv) {
  f(argc - 1, (double *)argv[argc], (struct point *)argv[argc]);
  return 0;
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        "gcc -Wall -Wextra -Werror -flto",
        "gcc -fsanitize=undefined -fno-sanitize-recover",
        "g++ -x c++ -std=c++98 -pedantic-errors",
    ],
)
def test_the_call_site_gives_no_new_complaint(work, flags):
    work.write("app.c", UNSET_AND_NULL)
    assert work.tool(*flags.split(), "-O2", "-fopenmp", "app.c", "-o", "app").stderr == ""
    assert work.run("./app").stderr == ""

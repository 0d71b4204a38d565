"""Ordinary programs whose results or builds are easily spoilt; each with the right output."""

import pytest

PROGRAM = """
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define MARK _Pragma("loopwright")
#define EACH(i) for (int i = 0; i < n; i++)
enum { N = 101 };
double a[N], b[N], A[N][N], B[N][N], C[N][N];
%s
int main(int argc, char **argv) {
  const int n = N + 1 - argc;
  (void)argv;
  EACH(i) a[i] = i;
  EACH(i) EACH(j) A[i][j] = B[i][j] = 2;
  %s
}
"""

# What stands before main, main's own statements, and what it prints.
CASES = {
    "copy of a scalar that is read afterwards": (
        "",
        """double t = 0, last = 0;
        MARK EACH(i) { t = a[i]; b[i] = t - last; last = t; }
        printf("%g %g", b[n - 1], t);""",
        "1 100",
    ),
    "scalar read after a break from a do loop": (
        "",
        """int k = -1;
        MARK EACH(i) { k = i; b[i] = k; }
        do { if (b[1] > 0) break; } while ((k = argc - 1));
        printf("%d", k);""",
        "100",
    ),
    "compensated sum": (
        "",
        """EACH(j) a[j] = 1e16;
        MARK EACH(i) EACH(j) {
          double t = a[j] + A[i][j] / 8;
          b[j] += (a[j] - t) + A[i][j] / 8;
          a[j] = t;
        }
        printf("%g", b[0]);""",
        "25.25",
    ),
    "prefix sum of differences": (
        "",
        """EACH(j) { b[j] = 0.5; EACH(i) A[i][j] = B[i][j] = 1e16; }
        MARK EACH(i) EACH(j) { b[j] += A[i][j] - B[i][j]; C[i][j] = b[j]; }
        printf("%g", C[n - 1][0]);""",
        "0.5",
    ),
    "sum of differences": (
        "",
        """double s = 0;
        EACH(i) EACH(j) A[i][j] = j < 32 ? 1 : 1e20, B[i][j] = j < 32 ? 0 : 1e20;
        MARK EACH(i) EACH(j) s += A[i][j] - B[i][j];
        printf("%g", s);""",
        "3232",
    ),
    "scaled norm": (
        "",
        """double s = 0, scale = 1e-200 * argc;
        EACH(i) EACH(j) A[i][j] = 1e200;
        MARK EACH(i) EACH(j) s += (A[i][j] * scale) * (A[i][j] * scale);
        printf("%.0f", s);""",
        "10201",
    ),
    "feature test of the compiler": (
        """#if __has_attribute(optimize) && !__has_builtin(__builtin_assume)
        #define STEP 2
        #else
        #define STEP 1
        #endif""",
        """MARK EACH(i) EACH(j) C[i][j] = j * STEP;
        printf("%g", C[0][5]);""",
        "10",
    ),
    "pointer that is valid only under a condition": (
        """struct bias { double scale, *row; };
        struct value { int kind; union { long k; struct bias *p; } u; };
        struct value three = {0, {3}}, *volatile some = &three;""",
        """struct value *v = some;
        MARK EACH(i) a[i] += v->kind ? v->u.p->scale : v->u.k;
        MARK EACH(i) if (v->kind) a[i] += v->u.p->row[i];
        printf("%g", a[1]);""",
        "4",
    ),
    "division with traps on": (
        "",
        """feenableexcept(FE_INVALID | FE_DIVBYZERO);
        MARK EACH(i) EACH(j) EACH(k) C[i][j] += A[i][k] / B[k][j];
        printf("%g", C[n - 1][n - 1]);""",
        "101",
    ),
    "loop in a forked child": (
        "void add(int n) { MARK EACH(i) EACH(j) EACH(k) C[i][j] += A[i][k] * B[k][j]; }",
        """add(n);
        if (fork() == 0) { alarm(60); add(n); printf("%g", C[0][0]); }
        else wait(NULL);""",
        "808",
    ),
    "text that gcc would warn of": (
        """struct pixel { float r, g; };
        struct size { size_t n; };
        __attribute__((nonnull)) void scale(struct size *s) {
          MARK for (size_t i = 0; i < s->n; i++) { double t = a[i] * 2; b[i] = t ? 1 / t : 7; }
        }""",
        """struct pixel image[n][n];
        MARK EACH(i) EACH(j) image[i][j].r = 3;
        scale(&(struct size){N});
        printf("%g %g %g", image[1][1].r, b[0], b[1]);""",
        "3 7 0.5",
    ),
    "register variable in a parallel loop": (
        "",
        """register double s = 0;
        _Pragma("omp parallel for reduction(+ : s)") EACH(i) { MARK EACH(j) s += A[i][j]; }
        printf("%g", s);""",
        "20402",
    ),
}


@pytest.mark.parametrize("pick", ["best", "random:1"])
@pytest.mark.parametrize("case", CASES)
def test_prints_the_right_value(work, case, pick):
    before, body, wanted = CASES[case]
    work.write("app.c", PROGRAM % (before, body))
    warnings = ["-Wall", "-Wextra", "-Wsign-conversion", "-Werror"]
    work.tool(
        f"--pick={pick}", "gcc", "-O2", "-march=native", "-fopenmp", *warnings, "app.c", "-lm"
    )
    env = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    assert work.run("./a.out", env=env).stdout == wanted

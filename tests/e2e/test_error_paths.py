"""Nests that may stop the program or throw are optimised, and run as written when they would."""

import pytest

PROGRAM = """
#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <sys/mman.h>
#include <vector>
#define MARK _Pragma("loopwright")
#define EACH(i, n) for (int i = 0; i < (n); i++)
enum { N = 4096 };

static void fatal(const char *what, ...) { puts(what); exit(3); }
static double root(double v) { if (v >= 0) return v / 2; puts("negative"); throw v; }
struct Grid {
  int side;
  std::vector<double> data;
  double &operator()(int i, int j) {
    assert(i >= 0 && i < side && j >= 0 && j < side && "in range");
    return data.at(i * side + j);
  }
};
std::vector<double> v(N, 2);
std::array<double, N> fixed;
Grid grid{64, std::vector<double>(N, 3)};
double y[N];

__attribute__((noinline)) void nest(int n, int side, double *x, int *at) {
%s
}

static void report() {
  double sum = 0;
  EACH(i, N) sum += (i %% 89 + 1) * (y[i] + v[i] + fixed[i] + grid.data[i]);
  printf("%%.17g\\n", sum);
}

int main(int argc, char **) {
  char *pages = (char *)mmap(0, N * 8 + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, N * 8, PROT_READ | PROT_WRITE);
  double *x = (double *)pages;
  static int at[N];
  int n = N, side = 64;
  EACH(i, N) x[i] = i %% 13, at[i] = i * 1237 %% N;
  if (argc > 1) { %s }
  atexit(report);
  try { nest(n, side, x, at); } catch (...) { puts("caught"); }
}
"""

# The nest, and what makes it fail.
CASES = {
    "exit": (
        'MARK EACH(i, n) { y[i] = 1 + i; if (x[i] < 0) { printf("at %d", i); exit(2); } }',
        "x[700] = -1;",
    ),
    "a function that exits": (
        'MARK EACH(i, n) if (x[i] < 20) y[i] = x[i]; else { y[i] = 1; fatal("large", i); }',
        "x[N - 1] = 21;",
    ),
    "throw after a return": ("MARK EACH(i, n) y[i] = root(x[i]);", "x[5] = -1;"),
    "throw that keeps the loop in its array": (
        "MARK EACH(i, n) { if (x[i] == 50) throw 1; y[i] = x[i]; if (x[i] == 60) throw 2; }",
        "x[N - 1] = 60, n = 8 * N;",
    ),
    "default of a switch": (
        """MARK EACH(i, n) switch (at[i] & 3) {
          case 0: y[i] = 1; break;
          case 1: case 2: y[i] = x[i]; break;
          default: if (x[i] > 30) throw 0;
        }""",
        "x[3] = 31;",
    ),
    "at": ("MARK EACH(i, n) y[i] = v.at(i) + fixed.at(i) + x[i];", "v.resize(100);"),
    "at of an index array": ("MARK EACH(i, n) y[i] = v.at(at[i]);", "at[9] = -1;"),
    "accessor with assertions": (
        "MARK EACH(i, side) EACH(j, side) grid(i, j) += x[j] * i;",
        "grid.data.pop_back();",
    ),
    "assertion": ("MARK EACH(i, side) EACH(j, side) y[j] += grid(i, j);", "grid.side = 63;"),
    "adopted loop": (
        "#pragma omp parallel for\nEACH(i, n) { v[i] = 2 * v[i] + 1; if (x[i] < 0) abort(); }",
        "x[N / 2] = -1;",
    ),
}
FLAGS = ["-O2", "-march=native", "-fopenmp", "-w", "nest.cpp"]


def outcome(work, *command):
    done = work.run(*command, status=None)
    return done.returncode, done.stdout


@pytest.mark.parametrize("name", CASES)
def test_error_path(work, name):
    work.write("nest.cpp", PROGRAM % CASES[name])
    work.run("g++", *FLAGS, "-O0", "-o", "plain")
    work.tool("--adopt=openmp", "--pick=random:1", "g++", *FLAGS, "-o", "ours")
    assert outcome(work, "./ours") == outcome(work, "./plain")
    assert [region["optimised_calls"] for region in work.profile("./ours")] == [1]
    assert outcome(work, "./ours", "fail") == outcome(work, "./plain", "fail")
    assert outcome(work, "./ours", "fail") != outcome(work, "./ours")


def test_checked_containers(work):
    nest = "MARK EACH(i, n) y[i] = v[i] + fixed[i];"
    work.write("nest.cpp", PROGRAM % (nest, "v.pop_back();"))
    work.tool("--pick=random:1", "g++", "-D_GLIBCXX_ASSERTIONS", *FLAGS, "-o", "ours")
    assert [region["optimised_calls"] for region in work.profile("./ours")] == [1]
    assert "__n < this->size()" in work.run("./ours", "fail", status=-6).stderr


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("a[i] *= 2; assert(a[i] < 9);", "whether it does cannot be told before the loops"),
        ("a[i] = 1; abort();", "it stops the program or throws"),
        ("assert(b[at[i]] > 0); a[i] = 1;", "through a table or an index array"),
        (
            "assert(at[i] > 0); for (int j = 0; j < n; j++) { assert(b[j] > 0); a[j] += i; }",
            "in more than one loop",
        ),
    ],
)
def test_error_path_that_cannot_be_ruled_out(work, body, reason):
    work.write(
        "nest.c",
        f"""
        #include <assert.h>
        #include <stdlib.h>
        void f(int n, double *a, double *b, int *at) {{
        #pragma loopwright
          for (int i = 0; i < n; i++) {{ {body} }}
        }}
        """,
    )
    assert reason in work.tool("gcc", "-O2", "-c", "nest.c").stderr

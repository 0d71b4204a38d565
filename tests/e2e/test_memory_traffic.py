"""Operands read in place, stores past the caches, scratch memory, and data that fits a cache."""

import pytest

# Each array lies against a page that cannot be touched: the one after it, then the one before.
FENCED = """
#include <sys/mman.h>
static double *fenced(long count, int is_first) {
  char *pages = mmap(0, 18 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 16 * 4096, PROT_READ | PROT_WRITE);
  double *values = is_first ? (double *)(pages + 4096) : (double *)(pages + 17 * 4096) - count;
  for (long i = 0; i < count; i++) values[i] = i * 7 % 11 - 5;
  return values;
}
"""
PRODUCT = """
__attribute__((noinline)) void f(int m, int n, int p, double *a, double *b, double *c) {{
#pragma loopwright
  for (int i = 3; i < m + 3; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        if ({shape}) c[(i - 3) * n + j] += a[(i - 3) * p + k] * b[k * n + j];
}}
int main(void) {{
  long checked = 0, wrong = 0;
  for (int m = 13; m < 20; m++)
    for (int n = 15; n < 50; n++) {{
      const int p = 40, side = n % 2;
      double *a = fenced(m * p, side), *b = fenced(p * n, side), *c = fenced(m * n, side);
      f(m, n, p, a, b, c);
      for (int i = 3; i < m + 3; i++)
        for (int j = 0; j < n; j++, checked++) {{
          double sum = ((i - 3) * n + j) * 7 % 11 - 5;
          for (int k = 0; k < p; k++)
            if ({shape}) sum += a[(i - 3) * p + k] * b[k * n + j];
          wrong += sum != c[(i - 3) * n + j];
        }}
    }}
  printf("%ld of %ld\\n", wrong, checked);
}}
"""
TILES = """
    tile S0 i 6
    tile S0 j 16
    tile S0 k 32
    interchange S0 k/32 j/16 i/6 k i j
    unroll S0 i
    vectorize S0 j
    accumulate S0 c at k
"""


@pytest.mark.parametrize("pack", ["", "pack S0 b[k][j] at j/16"], ids=["in place", "packed"])
@pytest.mark.parametrize("shape", ["1", "j <= i", "j > i", "k < i"])
@pytest.mark.parametrize("march", ["native", pytest.param("x86-64", marks=pytest.mark.full)])
def test_rows_past_the_edge_of_a_product_are_not_read(work, pack, shape, march):
    source = FENCED + PRODUCT.format(shape=shape)
    assert work.output_under(TILES + pack, source, "-O1", f"-march={march}") == "0 of 125440\n"
    assert work.profile("./a.out")[0]["optimised_calls"] == 7 * 35


@pytest.mark.parametrize(
    ("offsets", "stored", "width"),
    [((-1, 0, 1), 0, 8), ((-1, 1), 0, 16), ((-3, -1, 2, 9), 0, 32), ((0, 1, 2), 1, 16)],
)
def test_shifted_neighbours_read_nothing_past_the_row(work, offsets, stored, width):
    value = " + ".join(f"{10**n} * a[i + {offset}]" for n, offset in enumerate(offsets))
    source = f"""
        __attribute__((noinline)) void f(int m, int n, double *a, double *b) {{
        #pragma loopwright
          for (int i = m; i < n; i++) b[i + {stored}] = {value};
        }}
        int main(void) {{
          long checked = 0, wrong = 0;
          for (int n = 400; n < 466; n++)
            for (int side = 0; side < 2; side++) {{
              double *a = fenced(n + {offsets[-1] - offsets[0]}, side) - {offsets[0]}, b[500];
              f(0, n, a, b);
              for (int i = 0; i < n; i++, checked++) wrong += b[i + {stored}] != {value};
            }}
          printf("%ld of %ld\\n", wrong, checked);
        }}
    """
    script = f"tile S0 i {width}\nvectorize S0 i\n"
    # Where the machine has no such vectors, the compiler splits them.
    output = work.output_under(script, FENCED + source, "-O2", "-march=native", target="avx512")
    assert output == "0 of 57090\n"
    assert "= lw_slide1_f64x8(" in work.read("out.c")
    assert work.profile("./a.out")[0]["optimised_calls"] == 132


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_streaming_stores_take_any_alignment(work, compiler):
    source = """
        static float x[1200], y[1200] __attribute__((aligned(64)));
        __attribute__((noinline)) void f(int n, float *from, float *to) {
        #pragma loopwright
          for (int i = 0; i < n; i++) to[i] = 2 * from[i] + from[i + 1];
        }
        int main(void) {
          int wrong = 0;
          for (int start = 0; start < 17; start++) {
            for (int i = 0; i < 1200; i++) x[i] = i, y[i] = -1;
            f(1003, x, y + start);
            for (int i = -start; i < 1100; i++)
              wrong += y[start + i] != (i < 0 || i >= 1003 ? -1 : 3 * i + 1);
          }
          printf("%d\\n", wrong);
        }
    """
    script = "tile S0 i 32\nvectorize S0 i streaming\nparallel S0 i/32\n"
    assert work.output_under(script, source, "-O2", "-march=native", compiler=compiler) == "0\n"
    assert work.profile("./a.out")[0]["optimised_calls"] == 17
    assert "movnt" in work.run("objdump", "-d", "a.out").stdout


def test_a_call_takes_its_scratch_memory_in_one_block(work):
    work.write(
        "app.c",
        """
        int printf(const char *, ...), blocks;
        void *__real_realloc(void *, unsigned long);
        void *__wrap_realloc(void *old, unsigned long size) {
          blocks += !old;
          return __real_realloc(old, size);
        }
        double a[50][50], b[50][50], c[50][50];
        __attribute__((noipa)) void f(int n, double scale) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++) c[i][j] += scale * a[k][i] * b[j][k];
        }
        int main(void) {
          f(50, 2);
          printf("%d\\n", blocks);
        }
        """,
    )
    assert work.tool("explain", "app.c", "--", "gcc").stdout.count("pack S0") == 2
    work.tool("gcc", "-O1", "app.c", "-Wl,--wrap=realloc")
    assert work.run("./a.out").stdout == "1\n"


@pytest.mark.parametrize(
    ("level", "left", "length", "optimised"),
    [("-O3", "u", 500, 0), ("-O3", "u", 90_000, 1), ("-O2", "u", 500, 1), ("-O3", "v", 500, 1)],
)
def test_a_small_stencil_that_the_compiler_vectorises_runs_as_written(
    work, level, left, length, optimised
):
    work.write(
        "app.c",
        f"""
        double u[90000], v[90000];
        void f(int steps, int n, double *u, double *v) {{
        #pragma loopwright
          for (int t = 0; t < steps; t++) {{
            for (int i = 1; i < n - 1; i++) v[i] = {left}[i - 1] + u[i + 1];
            for (int i = 1; i < n - 1; i++) u[i] = v[i - 1] + v[i + 1];
          }}
        }}
        int main(void) {{ f(20, {length}, u, v); }}
        """,
    )
    work.tool("gcc", level, "app.c")
    assert work.profile("./a.out")[0]["optimised_calls"] == optimised


@pytest.mark.parametrize(("side", "optimised"), [(40, 0), (64, 1)])
def test_a_volume_is_tiled_only_once_it_is_large_and_keeps_its_rows_whole(work, side, optimised):
    sweep = """
        for (int i = 1; i < n - 1; i++)
          for (int j = 1; j < n - 1; j++)
            for (int k = 1; k < n - 1; k++)
              {0}[i][j][k] = {1}[i - 1][j][k] + {1}[i + 1][j][k] + {1}[i][j - 1][k] +
                             {1}[i][j + 1][k] + {1}[i][j][k - 1] + {1}[i][j][k + 1];
    """
    work.write(
        "app.c",
        f"""
        double u[{side}][{side}][{side}], v[{side}][{side}][{side}];
        void f(int steps, int n, double u[n][n][n], double v[n][n][n]) {{
        #pragma loopwright
          for (int t = 0; t < steps; t++) {{ {sweep.format("v", "u")} {sweep.format("u", "v")} }}
        }}
        int main(void) {{ f(20, {side}, u, v); }}
        """,
    )
    work.tool("gcc", "-O3", "app.c")
    assert work.profile("./a.out")[0]["optimised_calls"] == optimised
    explained = work.tool("explain", "app.c", "--", "gcc", "-O3").stdout
    assert "interchange S0 t/16 i/16 j/16 t i j k\n" in explained

"""Right code that gcc 12 would crash on or compile wrongly, unless it is steered clear."""

from pathlib import Path

import pytest


def test_the_sum_of_one_vector_of_equal_terms(work):
    source = """
        __attribute__((noinline)) void f(int n, int p, int *sum, int bits, int *terms) {
        #pragma loopwright
          for (int k = 0; k < n - 1; k++)
            for (long j = 2; j < p - 1; j++)
              for (int i = 0; i < 5; i++) sum[k] += (bits | terms[j]) % 1370;
        }
        int main(void) {
          int sum[2] = {0, 1}, terms[5] = {0, 0, 2, 4, 0};
          f(3, 5, sum, 1, terms);
          printf("%d %d", sum[0], sum[1]);
        }
        """
    script = "tile S0 i 8\nvectorize S0 i\naccumulate S0 sum at i/8\nparallel S0 j\n"
    assert work.output_under(script, source, "-O2", "-fchecking") == "40 41"


def test_a_loop_whose_addresses_become_offsets_from_null_still_runs(work):
    source = """
        __attribute__((noinline)) void f(int p, unsigned long *sum, unsigned long *x) {
        #pragma loopwright
          for (long i = 0; i < p; i++)
            sum[i + 1] += (x[2 * i] - x[2 * (p - 1 - i)]) * (x[4 * i] + x[2 * i]);
        }
        int main(int one, char **words) {
          static unsigned long sum[101], x[400];
          for (int i = 0; i < 400; i++) x[i] = i;
          f(100 * one, sum, x);
          printf("%lu", sum[100]);
        }
        """
    assert work.output_under("parallel S0 i\n", source, "-O1") == str(198 * (396 + 198))


def test_lanes_that_are_loaded_one_by_one_under_a_mask(work):
    source = """
        __attribute__((noinline)) void f(int p, float **x, int *restrict y, int *restrict z) {
        #pragma loopwright
          for (int i = 0; i < 6; i++)
            for (int j = 0; j < p; j++) {
              z[j] += i;
              y[i * p + j] = x[i][j] > -9 && x[i][j] < 9 ? x[i][j] : 1;
            }
        }
        int main(void) {
          float row[3] = {-10, 5, 10}, *x[6] = {row, row, row, row, row, row};
          int y[18], z[3] = {0};
          f(3, x, y, z);
          printf("%d %d %d %d", y[15], y[16], y[17], z[2]);
        }
        """
    script = "tile S1 j 2\ntile S1 i 8\ninterchange S1 i/8 j/2 j i\nunroll S1 j\nvectorize S1 i\n"
    assert work.output_under(script, source, "-O2", "-march=haswell") == "1 5 1 15"


@pytest.mark.skipif("avx512vl" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512")
def test_a_selection_of_bytes_that_were_widened_as_they_were_loaded(work):
    source = """
        typedef unsigned char byte;
        __attribute__((noinline)) void f(int n, byte *y, byte *a, byte *b, byte *c) {
        #pragma loopwright
          for (int i = 0; i < n - 1; i++)
            y[i + 1] = (a[2 * i] <= b[i + 3] ? y[i + 2] : a[i]) *
                       (c[n - 1 - i] <= 1 ? a[i + 3] : i);
        }
        int main(int one, char **words) {
          static byte y[32], a[32], b[32], c[32];
          for (int i = 0; i < 32; i++) y[i] = 2, a[i] = i, b[i] = 5, c[i] = i % 4;
          f(10 * one, y, a, b, c);
          printf("%d %d %d", y[2], y[3], y[5]);
        }
        """
    script = "tile S0 i 8 4\nvectorize S0 i\n"
    assert work.output_under(script, source, "-O1", "-march=skylake-avx512") == "8 4 28"

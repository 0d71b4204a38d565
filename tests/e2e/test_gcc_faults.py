"""Right code that gcc 12 would crash on or compile wrongly, unless it is steered clear."""


def output_under(work, script, source, *flags):
    work.write("app.c", "int printf(const char *, ...);\n" + source)
    work.write("script", script)
    work.tool("apply", "script", "app.c", "-o", "out.c", "--", "gcc", "-fopenmp")
    work.run("gcc", *flags, "-fopenmp", "out.c")
    return work.run("./a.out").stdout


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
    assert output_under(work, script, source, "-O2", "-fchecking") == "40 41"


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
    assert output_under(work, "parallel S0 i\n", source, "-O1") == str(198 * (396 + 198))

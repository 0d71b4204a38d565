// c += a b, for each of BATCH triples of matrices. A build may define BATCH, ROWS, COLUMNS and
// TERMS.
#include "polybench/harness.h"

#ifndef BATCH
#define BATCH 1
enum { ROWS = 100, COLUMNS = 100, TERMS = 100 };
#endif

__attribute__((noinline)) void kernel(int batch, int m, int n, int p, double a[batch][m][p],
                                      double b[batch][p][n], double c[batch][m][n]) {
#if defined(WITH_BLAS)
  if (batch == 1) {
    blasProduct(m, n, p, 1, a[0][0], b[0][0], 1, c[0][0]);
    return;
  }
#pragma omp parallel for
  for (int e = 0; e < batch; e++) blasProduct(m, n, p, 1, a[e][0], b[e][0], 1, c[e][0]);
#elif BATCH == 1
#pragma loopwright
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[0][i][j] += a[0][i][k] * b[0][k][j];
#else
#pragma loopwright
  for (int e = 0; e < batch; e++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < p; k++) c[e][i][j] += a[e][i][k] * b[e][k][j];
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, BATCH * ROWS, TERMS), *b = doubles(INPUT, BATCH * TERMS, COLUMNS);
  void* c = doubles(RESULT, BATCH * ROWS, COLUMNS);
#if defined(WITH_BLAS)
  if (BATCH > 1) openblas_set_num_threads(1);  // The threads share the batch instead.
#endif
  noteFlops(2.0 * BATCH * ROWS * COLUMNS * TERMS);
  while (anotherCall()) kernel(BATCH, ROWS, COLUMNS, TERMS, a, b, c);
  return report(argc, argv);
}

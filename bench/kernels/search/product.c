// A matrix product: bound by arithmetic.
#include "harness.h"

__attribute__((noinline)) void kernel(int m, int n, int p, float c[m][n], float a[m][p],
                                      float b[p][n]) {
#pragma omp autotune for HINTS
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i][j] += a[i][k] * b[k][j];
}

int main(void) {
  const int m = 576, n = 640, p = 512;
  void* c = filled((size_t)m * n, 1);
  void* a = filled((size_t)m * p, 2);
  void* b = filled((size_t)p * n, 3);
  kernel(m, n, p, c, a, b);
  report(c, (size_t)m * n);
  TIME(kernel(m, n, p, c, a, b));
}

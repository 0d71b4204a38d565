// A batch of transpositions: no arithmetic, and one side is strided.
#include "harness.h"

__attribute__((noinline)) void kernel(int count, int m, int n, float to[count][n][m],
                                      float from[count][m][n]) {
#pragma omp autotune for HINTS
  for (int b = 0; b < count; b++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) to[b][j][i] = from[b][i][j];
}

int main(void) {
  const int count = 3, m = 600, n = 700;
  void* to = filled((size_t)count * m * n, 1);
  void* from = filled((size_t)count * m * n, 2);
  kernel(count, m, n, to, from);
  report(to, (size_t)count * m * n);
  TIME(kernel(count, m, n, to, from));
}

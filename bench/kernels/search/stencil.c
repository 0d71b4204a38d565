// One step of diffusion in three dimensions: bound by bandwidth.
#include "harness.h"

__attribute__((noinline)) void kernel(int n, float next[n][n][n], float u[n + 2][n + 2][n + 2]) {
#pragma omp autotune for HINTS
  for (int z = 0; z < n; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        next[z][y][x] =
            0.4F * u[z + 1][y + 1][x + 1] +
            0.1F * (u[z][y + 1][x + 1] + u[z + 2][y + 1][x + 1] + u[z + 1][y][x + 1] +
                    u[z + 1][y + 2][x + 1] + u[z + 1][y + 1][x] + u[z + 1][y + 1][x + 2]);
}

int main(void) {
  const int n = 128;
  void* next = filled((size_t)n * n * n, 1);
  void* u = filled((size_t)(n + 2) * (n + 2) * (n + 2), 2);
  kernel(n, next, u);
  report(next, (size_t)n * n * n);
  TIME(kernel(n, next, u));
}

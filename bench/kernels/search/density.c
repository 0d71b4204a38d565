// Sums of Gaussians on a grid: bound by a maths function.
#include <math.h>

#include "harness.h"

__attribute__((noinline)) void kernel(int rows, int columns, int n, float field[rows][columns],
                                      const float* x, const float* y) {
#pragma omp autotune for HINTS
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++)
      for (int k = 0; k < n; k++) {
        const float across = (float)c / 100 - x[k], down = (float)r / 100 - y[k];
        field[r][c] += expf(-across * across - down * down);
      }
}

int main(void) {
  const int rows = 61, columns = 100, n = 300;
  void* field = filled((size_t)rows * columns, 1);
  void* x = filled((size_t)n, 2);
  void* y = filled((size_t)n, 3);
  kernel(rows, columns, n, field, x, y);
  report(field, (size_t)rows * columns);
  TIME(kernel(rows, columns, n, field, x, y));
}

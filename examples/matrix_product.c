// The product of two matrices, as a textbook writes it.
#include "example.h"

void multiply(int n, double c[n][n], double a[n][n], double b[n][n]) {
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1000);
  void *a = randomMatrix(n, n, 1), *b = randomMatrix(n, n, 2), *c = randomMatrix(n, n, 3);
  const double start = now();
  multiply(n, c, a, b);
  report(c, n, n, now() - start);
}

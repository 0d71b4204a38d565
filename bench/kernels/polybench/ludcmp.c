// Solves a x = b: factorises a in place as lu.c does, then solves l y = b and u x = y.
// groups: polybench
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double b[n], double a[n][n], double y[n], double x[n]) {
  double rest;
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      rest = a[i][j];
      for (int k = 0; k < j; k++) rest -= a[i][k] * a[k][j];
      a[i][j] = rest / a[j][j];
    }
    for (int j = i; j < n; j++) {
      rest = a[i][j];
      for (int k = 0; k < i; k++) rest -= a[i][k] * a[k][j];
      a[i][j] = rest;
    }
  }
  for (int i = 0; i < n; i++) {
    rest = b[i];
    for (int k = 0; k < i; k++) rest -= a[i][k] * y[k];
    y[i] = rest;
  }
  for (int i = n - 1; i >= 0; i--) {
    rest = y[i];
    for (int k = i + 1; k < n; k++) rest -= a[i][k] * x[k];
    x[i] = rest / a[i][i];
  }
#pragma endscop
}

int main(int argc, char** argv) {
  double(*a)[N] = doubles(RESULT, N, N);
  for (int i = 0; i < N; i++) a[i][i] += N + 1;
  void *b = doubles(INPUT, 1, N), *y = doubles(RESULT, 1, N), *x = doubles(RESULT, 1, N);
  noteFlops(2.0 / 3 * N * N * N);
  while (anotherCall()) kernel(N, b, a, y, x);
  return report(argc, argv);
}

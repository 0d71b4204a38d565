// Durbin's recursion for t y = -r, where t is the symmetric Toeplitz matrix of 1, r[0], r[1], ...
// groups: polybench hyperf
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double r[n], double next[n], double y[n]) {
  double reflection, variance, residual;
#if defined(WITH_OPENMP)
  // The loops are too short for threads.
  reflection = -r[0];
  variance = 1;
  y[0] = reflection;
  for (int k = 1; k < n; k++) {
    variance *= 1 - reflection * reflection;
    residual = r[k];
#pragma omp simd reduction(+ : residual)
    for (int i = 0; i < k; i++) residual += r[k - 1 - i] * y[i];
    reflection = -residual / variance;
#pragma omp simd
    for (int i = 0; i < k; i++) next[i] = y[i] + reflection * y[k - 1 - i];
#pragma omp simd
    for (int i = 0; i < k; i++) y[i] = next[i];
    y[k] = reflection;
  }
#else
#pragma scop
  reflection = -r[0];
  variance = 1;
  y[0] = reflection;
  for (int k = 1; k < n; k++) {
    variance *= 1 - reflection * reflection;
    residual = r[k];
    for (int i = 0; i < k; i++) residual += r[k - 1 - i] * y[i];
    reflection = -residual / variance;
    for (int i = 0; i < k; i++) next[i] = y[i] + reflection * y[k - 1 - i];
    for (int i = 0; i < k; i++) y[i] = next[i];
    y[k] = reflection;
  }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  // A convex sequence that falls to zero makes t positive definite.
  double* r = doubles(INPUT, 1, N);
  for (int i = 0; i < N; i++) r[i] = 1.0 / (i + 2);
  void *next = doubles(SCRATCH, 1, N), *y = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(N, r, next, y);
  return report(argc, argv);
}

// A work array that each iteration fills ends with the last iteration's values, and keeps the rest.
// expect: every region optimised
#include <stdio.h>
enum { N = 53 };
static double cube[N][N][N], basis[N][N], work[N], rows[N][N];
static void fill(double *p, int n, unsigned seed) {
  for (int i = 0; i < n; i++) p[i] = (double)((int)((seed = seed * 1664525u + 1013904223u) >> 20) % 7 - 3);
}
static void show(const char *tag, const double *p, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += p[i] * (i % 1021 + 1.0);
  printf("%s %.17g\n", tag, sum);
}
__attribute__((noinline)) void rotate(int m, int n, int p, double *w) {
#pragma loopwright
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < p; k++) {
        w[k] = 0;
        for (int l = 0; l < p; l++) w[k] += cube[i][j][l] * basis[l][k];
      }
      for (int k = 0; k < p; k++) cube[i][j][k] = w[k];
    }
}
__attribute__((noinline)) void differences(int m, int p, double *w) {
#pragma loopwright
  for (int i = 0; i < m; i++) {
    for (int k = 1; k < p; k++) w[k] = 2 * rows[i][k];
    for (int k = 2; k < p; k++) rows[i][k] = w[k] - w[k - 1];
  }
}
// The last element that it reads is the previous iteration's, or the caller's.
__attribute__((noinline)) void carries(int m, int p, double *w) {
#pragma loopwright
  for (int i = 0; i < m; i++) {
    for (int k = 1; k < p; k++) w[k] = rows[i][k];
    for (int k = 1; k < p; k++) rows[i][k] = w[k] - w[k - 1];
    w[0] = i;
  }
}
int main(void) {
  static volatile int sizes[][3] = {{N, N, N}, {0, 5, 5}, {5, 0, 5}, {1, 1, 1}, {7, N - 2, 19}};
  for (int call = 0; call < 5; call++) {
    const int m = sizes[call][0], n = sizes[call][1], p = sizes[call][2];
    fill((double *)cube, N * N * N, 1), fill((double *)basis, N * N, 2), fill(work, N, 3), fill((double *)rows, N * N, 4);
    rotate(m, n, p, work);
    show("cube", (double *)cube, N * N * N), show("work", work, N);
    differences(m, p, work);
    show("rows", (double *)rows, N * N), show("work", work, N);
    carries(m, p, work);
    show("rows", (double *)rows, N * N), show("work", work, N);
  }
}

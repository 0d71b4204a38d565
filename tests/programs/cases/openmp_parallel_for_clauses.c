// Adopted loops keep what OpenMP's clauses mean: originals of private copies, last values, reductions.
// expect: optimised
// tolerance: 0
// flags: -fopenmp
// loopwright: --adopt=openmp
#include <stdio.h>
#define PARALLEL(clauses) PRAGMA(omp parallel for clauses)
#define PRAGMA(text) _Pragma(#text)
enum { N = 150 };
static long a[N][N], b[N][N], sums[N];
static int row, column;
static void show(const char *tag) {
  long sum = 0;
  for (int i = 0; i < N * N; i++) sum += (b[i / N][i % N] + sums[i % N]) * (i % 1021 + 1);
  printf("%s %ld\n", tag, sum);
}
int main(void) {
  volatile int size = N, team = 2;
  int n = size, threads = team, i = -1, j = -2;
  long t = -3, last = -4, start = 5, total = 7, most = 0;
#pragma omp parallel for collapse(2) default(none) shared(a) firstprivate(n)
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) a[i][j] = (i * 31 + j * 17) % 23;
  printf("counters %d %d\n", i, j);
#pragma omp parallel for private(j, t) lastprivate(last) firstprivate(start)
  for (i = n - 1; i >= 2; i -= 2) {
    for (j = 0; j < n; j++) t = a[i][j] + start, b[i][j] = t * t;
    last = b[i][3] + i;
  }
  printf("originals %d %d %ld last %ld\n", i, j, t, last), show("private");
  PARALLEL(firstprivate(start) private(column) lastprivate(row) proc_bind(close))
  for (row = 0; row < n; row++) {
    start = 0;
    for (column = 0; column < n; column++) start += a[row][column];
    sums[row] = start;
  }
  printf("globals %d %d %ld\n", row, column, start), show("firstprivate");
#pragma omp parallel num_threads(threads) if (n > 9)
#pragma omp for schedule(dynamic, 4) reduction(+ : total) reduction(max : most) nowait
  for (int k = 0; k < n; k++)
    for (int l = 0; l < n; l++) {
      total += b[k][l];
      if (b[k][l] > most) most = b[k][l];
    }
  printf("reductions %ld %ld\n", total, most);
#pragma omp parallel for simd
  for (i = 0; i < n; i++) sums[i] += a[3][i];
  printf("linear %d\n", i), show("simd");
}

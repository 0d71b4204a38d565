// Each thread runs its own share of an `omp for`: the same share as in loops left as written.
// expect: optimised
// tolerance: 0
// flags: -fopenmp
// loopwright: --adopt=openmp
#include <omp.h>
#include <stdio.h>
enum { N = 1003 };
static long a[N], b[N], total;
static int owner[N];
static void orphan(int first, int last) {
  long i, twice;
#pragma omp for private(twice) reduction(+ : total)
  for (i = last; i >= first; i -= 3) twice = 2 * b[i], total += twice + i;
}
int main(void) {
  volatile int size = N;
  int n = size, i = -1, strangers = 0;
  long counted = 0;
#pragma omp parallel default(none) shared(a, b, owner, n, i) reduction(+ : strangers, counted)
  {
    const int me = omp_get_thread_num();
    long mine[4] = {0, 0, 0, 0};
#pragma omp for nowait schedule(static) firstprivate(n)
    for (i = 0; i < n; i++) a[i] = i % 19, owner[i] = me;
#pragma omp for schedule(static)
    for (int k = 0; k < n; k++) b[k] = a[k] + 1, strangers += owner[k] != omp_get_thread_num();
#pragma omp for
    for (unsigned k = 1; k <= (unsigned)n; k++)
      for (int l = 0; l < 4; l++) mine[l] += b[k - 1] * l;
    counted += mine[1] + 3 * mine[3];
    orphan(5, n - 1), orphan(7, 7), orphan(9, 8);
  }
  orphan(0, n - 2);
  printf("%d %d %ld %ld\n", i, strangers, counted, total);
}

// Strides, countdowns, second counters and early exits leave the values that C gives them.
// expect: every region optimised
#include <stdio.h>

enum { N = 53 };
static int x[3 * N], y[N * N];

static void show(const char *tag, long last) {
  long sum = 0;
  for (int i = 0; i < N * N; i++) sum += y[i] * (i % 101 + 1L);
  printf("%s %ld %ld\n", tag, sum, last);
}

static void run(int n, int stride) {
  int i, j = -1, k = 2;
#pragma loopwright
  for (i = 1; i < n; i += stride) y[i] += x[i];
  show("strided", i);
#pragma loopwright
  for (i = 0; i < n; i++) y[k] = x[i], k += stride;
  show("second", k);
#pragma loopwright
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      if (x[i + j] > 5) break;
      y[i * n + j] -= x[j];
    }
  show("broken", j);
#pragma loopwright
  for (int p = 0; p < n; p++) {
    int z = x[p], turns = 0;
    while (z < 40 && turns < 9) z = 2 * z + 3, turns++;
    switch (turns) {
      case 9: continue;
      case 3: y[p] = z;  // fall through
      default: y[p] += turns;
    }
  }
  show("escaped", 0);
  const int *from = x;
  int *to = y + 7;
#pragma loopwright
  while (n--) *to++ += *from++ * 2;
  show("counted", n + (to - y));
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 3 * N; i++) x[i] = i * 7 % 13 - 6;
  run(N - argc, 2 + argc);
  run(argc - 1, argc);
  return 0;
}

// The most pairs that each stretch of an RNA strand can fold into. Two bases pair if they sum to 3.
// groups: polybench
// tolerance: 0
#include "harness.h"

enum { N = SIZE(180, 500, 2500) };

static inline int better(int a, int b) { return a > b ? a : b; }

static void kernel(int n, int base[n], int pairs[n][n]) {
#pragma scop
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      pairs[i][j] = better(pairs[i + 1][j], pairs[i][j - 1]);
      if (j > i + 1)
        pairs[i][j] = better(pairs[i][j], pairs[i + 1][j - 1] + (base[i] + base[j] == 3));
      for (int k = i + 1; k < j; k++)
        pairs[i][j] = better(pairs[i][j], pairs[i][k] + pairs[k + 1][j]);
    }
#pragma endscop
}

int main(int argc, char** argv) {
  void *base = integers(INPUT, 1, N, 4), *pairs = integers(RESULT, N, N, 1);
  while (anotherCall()) kernel(N, base, pairs);
  return report(argc, argv);
}

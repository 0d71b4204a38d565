// Turns the lengths of a graph's edges into those of its shortest paths.
// groups: polybench
// tolerance: 0
#include "harness.h"

enum { N = SIZE(180, 500, 2800) };

static inline int shorter(int a, int b) { return a < b ? a : b; }

static void kernel(int n, int distance[n][n]) {
#pragma scop
  for (int via = 0; via < n; via++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        distance[i][j] = shorter(distance[i][j], distance[i][via] + distance[via][j]);
#pragma endscop
}

int main(int argc, char** argv) {
  int(*distance)[N] = integers(RESULT, N, N, 1000000);
  for (int i = 0; i < N; i++) distance[i][i] = 0;
  while (anotherCall()) kernel(N, distance);
  return report(argc, argv);
}

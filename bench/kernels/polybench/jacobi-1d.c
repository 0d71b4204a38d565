// Replaces each point of a line by the mean of three, from u to v and back.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), N = SIZE(120, 400, 2000) };

static void kernel(int steps, int n, double u[n], double v[n]) {
  const double third = 1.0 / 3;
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) v[i] = (u[i - 1] + u[i] + u[i + 1]) * third;
    for (int i = 1; i < n - 1; i++) u[i] = (v[i - 1] + v[i] + v[i + 1]) * third;
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void *u = doubles(RESULT, 1, N), *v = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(STEPS, N, u, v);
  return report(argc, argv);
}

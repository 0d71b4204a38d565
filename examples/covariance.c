// The sample covariance of some variables: three nests in one region, the last one triangular.
#include "example.h"

// Leaves `x` centred, and fills the lower triangle of `c`.
void covariance(int samples, int n, double x[samples][n], double mean[n], double c[n][n]) {
#pragma loopwright
  {
    for (int i = 0; i < n; i++) {
      mean[i] = 0;
      for (int s = 0; s < samples; s++) mean[i] += x[s][i];
      mean[i] /= samples;
    }
    for (int s = 0; s < samples; s++)
      for (int i = 0; i < n; i++) x[s][i] -= mean[i];
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++) {
        c[i][j] = 0;
        for (int s = 0; s < samples; s++) c[i][j] += x[s][i] * x[s][j];
        c[i][j] /= samples - 1;
      }
  }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 900), samples = n + 300;
  void *x = randomMatrix(samples, n, 1), *mean = randomMatrix(1, n, 2), *c = randomMatrix(n, n, 3);
  const double start = now();
  covariance(samples, n, x, mean, c);
  report(c, n, n, now() - start);
}

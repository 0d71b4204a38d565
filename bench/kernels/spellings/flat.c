// C += A B, on flat arrays.
void multiply(int m, int n, int p, double* c, const double* a, const double* b) {
#pragma loopwright
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i * n + j] += a[i * p + k] * b[k * n + j];
}

// C += A B, with the loops in the order k, i, j.
void multiply(int m, int n, int p, double c[m][n], double a[m][p], double b[p][n]) {
#pragma loopwright
  for (int k = 0; k < p; k++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

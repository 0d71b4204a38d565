// Multiplies the last dimension of a tensor by a square matrix, in place.
// groups: polybench product
#include "harness.h"

enum { M = SIZE(25, 50, 150), N = SIZE(20, 40, 140), P = SIZE(30, 60, 160) };

static void kernel(int m, int n, int p, double basis[p][p], double fibre[p],
                   double tensor[m][n][p]) {
#if defined(WITH_BLAS)
  (void)fibre;
  double slice[n][p];
  for (int i = 0; i < m; i++) {
    blasProduct(n, p, p, 1, tensor[i][0], basis[0], 0, slice[0]);
    memcpy(tensor[i], slice, sizeof slice);
  }
#else
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < p; k++) {
        fibre[k] = 0;
        for (int l = 0; l < p; l++) fibre[k] += tensor[i][j][l] * basis[l][k];
      }
      for (int k = 0; k < p; k++) tensor[i][j][k] = fibre[k];
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *basis = doubles(INPUT, P, P), *fibre = doubles(SCRATCH, 1, P);
  void* tensor = doubles(RESULT, M * N, P);
  noteFlops(2.0 * M * N * P * P);
  while (anotherCall()) kernel(M, N, P, basis, fibre, tensor);
  return report(argc, argv);
}

// Weighted sums of the rows that an index names: indirect subscripts.
#include "harness.h"

__attribute__((noinline)) void kernel(int bags, int picks, int width, float out[bags][width],
                                      float table[][width], int row[bags][picks],
                                      float weight[bags][picks]) {
#pragma omp autotune for HINTS
  for (int b = 0; b < bags; b++)
    for (int k = 0; k < picks; k++)
      for (int j = 0; j < width; j++) out[b][j] += weight[b][k] * table[row[b][k]][j];
}

int main(void) {
  const int bags = 2000, picks = 40, width = 100, rows = 5000;
  void* out = filled((size_t)bags * width, 1);
  void* table = filled((size_t)rows * width, 2);
  void* weight = filled((size_t)bags * picks, 3);
  int* row = malloc(sizeof *row * bags * picks);
  for (int i = 0; i < bags * picks; i++) row[i] = (int)(i * 2654435761U % rows);
  kernel(bags, picks, width, out, table, (void*)row, weight);
  report(out, (size_t)bags * width);
  TIME(kernel(bags, picks, width, out, table, (void*)row, weight));
}

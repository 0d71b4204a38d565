// Half a gigabyte that is all written: the most memory that a replay can need for its data.
#include <stdlib.h>

__attribute__((noinline)) void rescale(long n, float* values) {
#pragma omp autotune for
  for (long i = 0; i < n; i++) values[i] = 2 * values[i] + 1;
}

int main(void) {
  const long n = 1L << 27;
  float* values = calloc(n, sizeof *values);
  rescale(n, values);
  const int status = values[n - 1] != 1;
  free(values);
  return status;
}

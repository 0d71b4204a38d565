// The squared distance from each query to each point, as in a nearest-neighbour search.
// No BLAS routine computes this sum, but it reuses its data just as a matrix product does.
#include "example.h"

void measure(int n, int dimensions, double* distances, const double* queries,
             const double* points) {
#pragma loopwright
  for (int q = 0; q < n; q++)
    for (int p = 0; p < n; p++) {
      double sum = 0;
      for (int d = 0; d < dimensions; d++) {
        const double difference = queries[q * dimensions + d] - points[p * dimensions + d];
        sum += difference * difference;
      }
      distances[q * n + p] = sum;
    }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 2000), dimensions = 200;
  double *queries = randomMatrix(n, dimensions, 1), *points = randomMatrix(n, dimensions, 2);
  double* distances = randomMatrix(n, n, 3);
  const double start = now();
  measure(n, dimensions, distances, queries, points);
  report(distances, n, n, now() - start);
}

// What the examples share: their size argument, their inputs, a clock and a checksum.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline int sizeArgument(int argc, char** argv, int otherwise) {
  const long size = argc > 1 ? strtol(argv[1], NULL, 10) : otherwise;
  if (size < 1 || size > 20000) {
    fprintf(stderr, "usage: %s [SIZE from 1 to 20000]\n", argv[0]);
    exit(2);
  }
  return (int)size;
}

// A new matrix of repeatable values in [0, 1).
static inline void* randomMatrix(size_t rows, size_t columns, unsigned seed) {
  double* values = malloc(rows * columns * sizeof *values);
  if (!values) {
    perror("malloc");
    exit(1);
  }
  for (size_t i = 0; i < rows * columns; i++) {
    seed = seed * 1664525U + 1013904223U;
    values[i] = seed / 4294967296.0;
  }
  return values;
}

static inline double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The weights make the checksum change when values change places.
static inline void report(const void* matrix, size_t rows, size_t columns, double seconds) {
  const double* values = matrix;
  double sum = 0;
  for (size_t i = 0; i < rows * columns; i++) sum += values[i] * (double)(i % 1021 + 1);
  printf("checksum %.12e\n", sum);
  fprintf(stderr, "kernel_seconds %.6f\n", seconds);
}

// Implements polybench/harness.h. It is compiled once, so every build of a kernel has the same.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "polybench/harness.h"

enum Type { DOUBLE, FLOAT, INTEGER };

struct Array {
  enum Role role;
  enum Type type;
  size_t count, bytes;
  void *values, *initial;
};

enum { MOST_ARRAYS = 16, CACHE_LINE = 64 };
static const double SECONDS_OF_CALLS = 0.1;

static struct Array arrays[MOST_ARRAYS];
static struct Array* arraysEnd = arrays;
static double leastSeconds = INFINITY, flopsOfCall;

static _Noreturn void fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void* allocate(size_t bytes) {
  void* memory = aligned_alloc(CACHE_LINE, (bytes / CACHE_LINE + 1) * CACHE_LINE);
  if (!memory) fail("out of memory");
  return memory;
}

// In [0, 1), with all 53 bits in use, so that sums round and their order shows.
static double nextRandom(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (double)(state >> 11) * 0x1p-53;
}

static struct Array* newArray(enum Role role, enum Type type, size_t width, size_t rows,
                              size_t columns) {
  if (arraysEnd == arrays + MOST_ARRAYS) fail("too many arrays");
  const size_t count = rows * columns;
  *arraysEnd = (struct Array){role, type, count, count * width, allocate(count * width), NULL};
  return arraysEnd++;
}

void* doubles(enum Role role, int rows, int columns) {
  const struct Array* array = newArray(role, DOUBLE, sizeof(double), rows, columns);
  double* values = array->values;
  for (size_t i = 0; i < array->count; i++) values[i] = 2 * nextRandom() - 1;
  return values;
}

void* floats(enum Role role, int rows, int columns) {
  const struct Array* array = newArray(role, FLOAT, sizeof(float), rows, columns);
  float* values = array->values;
  for (size_t i = 0; i < array->count; i++) values[i] = (float)(2 * nextRandom() - 1);
  return values;
}

void* integers(enum Role role, int rows, int columns, int limit) {
  const struct Array* array = newArray(role, INTEGER, sizeof(int), rows, columns);
  int* values = array->values;
  for (size_t i = 0; i < array->count; i++) values[i] = (int)(limit * nextRandom());
  return values;
}

void* dominantMatrix(enum Role role, int n) {
  double(*a)[n] = doubles(role, n, n);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) a[j][i] = a[i][j];
    a[i][i] += n + 1;
  }
  return a;
}

void noteFlops(double flops) { flopsOfCall = flops; }

static void resetResults(void) {
  for (struct Array* array = arrays; array < arraysEnd; array++) {
    if (array->role != RESULT) continue;
    if (array->initial)
      memcpy(array->values, array->initial, array->bytes);
    else
      array->initial = memcpy(allocate(array->bytes), array->values, array->bytes);
  }
}

// A double that counts from 1970 is too coarse for a call of a microsecond.
static double secondsSinceBoot(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int anotherCall(void) {
  static double firstStart, lastStart;
  const double end = secondsSinceBoot();
  if (firstStart > 0) {
    leastSeconds = fmin(leastSeconds, end - lastStart);
    if (end - firstStart > SECONDS_OF_CALLS) return 0;
  }
  resetResults();
  lastStart = secondsSinceBoot();
  if (firstStart == 0) firstStart = lastStart;
  return 1;
}

static double element(enum Type type, const void* values, size_t i) {
  if (type == DOUBLE) return ((const double*)values)[i];
  if (type == FLOAT) return ((const float*)values)[i];
  return ((const int*)values)[i];
}

// Relative to the expected value, or to the mean magnitude if that is larger: a result near zero
// is what is left of larger terms, and carries their rounding errors.
static double largestError(const struct Array* array, const void* expected) {
  double mean = 0, largest = 0;
  for (size_t i = 0; i < array->count; i++)
    mean += fabs(element(array->type, expected, i)) / (double)array->count;
  if (!isfinite(mean) || mean == 0) fail("an expected result is all zero or not finite");
  for (size_t i = 0; i < array->count; i++) {
    const double want = element(array->type, expected, i);
    const double scale = fabs(want) > mean ? fabs(want) : mean;
    const double error = fabs(element(array->type, array->values, i) - want) / scale;
    if (isnan(error)) return INFINITY;
    if (error > largest) largest = error;
  }
  return largest;
}

static void compareResults(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) fail("cannot open the expected results");
  double largest = 0;
  for (const struct Array* array = arrays; array < arraysEnd; array++) {
    if (array->role != RESULT) continue;
    void* expected = allocate(array->bytes);
    if (fread(expected, array->bytes, 1, file) != 1) fail("too few expected results");
    largest = fmax(largest, largestError(array, expected));
    free(expected);
  }
  if (fgetc(file) != EOF) fail("too many expected results");
  fclose(file);
  printf("largest_error %g\n", largest);
}

static void saveResults(const char* path) {
  FILE* file = fopen(path, "wb");
  if (!file) fail("cannot create the file of results");
  for (const struct Array* array = arrays; array < arraysEnd; array++)
    if (array->role == RESULT && fwrite(array->values, array->bytes, 1, file) != 1)
      fail("cannot write the results");
  if (fclose(file)) fail("cannot write the results");
}

int report(int argc, char** argv) {
  if (argc == 3 && !strcmp(argv[1], "save"))
    saveResults(argv[2]);
  else if (argc == 3 && !strcmp(argv[1], "compare"))
    compareResults(argv[2]);
  else if (argc != 1)
    fail("the arguments are: save FILE, compare FILE, or none");
  size_t bytes = 0;
  for (const struct Array* array = arrays; array < arraysEnd; array++) bytes += array->bytes;
  printf("kernel_seconds %.9f\nflops %.0f\nbytes %zu\n", leastSeconds, flopsOfCall, bytes);
  return 0;
}

// Measures what the machine can do at best, with every thread: multiply-adds on doubles in
// registers, or reads of as many bytes as the argument says. Prints the rate for a second.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__AVX512F__)
enum { LANES = 8, CHAINS = 12 };
#elif defined(__AVX__)
enum { LANES = 4, CHAINS = 12 };
#elif defined(__aarch64__)
enum { LANES = 2, CHAINS = 24 };
#else
enum { LANES = 2, CHAINS = 12 };
#endif
enum { STEPS = 1000000, STREAMS = 4 };
static const double SECONDS = 0.4;

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));

// The compiler can neither foresee nor drop what goes through here.
static volatile double opaque = 0.5;

static Vector* vectors;
static size_t streamLength;

static void keep(Vector value) {
  double sum = 0;
  for (int lane = 0; lane < LANES; lane++) sum += value[lane];
  if (sum == 0) opaque = 0.25;
}

// Each of these does one thread's share, and returns the amount of it.
static double multiplyAndAdd(void) {
  const Vector factor = (Vector){0} + opaque, term = (Vector){0} + opaque;
  Vector chains[CHAINS];
  for (int c = 0; c < CHAINS; c++) chains[c] = term * (double)c;
  for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
    for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * factor + term;
  }
  for (int c = 0; c < CHAINS; c++) keep(chains[c]);
  return 2.0 * LANES * CHAINS * STEPS;
}

static Vector* ownStreams(void) { return vectors + streamLength * STREAMS * omp_get_thread_num(); }

static double readStreams(void) {
  const Vector* streams = ownStreams();
  Vector sums[STREAMS] = {0};
  for (size_t i = 0; i < streamLength; i++) {
#pragma GCC unroll 4
    for (int s = 0; s < STREAMS; s++) sums[s] += streams[s * streamLength + i];
  }
  for (int s = 0; s < STREAMS; s++) keep(sums[s]);
  return (double)(streamLength * STREAMS * sizeof(Vector));
}

static void makeStreams(size_t bytes) {
  const size_t streams = (size_t)STREAMS * omp_get_max_threads();
  // An odd length keeps the streams in different sets of the caches.
  streamLength = bytes / sizeof(Vector) / streams | 1;
  vectors = aligned_alloc(sizeof(Vector), streamLength * streams * sizeof(Vector));
  if (!vectors) {
    perror("aligned_alloc");
    exit(1);
  }
#pragma omp parallel
  for (size_t i = 0; i < streamLength * STREAMS; i++) ownStreams()[i] = (Vector){0} + 1;
}

static double bestRate(double (*share)(void)) {
  double best = 0;
  for (const double first = omp_get_wtime(); omp_get_wtime() - first < SECONDS;) {
    const double start = omp_get_wtime();
    double amount = 0;
#pragma omp parallel reduction(+ : amount)
    amount += share();
    const double rate = amount / (omp_get_wtime() - start);
    if (rate > best) best = rate;
  }
  return best;
}

int main(int argc, char** argv) {
  if (argc > 1) makeStreams(strtoull(argv[1], NULL, 10));
  printf("%g\n", bestRate(argc > 1 ? readStreams : multiplyAndAdd));
}

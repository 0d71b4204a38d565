// Stands in for OpenMP, under a kernel whose instructions add to the counter below. The threads of
// a team run one after another. Linked with --wrap=anotherCall, so that the kernel is called once.
#include <stdio.h>

#ifndef THREADS
#define THREADS 16
#endif

enum { MOST_THREADS = 1024 };

long long instructions;

static int thread, team = 1;
static long long loads[MOST_THREADS], lastClaim, spared, forks;

// Ends a stretch of work. The first stretch of a thread is its own. Each later one is a turn of a
// dynamic loop, which the thread with the least work so far would have claimed.
static void endStretch(int isClaimed) {
  int taker = thread;
  for (int other = 0; isClaimed && other < team; other++)
    if (loads[other] < loads[taker]) taker = other;
  loads[taker] += instructions - lastClaim;
  lastClaim = instructions;
}

static int hasClaimed;

void noteClaim(void) {
  endStretch(hasClaimed);
  hasClaimed = 1;
}

// NOLINTBEGIN(readability-identifier-naming): OpenMP and the linker choose the names.
int omp_get_thread_num(void) { return thread; }
int omp_get_num_threads(void) { return team; }
int omp_get_max_threads(void) { return THREADS; }

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  (void)flags;
  team = threads ? (int)threads : THREADS;
  const long long start = lastClaim = instructions;
  for (thread = 0; thread < team; thread++) loads[thread] = 0;
  for (thread = 0; thread < team; thread++) {
    hasClaimed = 0;
    body(data);
    endStretch(0);
  }
  long long longest = 0;
  for (thread = 0; thread < team; thread++)
    if (loads[thread] > longest) longest = loads[thread];
  spared += instructions - start - longest;
  forks++;
  thread = 0;
  team = 1;
}

int __wrap_anotherCall(void) {
  static int calls;
  if (calls++ > 0)
    printf("work %lld\nspan %lld\nforks %lld\n", instructions, instructions - spared, forks);
  instructions = 0;
  return calls == 1;
}
// NOLINTEND(readability-identifier-naming)

// For call sites that stand for one of the program's own OpenMP loops.

#ifdef _OPENMP
extern void lw_omp_set_threads(int) __asm__("omp_set_num_threads");

LW_INLINE int lw_enter_with(int threads, const lw_region* region, lw_value* arg, lw_call* call) {
  const int usual = lw_omp_max_threads();
  int entered;
  lw_omp_set_threads(threads);
  entered = lw_enter(region, arg, call);
  lw_omp_set_threads(usual);
  return entered;
}

typedef struct {
  unsigned long lw_begin, lw_end;
} lw_share;

// The iterations that a static schedule gives this thread. Code under `nowait` relies on the same
// answer for all loops of one length, so OpenMP itself is asked. Compilers fold the loop away.
LW_INLINE lw_share lw_share_of(unsigned long count) {
  lw_share share;
  long i, size = 0, end = 0;
  LW_PRAGMA(omp for schedule(static) nowait)
  for (i = 0; i < (long)count; ++i) {
    ++size;
    end = i + 1;
  }
  share.lw_begin = (unsigned long)(end - size);
  share.lw_end = (unsigned long)end;
  return share;
}

// The time of a team is that of its first thread.
LW_INLINE void lw_leave_share(const lw_call* call) {
  if (call->start) lw_leave_observed(call, lw_thread_number() == 0);
}

#define LW_DROP(header)
#endif

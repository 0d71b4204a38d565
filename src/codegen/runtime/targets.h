// The choice among several instruction sets.

enum { LW_TARGET_sse2 = 1, LW_TARGET_avx, LW_TARGET_avx2, LW_TARGET_avx512 };

#ifdef __x86_64__
// LOOPWRIGHT_TARGET can only lower it.
LW_RARE int lw_find_target(void) {
  const char* const names[] = {"", "sse2", "avx", "avx2"};
  const char* most = lw_getenv("LOOPWRIGHT_TARGET");
  int best = LW_TARGET_sse2, i;
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx")) best = LW_TARGET_avx;
  if (best == LW_TARGET_avx && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    best = LW_TARGET_avx2;
  if (best == LW_TARGET_avx2 && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    best = LW_TARGET_avx512;
  for (i = LW_TARGET_sse2; most && i < best; ++i)
    if (__builtin_strcmp(most, names[i]) == 0) return i;
  return best;
}

LW_INLINE int lw_best_target(void) {
  static int known;
  int best = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!best) __atomic_store_n(&known, best = lw_find_target(), __ATOMIC_RELAXED);
  return best;
}
#endif

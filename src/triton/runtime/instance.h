// What the programs of a kernel use. The macros expect `lw_this`, the launch, and `lw_id`.

extern int lw_yield(void) __asm__("sched_yield");
extern int lw_fflush(void*) __asm__("fflush");

LW_INLINE void lw_next_program(int* id, const int* grid) {
  if (++id[0] < grid[0]) return;
  id[0] = 0;
  if (++id[1] < grid[1]) return;
  id[1] = 0;
  ++id[2];
}

#define LW_EACH_PROGRAM(id, first, end)                                          \
  const int lw_grid[3] = {lw_this->grid[0], lw_this->grid[1], lw_this->grid[2]}; \
  int id[3] = {first % lw_grid[0], first / lw_grid[0] % lw_grid[1],              \
               first / lw_grid[0] / lw_grid[1]};                                 \
  for (; first < end; ++first, lw_next_program(id, lw_grid))

#define LW_PRAGMA(text) _Pragma(#text)
#define LW_LANEWISE static __inline__ __attribute__((always_inline))

#ifdef __clang__
#define LW_INSTANCES static __attribute__((noinline, min_vector_width(512)))
#else
// gcc 12 can conclude wrongly that a function with loops has no effect.
#define LW_INSTANCES static __attribute__((noipa))
#endif

#define lw_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)

LW_INLINE void lw_acquire(int* lock) {
  for (int tries = 0; __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);)
    while (__atomic_load_n(lock, __ATOMIC_RELAXED))
      if (++tries % 4096 == 0) lw_yield();
}

// Takes or gives back the one or two locks over some bytes, the lower one first.
LW_INLINE void lw_set_locks(int* locks, unsigned long address, unsigned long bytes, int takes) {
  const long a = address / LW_STRIPE_BYTES % LW_LOCK_COUNT;
  const long b = (address + bytes - 1) / LW_STRIPE_BYTES % LW_LOCK_COUNT;
  int *low = locks + lw_min(a, b) * LW_LOCK_SPACING, *high = locks + lw_max(a, b) * LW_LOCK_SPACING;
  if (takes) {
    lw_acquire(low);
    if (high != low) lw_acquire(high);
  } else {
    if (high != low) __atomic_store_n(high, 0, __ATOMIC_RELEASE);
    __atomic_store_n(low, 0, __ATOMIC_RELEASE);
  }
}
#define lw_lock(address, bytes) lw_set_locks(lw_this->locks, address, bytes, 1)
#define lw_unlock(address, bytes) lw_set_locks(lw_this->locks, address, bytes, 0)

LW_COLD void lw_record_fault(lw_launch* launch, int notice, long detail) {
  if (__sync_bool_compare_and_swap(&launch->failed_notice, 0, notice + 1))
    launch->failed_detail = detail;
}
#define lw_fault(notice, detail) lw_record_fault(lw_this, notice, detail)
#define lw_has_failed() __atomic_load_n(&lw_this->failed_notice, __ATOMIC_RELAXED)

#define LW_SHOW(format, ...)                                                                    \
  (__builtin_printf("pid (%d, %d, %d)" format "\n", lw_id[0], lw_id[1], lw_id[2], __VA_ARGS__), \
   lw_fflush(0))
#define lw_show_text(notice) LW_SHOW("%s", lw_notices[notice])
#define LW_SHOW_ONE(format, notice, place, x) \
  LW_SHOW(" idx (%ld)%s" format, (long)(place), lw_notices[notice], x)
#define lw_show_real(notice, place, x) LW_SHOW_ONE("%f", notice, place, (double)(x))
#define lw_show_integer(notice, place, x) LW_SHOW_ONE("%ld", notice, place, (long)(x))
#define lw_show_unsigned(notice, place, x) LW_SHOW_ONE("%lu", notice, place, (unsigned long)(x))

// A launch with no Python around it.
LW_INLINE int lw_launch_alone(lw_program_runner* run, const lw_slot* slots, int x, int y, int z,
                              long scratch_bytes) {
  static int locks[LW_LOCK_COUNT * LW_LOCK_SPACING];
  lw_launch launch = {slots, {x, y, z}, 0, 0, locks, 0};
  const long count = (long)x * y * z;
  const int lw_team = lw_free_threads();
  if (x <= 0 || y <= 0 || z <= 0) return 0;
  void* block;
  char* scratch = lw_take(&block, lw_product(scratch_bytes, lw_team));
  if (!scratch) return -1;
  LW_FORK {
    const long thread = lw_thread_number(), team = lw_team_size();
    run(&launch, count * thread / team, count * (thread + 1) / team,
        scratch + thread * scratch_bytes);
  }
  lw_free(block);
  return launch.failed_notice;
}

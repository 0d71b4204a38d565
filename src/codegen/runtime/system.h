// The C library and OpenMP on 64-bit Linux, declared under our own names: a header would cost
// compile time, and would fix feature macros before the program has set them.
//
// A symbol binds to the program's own `static double open[N]` if there is one, so functions whose
// names are everyday words (open, close, write, free) are reached in roundabout ways.

// Only loops are worth the compiler's full effort, which would double the time that it spends here.
#ifdef __clang__
#define LW_EFFORT(options)
#else
// gcc 12 writes some addresses as offsets from null, concludes that the function ends there, and
// drops the calls of it.
#define LW_EFFORT(options) optimize(options, "no-delete-null-pointer-checks"),
#endif
#define LW_PLAIN static __attribute__((LW_EFFORT("O1") noinline, unused))
#define LW_COLD static __attribute__((LW_EFFORT("O1") cold, noinline, unused))
#define LW_RARE static __attribute__((LW_EFFORT("O0") cold, noinline, unused))
#define LW_INLINE static __inline__ __attribute__((unused))

extern int* lw_errno_location(void) __asm__("__errno_location") __attribute__((const));
extern void* lw_libc_realloc(void*, unsigned long) __asm__("realloc");
extern void lw_libc_free(void*) __asm__("free");
extern void lw_qsort(void*, unsigned long, unsigned long,
                     int (*)(const void*, const void*)) __asm__("qsort");
extern char* lw_getenv(const char*) __asm__("secure_getenv");
extern long lw_strtol(const char*, char**, int) __asm__("strtol");
extern int lw_snprintf(char*, unsigned long, const char*, ...) __asm__("snprintf");
extern int lw_openat(int, const char*, int, ...) __asm__("openat");
extern void* lw_fdopen(int, const char*) __asm__("fdopen");
extern int lw_fclose(void*) __asm__("fclose");
extern long lw_pwrite(int, const void*, unsigned long, long) __asm__("pwrite");
extern int lw_fallocate(int, long, long) __asm__("posix_fallocate");
extern void* lw_mmap(void*, unsigned long, int, int, int, long) __asm__("mmap");
extern int lw_munmap(void*, unsigned long) __asm__("munmap");
extern int lw_gethostname(char*, unsigned long) __asm__("gethostname");
extern int lw_clock_gettime(int, long*) __asm__("clock_gettime");

#define LW_ERRNO (*lw_errno_location())
enum { LW_EFAULT = 14, LW_EDOM = 33, LW_ERANGE = 34 };
// O_RDWR, O_CREAT and O_CLOEXEC; then O_EXCL too.
enum { LW_AT_FDCWD = -100, LW_OPEN_OR_CREATE = 02000102, LW_OPEN_NEW = LW_OPEN_OR_CREATE | 0200 };
enum { LW_READ_WRITE = 3, LW_MAP_SHARED = 1, LW_MONOTONIC = 1 };
enum { LW_MAP_SPARSE = 0x4022 };  // MAP_PRIVATE, MAP_ANONYMOUS and MAP_NORESERVE.

LW_INLINE void* lw_malloc(unsigned long size) {
  const int saved = LW_ERRNO;
  void* memory = lw_libc_realloc(0, size);
  LW_ERRNO = saved;
  return memory;
}

LW_INLINE void lw_free(void* memory) {
  const int saved = LW_ERRNO;
  if (memory && (memory = lw_libc_realloc(memory, 0)) != 0) lw_libc_free(memory);  // Not in glibc.
  LW_ERRNO = saved;
}

LW_RARE void lw_close(int file) {
  void* stream = lw_fdopen(file, "r");
  if (stream) lw_fclose(stream);
}

#ifdef _OPENMP
extern int lw_thread_number(void) __asm__("omp_get_thread_num");
extern int lw_team_size(void) __asm__("omp_get_num_threads");
extern int lw_omp_max_threads(void) __asm__("omp_get_max_threads");
extern int lw_omp_in_parallel(void) __asm__("omp_in_parallel");

// OpenMP's threads do not survive a fork, and a child that asked for them would wait for ever.
extern int lw_atfork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");
extern char lw_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));
LW_INLINE int lw_is_alone(void) { return &lw_single_threaded && lw_single_threaded; }
static int lw_had_threads, lw_lost_threads;
LW_RARE void lw_before_fork(void) { lw_had_threads = !lw_is_alone(); }
LW_RARE void lw_in_child(void) { lw_lost_threads |= lw_had_threads; }
LW_RARE __attribute__((constructor)) void lw_watch_forks(void) {
  lw_atfork(lw_before_fork, 0, lw_in_child);
}

LW_INLINE int lw_is_in_team(void) { return lw_omp_in_parallel(); }
LW_INLINE int lw_free_threads(void) {
  return lw_lost_threads || lw_is_in_team() ? 1 : lw_omp_max_threads();
}
#else
LW_INLINE int lw_is_in_team(void) { return 0; }
LW_INLINE int lw_thread_number(void) { return 0; }
LW_INLINE int lw_team_size(void) { return 1; }
LW_INLINE int lw_free_threads(void) { return 1; }
LW_INLINE int lw_is_alone(void) { return 0; }
#endif

// What a call site calls before and after the loops as written.

enum { LW_MODE_KNOWN = 1, LW_MODE_OFF = 2, LW_MODE_OBSERVED = 4, LW_MODE_VERIFIED = 8 };
static int lw_mode;

typedef struct {
  long start;       // 0 unless the program is observed.
  lw_tally* tally;  // Null if it is not, or cannot write its counters.
  lw_trial* trial;
  lw_value* lw_results;  // In a trial, where the call site leaves the scalars that it wrote.
} lw_call;

LW_RARE int lw_read_mode(void) {
  const char* folder = lw_variable("LOOPWRIGHT_OBSERVE");
  const int mode = LW_MODE_KNOWN | (lw_setting("LOOPWRIGHT_OFF") ? LW_MODE_OFF : 0) |
                   (folder && *folder ? LW_MODE_OBSERVED : 0) |
                   (folder && *folder && lw_setting("LOOPWRIGHT_VERIFY") ? LW_MODE_VERIFIED : 0);
  __atomic_store_n(&lw_mode, mode, __ATOMIC_RELAXED);
  return mode;
}

LW_COLD int lw_guard(const lw_region* region, const lw_value* arg, lw_survey* survey) {
  if (!arg || !region->survey(arg, survey)) return LW_NOT_MODELLED;
  if (survey->overflowed) return LW_NO_MEMORY;
  return lw_disjoint(survey) ? LW_OPTIMISED : LW_OVERLAP;
}

// Runs a kernel if one may and should run, and returns whether it did. `arg` is null if the call
// site's own test failed. `call` starts as zeros.
LW_PLAIN int lw_enter(const lw_region* region, lw_value* arg, lw_call* call) {
  const int saved = LW_ERRNO;
  int outcome, is_done, mode = __atomic_load_n(&lw_mode, __ATOMIC_RELAXED);
  lw_survey survey;
  if (!mode) mode = lw_read_mode();
  lw_begin_survey(&survey, lw_usable_threads(region));

  if (mode & LW_MODE_OBSERVED) {
    survey.for_capture = lw_setting("LOOPWRIGHT_CAPTURE_MB") > 0;
    outcome = lw_guard(region, arg, &survey);
    call->tally =
        lw_observe(region, arg, &survey, outcome == LW_OPTIMISED && !(mode & LW_MODE_VERIFIED));
    call->start = lw_nanoseconds();
  } else {
    const int wanted = arg && region->count && !(mode & LW_MODE_OFF);
    outcome = wanted && region->survey(arg, &survey) ? LW_OPTIMISED : LW_NOT_MODELLED;
  }
  if (mode & LW_MODE_OFF) outcome = LW_SWITCHED_OFF;
  if (outcome == LW_OPTIMISED && !region->count) outcome = LW_NO_SCRIPT;

  if (outcome == LW_OPTIMISED) {
    const int threads = survey.threads;
    const lw_variant* variant = lw_nearest(region, threads, survey.work);
    if (!variant->kernel)
      outcome = LW_NO_SCRIPT;
    else if (lw_is_too_small(variant, &survey))
      outcome = LW_TOO_SMALL;
    else if (!(mode & LW_MODE_OBSERVED) && !lw_disjoint(&survey))
      outcome = LW_OVERLAP;
    else if (mode & LW_MODE_VERIFIED
                 ? !(call->trial = lw_begin_trial(region, variant, arg, &survey))
                 : !variant->kernel(arg, lw_team_for(variant, threads, survey.work)))
      outcome = LW_NO_MEMORY;
  }

  lw_end_survey(&survey);
  if (call->tally) __atomic_fetch_add(&call->tally->calls[outcome], 1, __ATOMIC_RELAXED);
  if (call->trial) call->lw_results = call->trial->want;
  is_done = outcome == LW_OPTIMISED && !call->trial;
  // Only what the loop's own maths functions leave in errno may stay there.
  if (!is_done || (LW_ERRNO != LW_EDOM && LW_ERRNO != LW_ERANGE)) LW_ERRNO = saved;
  return is_done;
}

LW_RARE void lw_leave_observed(const lw_call* call, int is_timed) {
  const int saved = LW_ERRNO;
  if (call->tally && is_timed)
    __atomic_fetch_add(&call->tally->nanoseconds, lw_nanoseconds() - call->start, __ATOMIC_RELAXED);
  if (call->trial) lw_end_trial(call->trial, call->tally);
  LW_ERRNO = saved;
}

LW_INLINE void lw_leave(const lw_call* call) {
  if (call->start) lw_leave_observed(call, 1);
}

// For a call site that reads members which it may not name, and whose exact types it does not know.
typedef signed char __attribute__((may_alias)) lw_any_i8;
typedef unsigned char __attribute__((may_alias)) lw_any_u8;
typedef short __attribute__((may_alias)) lw_any_i16;
typedef unsigned short __attribute__((may_alias)) lw_any_u16;
typedef int __attribute__((may_alias)) lw_any_i32;
typedef unsigned __attribute__((may_alias)) lw_any_u32;
typedef long __attribute__((may_alias)) lw_any_i64;
typedef unsigned long __attribute__((may_alias)) lw_any_u64;
typedef float __attribute__((may_alias)) lw_any_f32;
typedef double __attribute__((may_alias)) lw_any_f64;
typedef char* __attribute__((may_alias)) lw_any_pointer;

// Around a call site's own code, which copies scalars that may have no value yet, drops `const`,
// and declares variables wherever the loop stood.
#define LW_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define LW_QUIET LW_PRAGMA(GCC diagnostic push) LW_PRAGMA(clang diagnostic ignored "-Weverything")
#else
#define LW_QUIET                                            \
  LW_PRAGMA(GCC diagnostic push)                            \
  LW_PRAGMA(GCC diagnostic ignored "-Wpragmas")             \
  LW_PRAGMA(GCC diagnostic ignored "-Wuninitialized")       \
  LW_PRAGMA(GCC diagnostic ignored "-Wmaybe-uninitialized") \
  LW_PRAGMA(GCC diagnostic ignored "-Wshadow")              \
  LW_PRAGMA(GCC diagnostic ignored "-Wc++17-extensions")    \
  LW_PRAGMA(GCC diagnostic ignored "-Wtype-limits")         \
  LW_PRAGMA(GCC diagnostic ignored "-Wcast-qual")           \
  LW_PRAGMA(GCC diagnostic ignored "-Wcast-align")          \
  LW_PRAGMA(GCC diagnostic ignored "-Wconversion")          \
  LW_PRAGMA(GCC diagnostic ignored "-Wsign-conversion")     \
  LW_PRAGMA(GCC diagnostic ignored "-Wnonnull-compare")     \
  LW_PRAGMA(GCC diagnostic ignored "-Waddress")             \
  LW_PRAGMA(GCC diagnostic ignored "-Wbad-function-cast")   \
  LW_PRAGMA(GCC diagnostic ignored "-Wold-style-cast")      \
  LW_PRAGMA(GCC diagnostic ignored "-Wuseless-cast")        \
  LW_PRAGMA(GCC diagnostic ignored "-Wzero-as-null-pointer-constant")
#endif
#define LW_END_QUIET LW_PRAGMA(GCC diagnostic pop)

// What surveys use: from the range of each subscript to a range of bytes.

typedef struct {
  long first, last, stride;
} lw_side;

// Whether no two points of the box are one element: each stride outreaches all the smaller ones.
// The caller has checked that nothing here overflows.
LW_INLINE int lw_is_injective(const lw_side* sides, int rank) {
  int d, e;
  for (d = 0; d < rank; ++d) {
    const long stride = __builtin_labs(sides[d].stride);
    long reach = 0;
    for (e = 0; e < rank; ++e)
      if (e != d && __builtin_labs(sides[e].stride) <= stride)
        reach += __builtin_labs(sides[e].stride) * (sides[e].last - sides[e].first);
    if (sides[d].last > sides[d].first && stride <= reach) return 0;
  }
  return 1;
}

// Returns 0 if the box is beyond any address, or is written and folds onto itself.
LW_PLAIN int lw_add_box(lw_survey* survey, int slot, long row, const void* base, long size,
                        const lw_side* sides, int rank, int flags) {
  long least = 0, most = 0, a, b;
  int d;
  for (d = 0; d < rank; ++d) {
    if (__builtin_mul_overflow(sides[d].first, sides[d].stride, &a) ||
        __builtin_mul_overflow(sides[d].last, sides[d].stride, &b) || lw_min(a, b) < -LW_TOO_MANY ||
        lw_max(a, b) > LW_TOO_MANY)
      return 0;
    least += lw_min(a, b);
    most += lw_max(a, b);
  }
  if ((flags & LW_WRITTEN) && !lw_is_injective(sides, rank)) return 0;
  a = (long)((unsigned long)base + (unsigned long)(least * size));
  b = (long)((unsigned long)base + (unsigned long)((most + 1) * size));
  if ((unsigned long)a > (unsigned long)b) return 0;
  lw_add_range(survey, slot, row, (unsigned long)a, (unsigned long)b, flags);
  return 1;
}

// The first side counts the rows of a table of pointers.
LW_INLINE int lw_add_rows(lw_survey* survey, int slot, const void* table, long size,
                          const lw_side* sides, int rank, int flags) {
  typedef const void* lw_row __attribute__((may_alias));
  long row;
  if (!table || !lw_add_box(survey, slot, LW_WHOLE, table, sizeof(lw_row), sides, 1, 0)) return 0;
  for (row = sides->first * sides->stride;
       row <= sides->last * sides->stride && !survey->overflowed; row += sides->stride)
    if (!lw_add_box(survey, slot, row, ((const lw_row*)table)[row], size, sides + 1, rank - 1,
                    flags & LW_WRITTEN))
      return 0;
  return 1;
}

// What a scan finds.
typedef struct {
  long least, most;
} lw_span;

LW_INLINE lw_span lw_span_of(long least, long most) {
  const lw_span span = {least > most ? 0 : least, least > most ? -1 : most};
  return span;
}

#define LW_SCAN static __attribute__((LW_EFFORT("O3") noinline, unused))
#ifdef _OPENMP
#define LW_SHARE_SCAN(work) LW_PRAGMA(omp parallel for reduction(min : lw_low) reduction(max : lw_high) num_threads(lw_threads) if(lw_threads > 1 && (work) > 1e5))
#else
#define LW_SHARE_SCAN(work)
#endif

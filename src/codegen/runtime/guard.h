// The memory that a call may touch, and whether any of it is shared.

enum { LW_FEW_RANGES = 24 };

typedef struct {
  double work;
  lw_range* ranges;
  long count, capacity;
  int overflowed;
  int threads;      // That the call may use.
  int for_capture;  // Whether to report the ranges that the guard does not need.
  lw_range few[LW_FEW_RANGES];
} lw_survey;

LW_INLINE void lw_begin_survey(lw_survey* survey, int threads) {
  survey->threads = threads;
  survey->work = 0;
  survey->ranges = survey->few;
  survey->count = 0;
  survey->capacity = LW_FEW_RANGES;
  survey->overflowed = survey->for_capture = 0;
}

LW_INLINE void lw_end_survey(lw_survey* survey) {
  if (survey->ranges != survey->few) lw_free(survey->ranges);
}

LW_COLD int lw_grow(lw_survey* survey) {
  const unsigned long size = (unsigned long)survey->count * sizeof(lw_range);
  void* memory = survey->overflowed ? 0 : lw_malloc(4 * size);
  survey->overflowed = !memory;
  if (!memory) return 0;
  __builtin_memcpy(memory, survey->ranges, size);
  lw_end_survey(survey);
  survey->ranges = (lw_range*)memory;
  survey->capacity *= 4;
  return 1;
}

LW_INLINE void lw_add_range(lw_survey* survey, int slot, long row, unsigned long begin,
                            unsigned long end, int flags) {
  const lw_range range = {begin, end, row, slot, flags};
  if (begin < end && (survey->count < survey->capacity || lw_grow(survey)))
    survey->ranges[survey->count++] = range;
}

LW_INLINE int lw_conflict(const lw_range* a, const lw_range* b) {
  const int either = a->flags | b->flags;
  const int are_twins = a->flags >= LW_TWIN && a->flags / LW_TWIN == b->flags / LW_TWIN;
  return a->begin < b->end && b->begin < a->end && (either & LW_WRITTEN) &&
         !(either & LW_ROAMING) && !are_twins &&
         !((a->flags & b->flags & LW_RESTRICT) && a->slot != b->slot);
}

LW_COLD int lw_by_address(const void* a, const void* b) {
  const unsigned long i = ((const lw_range*)a)->begin, j = ((const lw_range*)b)->begin;
  return (i > j) - (i < j);
}

LW_COLD void lw_sort_ranges(lw_survey* survey) {
  lw_qsort(survey->ranges, (unsigned long)survey->count, sizeof(lw_range), lw_by_address);
}

// A range that is only read skips ahead to the next written one, so that rows which are all the
// same memory do not take quadratic time.
LW_COLD int lw_sweep(lw_survey* survey) {
  const lw_range* ranges = survey->ranges;
  long i, j, written = 0;
  lw_sort_ranges(survey);
  for (i = 0; i < survey->count; ++i) {
    while (written < survey->count && (written <= i || !(ranges[written].flags & LW_WRITTEN)))
      ++written;
    j = ranges[i].flags & LW_WRITTEN ? i + 1 : written;
    for (; j < survey->count && ranges[j].begin < ranges[i].end; ++j)
      if (lw_conflict(&ranges[i], &ranges[j])) return 0;
  }
  return 1;
}

LW_INLINE int lw_disjoint(lw_survey* survey) {
  long i, j;
  if (survey->overflowed) return 0;
  if (survey->count > LW_FEW_RANGES) return lw_sweep(survey);
  for (i = 1; i < survey->count; ++i)
    for (j = 0; j < i; ++j)
      if (lw_conflict(&survey->ranges[i], &survey->ranges[j])) return 0;
  return 1;
}

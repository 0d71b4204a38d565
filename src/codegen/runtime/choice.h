// A region's variants, and the choice among them.

typedef struct {
  int (*kernel)(lw_value*, int);  // Null for the loops as written.
  int threads, size_class;        // What it was tuned for; no threads if it was not.
  double work, work_per_thread;   // The least for which it pays.
  int team;                       // The most threads that it uses; 0 for all.
  double work_before_threads;
  unsigned long bytes;  // The least that a call must touch, below the size that it was tuned for.
} lw_variant;

typedef struct {
  const char *name, *descriptor;
  int (*survey)(const lw_value*, lw_survey*);
  const lw_variant* variants;
  int count, slots;
  int threads;         // The most that it may use.
  lw_tally** tallies;  // Points to null until the region is first observed.
  // For `verify`. A digit for the type of each slot that holds a result, and '-' for any other.
  const char* types;
  int scalars;
  double epsilon;       // 0 if results must have the same bits.
  const long* pitches;  // For each array: only one element in so many is its own.
} lw_region;

LW_INLINE int lw_size_class(double work) {
  int size_class = 0;
  double end = 10;
  for (; work >= end && size_class < LW_SIZE_CLASSES - 1; end *= 10) ++size_class;
  return size_class;
}

LW_INLINE int lw_is_too_small(const lw_variant* variant, const lw_survey* survey) {
  unsigned long bytes = 0;
  long i;
  if (survey->work < variant->work) return 1;
  if (variant->threads && lw_size_class(survey->work) >= variant->size_class) return 0;
  for (i = 0; i < survey->count && bytes < variant->bytes; ++i)
    bytes += survey->ranges[i].end - survey->ranges[i].begin;
  return bytes < variant->bytes;
}

LW_INLINE int lw_usable_threads(const lw_region* region) {
  const int threads = lw_free_threads();
  return threads < region->threads ? threads : region->threads;
}

LW_INLINE int lw_worthwhile_threads(int threads, double work, double work_per_thread) {
  if (work >= threads * work_per_thread) return threads;
  return work < work_per_thread ? 1 : (int)(work / work_per_thread);
}

LW_INLINE int lw_team_for(const lw_variant* variant, int threads, double work) {
  static double work_alone;  // Only a process with one thread touches it.
  if (lw_is_alone() && (work_alone += work) < variant->work_before_threads) return 1;
  if (variant->team && variant->team < threads) threads = variant->team;
  return lw_worthwhile_threads(threads, work, variant->work_per_thread);
}

// Twice the threads are as far as ten times the work. A serial script is far from any parallel
// call, and the reverse.
LW_INLINE int lw_distance(const lw_variant* variant, int threads, int size_class) {
  if (!variant->threads) return 1000;
  return __builtin_abs(variant->size_class - size_class) +
         __builtin_abs(__builtin_clz((unsigned)variant->threads) -
                       __builtin_clz((unsigned)threads)) +
         ((variant->threads == 1) != (threads == 1) ? 2 : 0);
}

LW_INLINE const lw_variant* lw_nearest(const lw_region* region, int threads, double work) {
  const lw_variant* variant = region->variants;
  int i, size_class = region->count > 1 ? lw_size_class(work) : 0;
  for (i = 1; i < region->count; ++i) {
    const lw_variant* other = &region->variants[i];
    const int gap =
        lw_distance(other, threads, size_class) - lw_distance(variant, threads, size_class);
    if (gap < 0 || (gap == 0 && other->threads == threads)) variant = other;
  }
  return variant;
}

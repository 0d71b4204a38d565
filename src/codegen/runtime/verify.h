// For `loopwright verify`. The kernel runs on a copy of the call's memory, and the loops as written
// run on the program's own. So a kernel's wrong results do not reach the program.

typedef struct {
  lw_range hull;  // Of the range, and of the pointer through which it is reached.
  lw_range range;
  unsigned long origin;
  unsigned long shift;  // From an address to its place in a copy.
} lw_part;

typedef struct {
  const lw_region* region;
  lw_value *before, *got, *want;  // The slots at first, after the kernel, and after the loops.
  lw_part* parts;
  long count;
  char* copies;  // Three of `size` bytes, in the order of the slots.
  unsigned long size;
  double work;
  int probe;  // A file that tells whether a page can be read.
  long number;
  int is_shared;  // Other threads may write between the elements that this call writes.
} lw_trial;

static long lw_open_trials, lw_begun_trials;

// The room that lw_lay_out leaves around the parts, at least.
enum { LW_MARGIN = 64 };

// Parts that overlap or share a pointer move together, and all keep their alignment.
LW_RARE void lw_lay_out(lw_trial* trial, const lw_range* ranges) {
  unsigned long end = 0, shift = 0;
  lw_part *part, *const last = trial->parts + trial->count;
  for (part = trial->parts; part < last; ++part) {
    void* origin = trial->before[ranges->slot].p;
    if (ranges->row != LW_WHOLE) __builtin_memcpy(&origin, (void**)origin + ranges->row, 8);
    part->hull = part->range = *ranges++;
    part->origin = (unsigned long)origin;
    if (part->hull.begin > part->origin) part->hull.begin = part->origin;
    if (part->hull.end < part->origin) part->hull.end = part->origin;
  }
  lw_qsort(trial->parts, (unsigned long)trial->count, sizeof *part, lw_by_address);
  for (part = trial->parts; part < last; ++part) {
    if (part->hull.begin > end) shift = (end + shift + 127) / 64 * 64 - part->hull.begin / 64 * 64;
    if (part->hull.end > end) end = part->hull.end;
    part->shift = shift;
  }
  trial->size = (end + shift + 127) / 64 * 64;
}

// A range may reach beyond its array, if a condition keeps the loops from there.
LW_RARE void lw_copy_parts(const lw_trial* trial, char* copy, int flags) {
  const lw_part* part;
  unsigned long begin, end;
  for (part = trial->parts; part < trial->parts + trial->count; ++part) {
    if ((part->range.flags & (flags | LW_CELL)) != flags) continue;
    for (begin = part->range.begin; begin < part->range.end; begin = end) {
      end = begin + LW_PAGE - begin % LW_PAGE;
      if (end > part->range.end) end = part->range.end;
      if (lw_pwrite(trial->probe, (const void*)begin, 1, 0) == 1 || LW_ERRNO != LW_EFAULT)
        __builtin_memcpy(copy + (begin + part->shift), (const void*)begin, end - begin);
    }
  }
}

LW_RARE void lw_point_into(lw_trial* trial, char* copy) {
  const lw_part* part;
  int rows;
  for (rows = 0; rows < 2; ++rows)
    for (part = trial->parts; part < trial->parts + trial->count; ++part) {
      void **slot = &trial->got[part->range.slot].p, *moved = copy + (part->origin + part->shift);
      if (part->range.flags & LW_CELL || rows != (part->range.row != LW_WHOLE)) continue;
      __builtin_memcpy(rows ? (void**)*slot + part->range.row : slot, &moved, sizeof moved);
    }
}

LW_RARE void lw_drop_trial(lw_trial* trial) {
  if (trial->copies != (char*)-1) lw_munmap(trial->copies, 3 * trial->size);
  lw_close(trial->probe);
  lw_free(trial);
  __atomic_fetch_sub(&lw_open_trials, 1, __ATOMIC_SEQ_CST);
}

// Runs the kernel on a copy. Returns null if there is no memory for that.
LW_RARE lw_trial* lw_begin_trial(const lw_region* region, const lw_variant* variant,
                                 const lw_value* arg, const lw_survey* survey) {
  const unsigned long slots = (unsigned long)region->slots * sizeof *arg;
  double room = (double)lw_setting("LOOPWRIGHT_CAPTURE_MB") * (1 << 20);
  lw_trial* trial;
  long i;
  for (i = 0; i < survey->count; ++i) room -= survey->ranges[i].end - survey->ranges[i].begin;
  if (room < 0) return 0;
  trial = (lw_trial*)lw_malloc(sizeof *trial + 3 * slots + survey->count * sizeof(lw_part));
  if (!trial) return 0;
  trial->number = __atomic_add_fetch(&lw_begun_trials, 1, __ATOMIC_SEQ_CST);
  trial->is_shared = __atomic_fetch_add(&lw_open_trials, 1, __ATOMIC_SEQ_CST) || lw_is_in_team();

  trial->region = region;
  trial->before = (lw_value*)__builtin_memcpy(trial + 1, arg, slots);
  trial->got = (lw_value*)__builtin_memcpy(trial->before + region->slots, arg, slots);
  trial->want = (lw_value*)__builtin_memcpy(trial->got + region->slots, arg, slots);
  trial->parts = (lw_part*)(trial->want + region->slots);
  trial->count = survey->count;
  trial->work = survey->work;
  trial->probe = lw_open_record(region, "probe", -1);
  lw_lay_out(trial, survey->ranges);
  trial->copies = (char*)lw_mmap(0, 3 * trial->size, LW_READ_WRITE, LW_MAP_SPARSE, -1, 0);
  if (trial->copies != (char*)-1 && trial->probe >= 0) {
    char* own = trial->copies + trial->size;
    const lw_part* part;
    lw_copy_parts(trial, own, 0);
    lw_point_into(trial, own);
    for (part = trial->parts; part < trial->parts + trial->count; ++part)
      __builtin_memcpy(trial->copies + (part->range.begin + part->shift),
                       own + (part->range.begin + part->shift),
                       part->range.end - part->range.begin);
    if (variant->kernel(trial->got, lw_team_for(variant, survey->threads, survey->work)))
      return trial;
  }
  lw_drop_trial(trial);
  return 0;
}

// Elements of one type, as they were, as the kernel left them, and as the loops did.
typedef struct {
  const char *before, *got, *want;
  long count, size, pitch;
  int type;
} lw_output;

// What the loops did to an array.
typedef struct {
  double largest, changed;
} lw_extent;

LW_INLINE double lw_real_at(const char* elements, long i, int type) {
  lw_value value;
  if (type == LW_F32) return __builtin_memcpy(&value, elements + 4 * i, 4), value.f32;
  return __builtin_memcpy(&value, elements + 8 * i, 8), value.f64;
}

// The bits are tested, since a program may be built to assume that all values are finite.
LW_INLINE long lw_magnitude(double real) {
  lw_value value;
  value.f64 = real;
  return value.i & __LONG_MAX__;
}
#define LW_INFINITE (0x7ffL << 52)

LW_INLINE int lw_differs(const char* a, const char* b, long i, long size) {
  return __builtin_memcmp(a + i * size, b + i * size, (unsigned long)size) != 0;
}

LW_RARE void lw_measure(const lw_output* output, lw_extent* extent) {
  long i;
  for (i = 0; output->type >= LW_F32 && i < output->count; i += output->pitch) {
    const double want = __builtin_fabs(lw_real_at(output->want, i, output->type));
    if (!lw_differs(output->before, output->want, i, output->size)) continue;
    ++extent->changed;
    if (lw_magnitude(want) < LW_INFINITE && want > extent->largest) extent->largest = want;
  }
}

// The first element that is off by more than a sum in another order may be, or -1. That bound is
// cut to a hundredth, as for a long sum of floats it would allow any result.
LW_RARE long lw_first_difference(const lw_trial* trial, const lw_output* output,
                                 const lw_extent* extent, int may_be_shared) {
  const double terms = trial->work / (extent->changed > 1 ? extent->changed : 1);
  const double bound = trial->region->epsilon * ((double)LW_ROUNDINGS_IN_A_STATEMENT + terms);
  const double relative = (double)lw_setting("LOOPWRIGHT_VERIFY") * (bound < 0.01 ? bound : 0.01);
  long i;
  for (i = 0; i < output->count; i += output->pitch) {
    double got, want, scale;
    if (!lw_differs(output->got, output->want, i, output->size)) continue;
    if (may_be_shared && !lw_differs(output->got, output->before, i, output->size)) continue;
    if (output->type < LW_F32) return i;
    got = lw_real_at(output->got, i, output->type);
    want = lw_real_at(output->want, i, output->type);
    if (lw_magnitude(got) > LW_INFINITE && lw_magnitude(want) > LW_INFINITE) continue;
    if (lw_magnitude(got) >= LW_INFINITE || lw_magnitude(want) >= LW_INFINITE) return i;
    scale = lw_differs(output->want, output->before, i, output->size) ? extent->largest
                                                                      : __builtin_fabs(want);
    if (!(relative > 0) || __builtin_fabs(got - want) > relative * scale) return i;
  }
  return -1;
}

// The outputs are the written scalars, and then the written parts. Any other has no elements.
LW_RARE lw_output lw_output_of(const lw_trial* trial, long number, lw_difference* place) {
  const lw_part* part =
      number < trial->region->slots ? 0 : &trial->parts[number - trial->region->slots];
  lw_output output;
  place->slot = part ? part->range.slot : number;
  place->row = part ? part->range.row : LW_WHOLE;
  output.type = trial->region->types[place->slot] - '0';
  output.size = output.type < 0         ? 1
                : output.type == LW_F32 ? 4
                : output.type == LW_F64 ? 8
                                        : 1 << output.type / 2;
  output.pitch = 1;
  if (part) {
    if (!(part->range.flags & LW_CELL))
      output.pitch = trial->region->pitches[place->slot - trial->region->scalars];
    output.before = trial->copies + (part->range.begin + part->shift);
    output.got = output.before + trial->size;
    output.want = output.got + trial->size;
    output.count = (long)(part->range.end - part->range.begin) / output.size;
    place->element = (long)(part->range.begin - part->origin) / output.size;
  } else {
    output.before = (const char*)&trial->before[number];
    output.got = (const char*)&trial->got[number];
    output.want = (const char*)&trial->want[number];
    output.count = 1;
    place->element = 0;
  }
  if (output.type < 0 ||
      (part ? !(part->range.flags & LW_WRITTEN) : number >= trial->region->scalars))
    output.count = 0;
  return output;
}

LW_INLINE int lw_writes(const lw_part* part, unsigned long offset) {
  return part->range.flags & LW_WRITTEN &&
         offset - part->shift - part->range.begin < part->range.end - part->range.begin;
}

// A byte in or near a part that the kernel changed and that no written part holds; or null.
LW_RARE const char* lw_stray_store(const lw_trial* trial, const lw_part* part) {
  const lw_part *holder, *const last = trial->parts + trial->count;
  const char* const own = trial->copies + trial->size;
  unsigned long at = part->range.begin + part->shift - LW_MARGIN;
  for (; at < part->range.end + part->shift + LW_MARGIN; ++at) {
    if (own[at] == trial->copies[at]) continue;
    holder = part;
    if (!lw_writes(holder, at))
      for (holder = trial->parts; holder < last && !lw_writes(holder, at);) ++holder;
    if (holder == last) return own + at;
    at = holder->range.end + holder->shift - 1;
  }
  return 0;
}

// Compares the results, once the call site has put its scalars into `want`. Only a region's first
// difference finds no file.
LW_RARE void lw_end_trial(lw_trial* trial, lw_tally* tally) {
  const long outputs = trial->region->slots + trial->count;
  lw_extent* extents = (lw_extent*)__builtin_alloca((trial->region->slots + 1UL) * sizeof *extents);
  lw_difference difference = {0, 0, 0, 0, 0, {0}, {0}};
  lw_output output;
  long i, at = -1;
  int file, differs;
  lw_copy_parts(trial, trial->copies + 2 * trial->size, LW_WRITTEN);
  trial->is_shared |= __atomic_load_n(&lw_begun_trials, __ATOMIC_SEQ_CST) != trial->number;
  __builtin_memset(extents, 0, trial->region->slots * sizeof *extents);
  for (i = 0; i < outputs; ++i) {
    output = lw_output_of(trial, i, &difference);
    lw_measure(&output, &extents[difference.slot]);
  }
  for (i = 0; i < outputs && at < 0; ++i) {
    output = lw_output_of(trial, i, &difference);
    at = lw_first_difference(trial, &output, &extents[difference.slot],
                             trial->is_shared && i >= trial->region->slots);
  }
  differs = at >= 0;
  difference.may_be_rounding = differs && output.type >= LW_F32 && trial->region->epsilon > 0;
  for (i = 0; i < trial->count && !differs; ++i) {
    const char* stray = lw_stray_store(trial, &trial->parts[i]);
    if (!stray || trial->parts[i].range.flags & LW_CELL) continue;
    output = lw_output_of(trial, trial->region->slots + i, &difference);
    output.want = output.before;
    at = (stray - output.got + LW_MARGIN) / output.size - LW_MARGIN / output.size;
    differs = 1;
  }
  if (tally) __atomic_fetch_add(&tally->compared, 1, __ATOMIC_RELAXED);
  if (tally) __atomic_fetch_add(&tally->differed, differs, __ATOMIC_RELAXED);
  if (differs && (file = lw_open_record(trial->region, "difference", 0)) >= 0) {
    difference.time = lw_nanoseconds();
    difference.element += at;
    __builtin_memcpy(&difference.got, output.got + at * output.size, output.size);
    __builtin_memcpy(&difference.want, output.want + at * output.size, output.size);
    lw_pwrite(file, &difference, sizeof difference, 0);
    lw_pwrite(file, trial->before, trial->region->slots * sizeof(lw_value), sizeof difference);
    lw_close(file);
  }
  lw_drop_trial(trial);
}

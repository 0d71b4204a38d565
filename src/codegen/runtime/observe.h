// Counters and captures for `profile`, `verify` and `tune`, as files in the folder that
// LOOPWRIGHT_OBSERVE names. Counters are shared mappings, so they outlive a fork or a crash.

enum { LW_PAGE = 4096 };

LW_RARE long lw_nanoseconds(void) {
  long time[2];
  lw_clock_gettime(LW_MONOTONIC, time);
  return time[0] * 1000000000 + time[1];
}

// Open MPI takes only variables of its own to other hosts, so the tool sets each under two names.
LW_RARE const char* lw_variable(const char* name) {
  const char* text = lw_getenv(name);
  char other[64];
  if (text) return text;
  lw_snprintf(other, sizeof other, "OMPI_%s", name);
  return lw_getenv(other);
}

// The positive number in an environment variable, or 0.
LW_RARE long lw_setting(const char* name) {
  const char* text = lw_variable(name);
  const long value = text ? lw_strtol(text, 0, 10) : 0;
  return value > 0 ? value : 0;
}

// A mapping is shared only within a host, so each host has counters of its own. Of a capture there
// is one in all, which the first to ask gets to write.
LW_RARE int lw_open_record(const lw_region* region, const char* kind, int size_class) {
  const char* folder = lw_variable("LOOPWRIGHT_OBSERVE");
  char path[1024], tag[256] = "";
  int i;
  if (size_class < 0)
    lw_gethostname(tag, sizeof tag - 1);
  else
    lw_snprintf(tag, sizeof tag, "%d", size_class);
  for (i = 0; tag[i]; ++i)
    if (tag[i] == '/') tag[i] = '_';
  if (!folder || lw_snprintf(path, sizeof path, "%s/%s.%s.%s", folder, region->name, tag, kind) >=
                     (int)sizeof path)
    return -1;
  return lw_openat(LW_AT_FDCWD, path, size_class < 0 ? LW_OPEN_OR_CREATE : LW_OPEN_NEW, 0600);
}

// Every process of a host writes the same descriptor and maps the same counters, so they need no
// lock.
LW_RARE lw_tally* lw_map_tallies(const lw_region* region) {
  const unsigned long size =
      LW_SIZE_CLASSES * (sizeof(lw_tally) + (unsigned long)region->slots * sizeof(lw_value));
  void* memory = 0;
  int file = lw_open_record(region, "region", -1);
  if (file < 0) return 0;
  lw_pwrite(file, region->descriptor, __builtin_strlen(region->descriptor), 0);
  lw_close(file);
  file = lw_open_record(region, "counters", -1);
  if (file < 0) return 0;
  if (lw_fallocate(file, 0, (long)size) == 0)
    memory = lw_mmap(0, size, LW_READ_WRITE, LW_MAP_SHARED, file, 0);
  lw_close(file);
  if (memory == (void*)-1) return 0;
  __atomic_store_n(region->tallies, (lw_tally*)memory, __ATOMIC_RELEASE);
  return (lw_tally*)memory;
}

// Copies from `begin` up to `end` or to the first unreadable page, and returns how far it came, or
// 0 on failure. The kernel reads the memory, so a hole gives an error and not a signal.
LW_RARE unsigned long lw_write_readable(int file, long offset, unsigned long begin,
                                        unsigned long end) {
  unsigned long size = end - begin;
  while (begin < end) {
    const unsigned long page = LW_PAGE - begin % LW_PAGE;
    long count;
    if (size > end - begin) size = end - begin;
    count = lw_pwrite(file, (const void*)begin, size, offset);
    if (count > 0) {
      begin += (unsigned long)count;
      offset += count;
    } else if (LW_ERRNO != LW_EFAULT) {
      return 0;
    } else if (size > page) {
      size = page;
    } else {
      break;
    }
  }
  return begin;
}

// Writes the readable parts of the sorted ranges, each byte once, and returns a capture's status.
LW_RARE int lw_write_pieces(int file, long offset, const lw_survey* survey, long limit,
                            long* pieces) {
  lw_piece piece = {0, 0};
  long i, holes = 0;
  for (i = 0; i < survey->count; ++i) {
    const lw_range* range = &survey->ranges[i];
    if (range->begin > piece.end) piece.end = range->begin;
    while (piece.end < range->end) {
      const unsigned long room = (unsigned long)(limit - offset);
      if (offset >= limit || holes > limit / 256) return LW_CAPTURE_TOO_LARGE;
      piece.begin = piece.end;
      piece.end =
          lw_write_readable(file, offset + (long)sizeof piece, piece.begin,
                            range->end - piece.begin < room ? range->end : piece.begin + room);
      if (piece.end < piece.begin) return LW_CAPTURE_UNFINISHED;
      if (piece.end == piece.begin) {
        piece.end += LW_PAGE - piece.end % LW_PAGE;
        ++holes;
        continue;
      }
      if (lw_pwrite(file, &piece, sizeof piece, offset) < 0) return LW_CAPTURE_UNFINISHED;
      offset += (long)(sizeof piece + piece.end - piece.begin);
      ++*pieces;
    }
  }
  return LW_CAPTURE_COMPLETE;
}

LW_RARE void lw_capture(const lw_region* region, const lw_value* arg, lw_survey* survey,
                        long limit) {
  lw_capture_header header = {LW_FORMAT_VERSION, LW_CAPTURE_UNFINISHED, 0, 0, 0, 0, 0};
  const long begin = (long)sizeof header + region->slots * (long)sizeof *arg;
  const long end = begin + survey->count * (long)sizeof(lw_range);
  const int file = lw_open_record(region, "capture", lw_size_class(survey->work));
  if (file < 0) return;
  header.slots = region->slots;
  header.ranges = survey->count;
  header.threads = lw_usable_threads(region);
  header.work = survey->work;
  lw_sort_ranges(survey);
  if (lw_pwrite(file, arg, (unsigned long)begin - sizeof header, sizeof header) >= 0 &&
      lw_pwrite(file, survey->ranges, (unsigned long)(end - begin), begin) == end - begin)
    header.status = lw_write_pieces(file, end, survey, limit, &header.pieces);
  lw_pwrite(file, &header, sizeof header, 0);
  lw_close(file);
}

// Returns the call's tally, if there is one. Notes the first call of each size class, and captures
// the first that passed the guard.
LW_RARE lw_tally* lw_observe(const lw_region* region, const lw_value* arg, lw_survey* survey,
                             int passed) {
  const int size_class = lw_size_class(survey->work);
  lw_tally *tally, *tallies = __atomic_load_n(region->tallies, __ATOMIC_ACQUIRE);
  int none = 0;
  if (!tallies && !(tallies = lw_map_tallies(region))) return 0;
  tally = &tallies[size_class];
  if (arg && !__atomic_load_n(&tally->threads, __ATOMIC_RELAXED) &&
      __atomic_compare_exchange_n(&tally->threads, &none, lw_usable_threads(region), 0,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    __builtin_memcpy((lw_value*)(tallies + LW_SIZE_CLASSES) + size_class * region->slots, arg,
                     (unsigned long)region->slots * sizeof *arg);
  if (passed && !__atomic_exchange_n(&tally->captured, 1, __ATOMIC_RELAXED)) {
    const long limit = lw_setting("LOOPWRIGHT_CAPTURE_MB");
    if (limit) lw_capture(region, arg, survey, limit << 20);
  }
  return tally;
}

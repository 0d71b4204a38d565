// What a program shares with the tool: argument slots, counters and captures.
// NOLINTBEGIN(readability-identifier-naming)

// Changes with the layout of anything below.
#define LW_FORMAT_VERSION 1

// One argument of a region. Call sites use the lw_ names, which no macro of the program can hide.
typedef union {
  long i, lw_i;
  double f64, lw_f64;
  float f32, lw_f32;
  void *p, *lw_p;
} lw_value;

// In place of a row's number, which may be negative.
#define LW_WHOLE (-(1L << 62))
// A roaming range may overlap any other. Two ranges with the same multiple of LW_TWIN in their
// flags are one array under two names, which the kernel allows for.
enum { LW_WRITTEN = 1, LW_RESTRICT = 2, LW_CELL = 4, LW_ROAMING = 8, LW_TWIN = 16 };

// Bytes [begin, end), reached from a slot's base or from one row of its table of pointers.
typedef struct {
  unsigned long begin, end;
  long row;
  int slot, flags;
} lw_range;

// How a call ran: optimised, or as written for one of the other reasons.
enum {
  LW_OPTIMISED,
  LW_SWITCHED_OFF,
  LW_NO_SCRIPT,
  LW_TOO_SMALL,
  LW_NOT_MODELLED,
  LW_OVERLAP,
  LW_NO_MEMORY,
  LW_OUTCOMES
};

// A call's size class is the whole part of the decimal logarithm of its work.
enum { LW_SIZE_CLASSES = 20 };

// A counters file holds one of these for each size class, then the slots of each one's first call.
typedef struct {
  long calls[LW_OUTCOMES];
  long nanoseconds;
  long compared, differed;  // Calls that `verify` saw to their end.
  int threads;              // That the first call could use; 0 before it.
  int captured;
} lw_tally;

enum { LW_CAPTURE_UNFINISHED, LW_CAPTURE_COMPLETE, LW_CAPTURE_TOO_LARGE };

// A capture file holds this, the slots, the ranges, and then the pieces.
typedef struct {
  long version, status;
  long slots, ranges, pieces;
  long threads;
  double work;
} lw_capture_header;

// Readable memory, in order of address. The bytes follow.
typedef struct {
  unsigned long begin, end;
} lw_piece;

// Types are numbered as in ir/type.h.
enum { LW_F32 = 8, LW_F64 };

// What a comparison allows for the rounding within one statement, and for maths functions.
enum { LW_ROUNDINGS_IN_A_STATEMENT = 64 };

// A region's first difference from the loops as written. The slots of that call follow.
typedef struct {
  long time;
  long slot, row, element;
  long may_be_rounding;
  lw_value got, want;
} lw_difference;

// NOLINTEND(readability-identifier-naming)

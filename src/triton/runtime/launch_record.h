// What a launch and its generated code share. It is C, and C++ too.
// NOLINTBEGIN

// One of a kernel's arguments.
typedef struct {
  long whole;  // An integer, or an array's address.
  double real;
  long first, end;  // The bytes of an array, from that address.
} lw_slot;

// A lock guards each stripe of memory, and has a cache line to itself.
enum { LW_STRIPE_BYTES = 4096, LW_LOCK_COUNT = 256, LW_LOCK_SPACING = 16 };

typedef struct {
  const lw_slot* slots;
  int grid[3];
  int failed_notice;  // One more than the number of the first fault's notice.
  long failed_detail;
  int* locks;
  long zero;
} lw_launch;

// Runs the programs [first, end), numbered with the grid's first axis innermost.
typedef void lw_program_runner(lw_launch*, long first, long end, char* scratch);
// NOLINTEND

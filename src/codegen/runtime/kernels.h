// What kernels use: vectors, bounds and scratch memory.

#define LW_VECTOR(name, type, lanes) \
  typedef type lw_##name##x##lanes   \
      __attribute__((vector_size(sizeof(type) * (lanes)), aligned(1), may_alias));
#define LW_VECTORS(name, type) \
  LW_VECTOR(name, type, 2)     \
  LW_VECTOR(name, type, 4)     \
  LW_VECTOR(name, type, 8)     \
  LW_VECTOR(name, type, 16)    \
  LW_VECTOR(name, type, 32)    \
  LW_VECTOR(name, type, 64)
LW_VECTORS(i8, signed char)
LW_VECTORS(u8, unsigned char)
LW_VECTORS(i16, short)
LW_VECTORS(u16, unsigned short)
LW_VECTORS(i32, int)
LW_VECTORS(u32, unsigned)
LW_VECTORS(i64, long)
LW_VECTORS(u64, unsigned long)
LW_VECTORS(f32, float)
LW_VECTORS(f64, double)

// gcc's ISO modes turn FMA off. Clang fuses within an expression, and splits 64-byte vectors unless
// it is told not to.
#ifdef __clang__
#define LW_LOOPS(options) static __attribute__((noinline, min_vector_width(512)))
#define LW_NO_FMA _Pragma("STDC FP_CONTRACT OFF")
#else
// gcc 12 breaks dependences when it distributes some loops with conditions.
#define LW_LOOPS(options) \
  static __attribute__((LW_EFFORT("no-tree-loop-distribution," options) noinline))
#define LW_NO_FMA
#endif

#ifdef _OPENMP
#define LW_FORK LW_PRAGMA(omp parallel num_threads(lw_team))
#else
#define LW_FORK
#endif

#ifdef __SSE2__
#define LW_FENCE __builtin_ia32_sfence();
#else
#define LW_FENCE
#endif

#define LW_BOUND static __inline__ __attribute__((always_inline, unused)) long
LW_BOUND lw_min(long a, long b) { return a < b ? a : b; }
LW_BOUND lw_max(long a, long b) { return a > b ? a : b; }
LW_BOUND lw_floordiv(long a, long b) { return a / b - (a % b < 0); }

// More elements than any machine has memory for.
#define LW_TOO_MANY (1L << 46)

LW_BOUND lw_product(long a, long b) {
  long product;
  return __builtin_mul_overflow(a, b, &product) ? LW_TOO_MANY : lw_min(product, LW_TOO_MANY);
}

// A call takes all its scratch memory at once: of several large blocks, malloc would hand some back
// to the system each time. This adds a part to the bytes, and returns where that starts.
LW_INLINE long lw_reserve(long* bytes, long count, long size) {
  const long start = *bytes;
  *bytes += count < 0 ? LW_TOO_MANY : lw_product(count, size) / 64 * 64 + 128;
  return start;
}

// Returns the start of a cache line, or null. `block` is for lw_free().
LW_INLINE char* lw_take(void** block, long bytes) {
  *block = bytes < LW_TOO_MANY ? lw_malloc((unsigned long)bytes + 64) : 0;
  return *block ? (char*)*block + 64 - (unsigned long)*block % 64 : 0;
}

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

// The blocks that a call has taken, each starting with a pointer to the one before.
typedef struct {
  void* last;
  int failed;
} lw_scratch;

LW_INLINE void* lw_take(lw_scratch* scratch, long count, unsigned long size) {
  void** block = count < LW_TOO_MANY ? (void**)lw_malloc((unsigned long)count * size + 128) : 0;
  scratch->failed |= !block;
  if (!block) return 0;
  *block = scratch->last;
  scratch->last = block;
  return (char*)block + 128 - (unsigned long)block % 64;
}

LW_INLINE void lw_release(lw_scratch* scratch) {
  while (scratch->last) {
    void* block = scratch->last;
    scratch->last = *(void**)block;
    lw_free(block);
  }
}

// What the vector helpers that follow may rely on.

#ifdef __clang__
#define LW_CLANG __clang_major__
#else
#define LW_CLANG 0
#endif
#define LW_SHUFFLES (LW_CLANG || __GNUC__ >= 12)

#if defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define LW_AVX512 1
#else
#define LW_AVX512 0
#endif

// The version of glibc's vector maths. It shows in which headers there are, so none is read.
#if !defined(__x86_64__) || !defined(__has_include)
#define LW_LIBMVEC 0
#elif !__has_include(<bits/libm-simd-decl-stubs.h>)
#define LW_LIBMVEC 0
#elif __has_include(<sys/rseq.h>)
#define LW_LIBMVEC 235
#else
#define LW_LIBMVEC 222
#endif

#define LW_SCALAR static __inline__ __attribute__((always_inline, unused))
#define LW_RAW(element, bytes) __typeof__(element __attribute__((vector_size(bytes))))

// Stands in for `x` in comparisons with small numbers.
LW_SCALAR int lw_nearby(long x) { return (int)lw_max(lw_min(x, 1 << 30), -(1 << 30)); }

// `a / b` on ints. RISC-V has an instruction for it.
#ifdef __riscv_vector
#define LW_QUOTIENT(a, b, through_doubles) ((a) / (b))
#else
#define LW_QUOTIENT(a, b, through_doubles) (through_doubles)
#endif

// `m ? a : b` in each lane, which C does not have.
#define LW_BLEND(type, mask, m, a, b) ((type)(((mask)(a) & (m)) | ((mask)(b) & ~(m))))

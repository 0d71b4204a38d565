// Functions on the lanes of a vector that Triton needs beside C's operators. Each paragraph is a
// pattern, which is written out for each number of lanes that a kernel calls it with.

LW_LANEWISE lw_f32xN lw_asfloat_i32xN(lw_i32xN a) { return (lw_f32xN)a; }

LW_LANEWISE lw_f64xN lw_asfloat_i64xN(lw_i64xN a) { return (lw_f64xN)a; }

LW_LANEWISE lw_i32xN lw_choose_i32xN(lw_i32xN mask, lw_i32xN a, lw_i32xN b) {
  return (a & mask) | (b & ~mask);
}

LW_LANEWISE lw_f32xN lw_choose_f32xN(lw_i32xN mask, lw_f32xN a, lw_f32xN b) {
  return (lw_f32xN)lw_choose_i32xN(mask, (lw_i32xN)a, (lw_i32xN)b);
}

LW_LANEWISE lw_f32xN lw_maxnum_f32xN(lw_f32xN a, lw_f32xN b) {
#if LW_AVX512 && LW_LANES == 16
  return __builtin_ia32_rangeps512_mask(a, b, 5, a, -1, 4);
#elif LW_AVX512 && LW_LANES == 8
  return __builtin_ia32_rangeps256_mask(a, b, 5, a, -1);
#elif LW_AVX512 && LW_LANES == 4
  return __builtin_ia32_rangeps128_mask(a, b, 5, a, -1);
#else
  return lw_choose_f32xN(a != a, b, lw_max_f32xN(a, b));
#endif
}

LW_LANEWISE lw_f32xN lw_minnum_f32xN(lw_f32xN a, lw_f32xN b) {
#if LW_AVX512 && LW_LANES == 16
  return __builtin_ia32_rangeps512_mask(a, b, 4, a, -1, 4);
#else
  return lw_choose_f32xN(a != a, b, lw_min_f32xN(a, b));
#endif
}

LW_LANEWISE lw_f32xN lw_inlinefma_f32xN(lw_f32xN a, lw_f32xN b, lw_f32xN c) {
#if LW_AVX512 && LW_LANES == 16
  return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif LW_CLANG >= 17
  return __builtin_elementwise_fma(a, b, c);
#elif defined(__FMA__) && LW_LANES == 8
  return __builtin_ia32_vfmaddps256(a, b, c);
#else
  for (int lane = 0; lane < LW_LANES; ++lane) a[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
  return a;
#endif
}

// The full products of the low halves.
LW_LANEWISE lw_u32xN lw_evenproducts_u32xN(lw_u32xN a, lw_u32xN b) {
#if LW_AVX512 && LW_LANES == 16 && !LW_CLANG
  return (lw_u32xN)__builtin_ia32_pmuludq512_mask((lw_i32xN)a, (lw_i32xN)b,
                                                  (LW_RAW(long long, 64))a, -1);
#elif defined(__AVX2__) && LW_LANES == 8
  return (lw_u32xN)__builtin_ia32_pmuludq256((lw_i32xN)a, (lw_i32xN)b);
#else
  typedef LW_RAW(unsigned long, 4 * LW_LANES) pairs;
  return (lw_u32xN)(((pairs)a & 0xffffffff) * ((pairs)b & 0xffffffff));
#endif
}

LW_LANEWISE lw_u32xN lw_mulhi_u32xN(lw_u32xN a, lw_u32xN b) {
  typedef LW_RAW(unsigned long, 4 * LW_LANES) pairs;
  const pairs even = (pairs)lw_evenproducts_u32xN(a, b);
  const pairs odd =
      (pairs)lw_evenproducts_u32xN((lw_u32xN)((pairs)a >> 32), (lw_u32xN)((pairs)b >> 32));
#if LW_AVX512 && !LW_CLANG
  const lw_u32xN lane = lw_lanes_u32xN();
  return __builtin_shuffle((lw_u32xN)even, (lw_u32xN)odd, (lane | 1) + (lane & 1) * LW_LANES);
#else
  return (lw_u32xN)(even >> 32 | (odd & 0xffffffff00000000));
#endif
}

LW_LANEWISE lw_u64xN lw_mulhi_u64xN(lw_u64xN a, lw_u64xN b) {
  for (int lane = 0; lane < LW_LANES; ++lane) a[lane] = (unsigned __int128)a[lane] * b[lane] >> 64;
  return a;
}

// e^r * 2^n, for |r| <= ln(2) / 2. `shifted` is n + 1.5 * 2^23. Lanes in which `x` is below `least`
// are 0 at once, since processors are slow to underflow.
LW_LANEWISE lw_f32xN lw_scaledexp_f32xN(lw_f32xN r, lw_f32xN shifted, lw_f32xN x, float least) {
  lw_f32xN p = r * 1.38144667e-3f + 8.36878043e-3f;
  p = ((p * r + 4.16683942e-2f) * r + 0.166665201f) * r + 0.499999934f;
  p = (p * r + 1) * r + 1;
#if LW_AVX512 && LW_LANES == 16
  const unsigned short counts = __builtin_ia32_cmpps512_mask(x, lw_splat_f32xN(least), 21, -1, 4);
  return __builtin_ia32_scalefps512_mask(p, shifted - 0x1.8p23f, (lw_f32xN){0}, counts, 4);
#else
  const lw_i32xN n = (lw_i32xN)((lw_u32xN)shifted - 0x4b400000), half = n >> 1;
  p = lw_choose_f32xN(x < least, (lw_f32xN){0}, p * (lw_f32xN)((lw_u32xN)(half + 127) << 23));
  return p * (lw_f32xN)((lw_u32xN)(n - half + 127) << 23);
#endif
}

LW_LANEWISE lw_f32xN lw_inlineexp_f32xN(lw_f32xN x) {
  const lw_f32xN low = lw_max_f32xN(x, lw_splat_f32xN(-105)),
                 near = lw_min_f32xN(low, lw_splat_f32xN(89));
  const lw_f32xN shifted = near * 1.44269504f + 0x1.8p23f, n = shifted - 0x1.8p23f;
  return lw_scaledexp_f32xN(near - n * 0x1.62e4p-1f - n * 1.42860682e-6f, shifted, x, -104);
}

LW_LANEWISE lw_f32xN lw_inlineexp2_f32xN(lw_f32xN x) {
  const lw_f32xN low = lw_max_f32xN(x, lw_splat_f32xN(-151)),
                 near = lw_min_f32xN(low, lw_splat_f32xN(129));
  const lw_f32xN shifted = near + 0x1.8p23f;
  return lw_scaledexp_f32xN((near - (shifted - 0x1.8p23f)) * 0.693147181f, shifted, x, -150);
}

// The value of a narrow float's bits. Magnitudes from `special` on are infinite or NaN.
LW_LANEWISE lw_f32xN lw_widened_i32xN(lw_i32xN bits, int width, int fraction, int special) {
  const int bias = (1 << (width - fraction - 2)) - 1;
  const lw_i32xN magnitude = bits & ((1 << (width - 1)) - 1), moved = magnitude << (23 - fraction);
  const lw_f32xN finite = (lw_f32xN)moved * (lw_f32xN)lw_splat_i32xN((254 - bias) << 23);
  return (lw_f32xN)(lw_choose_i32xN(magnitude >= special, moved | 0x7f800000, (lw_i32xN)finite) |
                    (lw_i32xN)((lw_u32xN)(bits ^ magnitude) << (32 - width)));
}

// The bits of the nearest narrow float, with a magnitude of at most `largest`.
LW_LANEWISE lw_i32xN lw_narrowed_f32xN(lw_f32xN x, int width, int fraction, int largest) {
  const int bias = (1 << (width - fraction - 2)) - 1, dropped = 23 - fraction;
  const lw_i32xN a = (lw_i32xN)x & 0x7fffffff, unit = lw_splat_i32xN((151 - bias - fraction) << 23);
  const lw_i32xN tiny = (lw_i32xN)((lw_f32xN)a + (lw_f32xN)unit) - unit;
  const lw_i32xN normal =
      (a - ((127 - bias) << 23) + (1 << (dropped - 1)) - 1 + (a >> dropped & 1)) >> dropped;
  lw_i32xN bits = lw_choose_i32xN(a < (128 - bias) << 23, tiny, normal);
  bits = lw_choose_i32xN(bits > largest, lw_splat_i32xN(largest), bits);
  bits = lw_choose_i32xN(x != x, lw_splat_i32xN((1 << (width - 1)) - 1), bits);
  return bits | (lw_i32xN)((lw_u32xN)x >> 31 << (width - 1));
}

LW_LANEWISE lw_f32xN lw_fromf16_u16xN(lw_u16xN a) {
#if LW_AVX512 && LW_LANES == 16
  return __builtin_ia32_vcvtph2ps512_mask((lw_i16xN)a, (lw_f32xN){0}, -1, 4);
#elif defined(__F16C__) && LW_LANES == 8
  return __builtin_ia32_vcvtph2ps256((lw_i16xN)a);
#else
  return lw_widened_i32xN(lw_to_i32_u16xN(a), 16, 10, 0x7c00);
#endif
}

LW_LANEWISE lw_u16xN lw_intof16_f32xN(lw_f32xN a) {
#if LW_AVX512 && LW_LANES == 16
  return (lw_u16xN)__builtin_ia32_vcvtps2ph512_mask(a, 0, (lw_i16xN){0}, -1);
#elif defined(__F16C__) && LW_LANES == 8
  return (lw_u16xN)__builtin_ia32_vcvtps2ph256(a, 0);
#else
  const lw_i32xN bits = lw_narrowed_f32xN(a, 16, 10, 0x7c00);
  return lw_to_u16_i32xN(bits);
#endif
}

LW_LANEWISE lw_f32xN lw_frombf16_u16xN(lw_u16xN a) { return (lw_f32xN)(lw_to_u32_u16xN(a) << 16); }

LW_LANEWISE lw_u16xN lw_intobf16_f32xN(lw_f32xN a) {
  const lw_u32xN nearest = ((lw_u32xN)a + 0x7fff + ((lw_u32xN)a >> 16 & 1)) >> 16;
  const lw_i32xN bits = lw_choose_i32xN(a != a, lw_splat_i32xN(0x7fff), (lw_i32xN)nearest);
  return lw_to_u16_i32xN(bits);
}

LW_LANEWISE lw_f32xN lw_fromf8E5M2_u8xN(lw_u8xN a) {
  return lw_widened_i32xN(lw_to_i32_u8xN(a), 8, 2, 0x7c);
}

LW_LANEWISE lw_f32xN lw_fromf8E4M3FN_u8xN(lw_u8xN a) {
  return lw_widened_i32xN(lw_to_i32_u8xN(a), 8, 3, 0x7f);
}

// As on a GPU, the 8-bit floats stop at their largest finite number.
LW_LANEWISE lw_u8xN lw_intof8E5M2_f32xN(lw_f32xN a) {
  const lw_i32xN bits = lw_narrowed_f32xN(a, 8, 2, 0x7b);
  return lw_to_u8_i32xN(bits);
}

LW_LANEWISE lw_u8xN lw_intof8E4M3FN_f32xN(lw_f32xN a) {
  const lw_i32xN bits = lw_narrowed_f32xN(a, 8, 3, 0x7e);
  return lw_to_u8_i32xN(bits);
}

// The bits of a value that is a narrow float already. Rounding it again would make a float8e5's
// infinity finite, and lose a NaN's bits.
LW_LANEWISE lw_u8xN lw_exactf8E5M2_f32xN(lw_f32xN a) {
  const lw_u16xN half = lw_intof16_f32xN(a);
  const lw_i32xN bits = lw_to_i32_u16xN(half) >> 8;
  return lw_to_u8_i32xN(bits);
}

LW_LANEWISE lw_u8xN lw_exactf8E4M3FN_f32xN(lw_f32xN a) { return lw_intof8E4M3FN_f32xN(a); }

LW_LANEWISE lw_u16xN lw_exactf16_f32xN(lw_f32xN a) { return lw_intof16_f32xN(a); }

LW_LANEWISE lw_u16xN lw_exactbf16_f32xN(lw_f32xN a) {
  const lw_i32xN bits = (lw_i32xN)((lw_u32xN)a >> 16);
  return lw_to_u16_i32xN(bits);
}

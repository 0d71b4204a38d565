#include "codegen/instructions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "ir/math.h"

namespace lw {
namespace {

const std::string kAvx512 = "LW_AVX512", kGcc = " && !LW_CLANG", kClang = " && LW_CLANG";

bool isRegister(Shape shape) { return shape.bytes() >= 16 && shape.bytes() <= 64; }
int bitsOf(Shape shape) { return 8 * shape.bytes(); }
int rankOf(Type type) { return std::countr_zero(static_cast<unsigned>(bytesOf(type))); }
char letterOf(Type type) { return "bwdq"[rankOf(type)]; }
std::string_view packed(Type type) { return bytesOf(type) == 4 ? "ps" : "pd"; }
Shape asFloats(Shape shape) {
  return {bytesOf(shape.type) == 4 ? Type::F32 : Type::F64, shape.lanes};
}

/// The instruction set that has registers of that size: `oldest` for those of 16 bytes.
std::string setFor(Shape shape, std::string_view oldest) {
  if (shape.bytes() == 64) return kAvx512;
  if (shape.bytes() == 16) return fmt::format("defined(__{}__)", oldest);
  return isFloat(shape.type) ? "defined(__AVX__)" : "defined(__AVX2__)";
}

/// The elements and the vectors that builtins take, which are never smaller than 16 bytes.
std::string_view elementOf(Type type) {
  constexpr std::string_view kIntegers[] = {"char", "short", "int", "long long"};
  return isFloat(type) ? cName(type) : kIntegers[rankOf(type)];
}

std::string rawType(Shape shape) {
  return fmt::format("LW_RAW({}, {})", elementOf(shape.type), std::max(shape.bytes(), 16));
}

std::string zeros(Shape shape) {
  const Shape whole{shape.type, std::max(shape.lanes, 16 / bytesOf(shape.type))};
  return fmt::format("({})({}){{0}}", rawType(shape), whole.name());
}

std::string raw(Shape shape, std::string_view value) {
  if (shape.bytes() >= 16) return fmt::format("({})({})", rawType(shape), value);
  const Shape padded{integerType(shape.bytes(), true), 16 / shape.bytes()};
  return fmt::format("({})({}){{({})({})}}", rawType(shape), padded.name(), cName(padded.type),
                     value);
}

/// A builtin's result as a value of that shape.
std::string cooked(Shape shape, const std::string& builtin) {
  if (shape.bytes() >= 16) return fmt::format("({})__builtin_ia32_{}", shape.name(), builtin);
  const Shape padded{integerType(shape.bytes(), true), 16 / shape.bytes()};
  return fmt::format("({})(({})__builtin_ia32_{})[0]", shape.name(), padded.name(), builtin);
}

/// The value, of which the compiler then knows nothing. `place` is a constraint of `asm`.
std::string hiddenIn(char place, std::string_view type, std::string_view value) {
  return fmt::format(R"(__extension__({{ {} lw_o = {}; __asm__("" : "+{}"(lw_o)); lw_o; }}))", type,
                     value, place);
}

/// A mask with a bit for each lane, as AVX-512 has them.
std::string maskBits(Shape shape, std::string_view mask) {
  return fmt::format("__builtin_ia32_cvt{}2mask{}({})", letterOf(shape.type), bitsOf(shape),
                     raw(shape.mask(), mask));
}

/// AVX-512's masked moves, whose pointers the two compilers declare differently.
template <class Body>
Ways maskedMoves(Shape shape, const Body& body) {
  const std::string name = fmt::format("dqu{}i{}_mask", "qhsd"[rankOf(shape.type)], bitsOf(shape));
  const std::string element(elementOf(shape.mask().type));
  if (shape.bytes() == 64 && bytesOf(shape.type) >= 4) return {{kAvx512, body(name, element)}};
  return {{kAvx512 + kClang, body(name, rawType(shape.mask()))}, {kAvx512, body(name, element)}};
}

bool hasAvxMoves(Shape shape) { return shape.bytes() <= 32 && bytesOf(shape.type) >= 4; }
std::string_view avxSuffix(Shape shape) { return shape.bytes() == 32 ? "256" : ""; }

Ways waysToResize(Shape from, Shape to) {
  const bool widens = to.bytes() > from.bytes();
  const Shape wide = widens ? to : from;
  const std::string name = fmt::format("pmov{}{}{}{}",
                                       !widens                 ? ""
                                       : isUnsigned(from.type) ? "zx"
                                                               : "sx",
                                       letterOf(from.type), letterOf(to.type), bitsOf(wide));
  const bool hasPlainForm = widens && wide.bytes() < 64;
  const std::string resized = cooked(
      to, hasPlainForm ? fmt::format("{}({})", name, raw(from, "a"))
                       : fmt::format("{}_mask({}, {}, -1)", name, raw(from, "a"), zeros(to)));
  // gcc 12 crashes if it joins a short load, its widening and a selection in one instruction.
  const bool seals = widens && from.bytes() < 16;
  Ways ways = {
      {kAvx512 + kGcc, seals ? fmt::format("{}({})", to.helper("sealed"), resized) : resized}};
  if (hasPlainForm) ways.push_back({setFor(wide, "SSE4_1") + kGcc, resized});
  if (!widens && wide.bytes() == 32 && bytesOf(from.type) == 4 && bytesOf(to.type) == 1)
    ways.push_back(
        {"defined(__AVX2__)" + kGcc,
         fmt::format("({})((lw_i64x4)__builtin_ia32_permvarsi256((LW_RAW(int, 32))"
                     "__builtin_ia32_pshufb256((LW_RAW(char, 32))(a), (LW_RAW(char, 32))"
                     "lw_splat_i32x8(0x0c080400)), (LW_RAW(int, 32))(lw_i32x8){{0, 4}}))[0]",
                     to.name())});
  return ways;
}

/// Each byte is cut out of the aligned word around it, which cannot reach into another page.
Ways waysToGatherBytes(Shape shape, Type offset, const std::string& mask) {
  if (shape.lanes <= 4) return {};  // So few are sooner loaded one by one.
  const Shape words{Type::I32, shape.lanes}, offsets{offset, shape.lanes};
  const Ways ways = waysToGather(words, offset, "");
  if (ways.empty()) return {};
  const std::string body = fmt::format(
      "__extension__({{ const unsigned long lw_p = (unsigned long)(p); "
      "const {0} lw_in = ((i) & 3) + (int)(lw_p & 3), lw_word = ((i) >> 2) + (lw_in >> 2); "
      "const {1} lw_busy = {2}({3}), lw_place = {4}(lw_in), lw_words = "
      "{5}((const int *)(lw_p & ~3UL), lw_word, lw_busy) >> (lw_place & 3) * 8; {6}(lw_words); }})",
      offsets.name(), words.name(), shape.mask().helper("to_i32"), mask, offsets.helper("to_i32"),
      words.helper(fmt::format("gather_{}_if", toString(offset))),
      words.helper(fmt::format("to_{}", toString(shape.type))));
  return {{ways.back().condition, body}};
}

Ways waysToRound(Shape shape, const std::string& function) {
  struct Spelling {
    std::string_view neon;
    int mode;  ///< Of x86's rounding instructions.
  };
  static const std::map<std::string, Spelling> kSpellings = {
      {"sqrt", {"fsqrt", 0}},    {"floor", {"frintm", 9}}, {"ceil", {"frintp", 10}},
      {"trunc", {"frintz", 11}}, {"rint", {"frintx", 4}},  {"nearbyint", {"frinti", 12}}};
  const auto [neon, mode] = kSpellings.at(function);
  const std::string a = raw(shape, "a");
  const std::string_view kind = packed(shape.type);
  Ways ways = {{"LW_CLANG >= 18", fmt::format("__builtin_elementwise_{}(a)", function)}};
  if (!isRegister(shape)) return ways;
  const bool isWidest = shape.bytes() == 64;
  if (function == "sqrt")
    ways.push_back(
        {setFor(shape, "SSE2") + kGcc,
         cooked(shape, isWidest ? fmt::format("sqrt{0}512_mask({1}, {1}, -1, 4)", kind, a)
                                : fmt::format("sqrt{}{}({})", kind, avxSuffix(shape), a))});
  else
    ways.push_back(
        {setFor(shape, "SSE4_1"),
         cooked(shape, isWidest
                           ? fmt::format("rndscale{0}_mask({1}, {2}, {1}, -1, 4)", kind, a, mode)
                           : fmt::format("round{}{}({}, {})", kind, avxSuffix(shape), a, mode))});
  if (shape.bytes() == 16)
    ways.push_back(
        {"defined(__aarch64__)",
         fmt::format(
             R"(__extension__({{ {0} lw_r; __asm__("{1} %0.{2}, %1.{2}" : "=w"(lw_r) : "w"(a)); lw_r; }}))",
             shape.name(), neon, shape.lanes == 4 ? "4s" : "2d")});
  return ways;
}

/// glibc's libmvec, which -lm brings in. A shared object may be linked without -lm and borrow the
/// program's, so there the reference is weak, and the library is asked for by a symbol that nothing
/// calls and the loader therefore never looks up.
Ways waysThroughLibrary(Shape shape, const std::string& function, const MathFunction& math,
                        const std::string& otherwise) {
  if (!isRegister(shape)) return {};
  const std::string name = shape.helper("glibc_" + function), type = shape.name();
  const std::string call = name + (math.arity == 1 ? "(a)" : "(a, b)");
  const std::string declaration = fmt::format(
      R"(extern {} {}({}) __asm__("_ZGV{}N{}{}_{}{}") __attribute__((const, nothrow)))", type, name,
      math.arity == 1 ? type : type + ", " + type, "bde"[shape.bytes() / 32], shape.lanes,
      std::string(math.arity, 'v'), function, shape.type == Type::F32 ? "f" : "");
  const std::string condition =
      fmt::format("LW_LIBMVEC >= {} && {}", math.vectorForm == VectorForm::Glibc222 ? 222 : 235,
                  setFor(shape.mask(), "SSE2"));
  return {{condition + " && defined(__PIC__) && !defined(__PIE__)",
           fmt::format("{} ? {} : {}", name, call, otherwise),
           declaration + " __attribute__((weak));\n__asm__(\".globl _ZGVbN2vvv_sincos\");\n"},
          {condition, call, declaration + ";\n"}};
}

}  // namespace

Ways waysToTestAny(Shape mask) {
  if (mask.bytes() < 16)
    return {{"1", fmt::format("({})(m) != 0", cName(integerType(mask.bytes(), true)))}};
  if (!isRegister(mask)) return {};
  Ways ways = {{kAvx512, maskBits(mask, "m") + " != 0"}};
  if (mask.bytes() < 64)
    ways.push_back(
        {setFor(mask, "SSE2"), fmt::format("__builtin_ia32_pmovmskb{}({}) != 0", bitsOf(mask),
                                           raw({Type::I8, mask.bytes()}, "m"))});
  return ways;
}

// gcc 12 crashes if a comparison reaches a selection by two paths, where no instruction blends
// integers in that shape. It also combines comparisons wrongly in part of an SVE register.
Ways waysToHide(Shape mask) {
  const std::string lacksBlend = mask.bytes() == 32 ? "defined(__AVX__) && !defined(__AVX2__)"
                                                    : "defined(__x86_64__) && !defined(__SSE4_2__)";
  const bool fitsSse = mask.bytes() >= 8;
  const std::string held =
      fitsSse ? mask.name() : std::string(cName(integerType(mask.bytes(), true)));
  const std::string hidden = hiddenIn(fitsSse ? 'x' : 'r', held, fmt::format("({})(m)", held));
  Ways ways = {{lacksBlend + kGcc, fmt::format("({}){}", mask.name(), hidden)}};
  if (mask.bytes() != 8 && mask.bytes() != 16)  // Those are NEON's.
    ways.push_back({fmt::format("defined(__ARM_FEATURE_SVE_BITS) && __ARM_FEATURE_SVE_BITS > {}{}",
                                8 * mask.bytes(), kGcc),
                    hiddenIn('m', mask.name(), "m")});
  return ways;
}

// gcc 12 may use an element before it is computed, in half of a vector that it has seen being put
// together from integers of the other sign.
Ways waysToSeal(Shape shape) {
  Ways ways = {{"!LW_CLANG", hiddenIn('m', shape.name(), "a")}};
  if (shape.bytes() >= 8 && shape.bytes() <= 64) {
    const std::string set = isRegister(shape) ? setFor(shape, "SSE2") : "defined(__x86_64__)";
    ways.insert(ways.begin(), {set + kGcc, hiddenIn('v', shape.name(), "a")});
  }
  return ways;
}

Ways waysToMerge(Shape shape) {
  if (shape.bytes() != 64 || !isFloat(shape.type)) return {};
  return {{kAvx512 + kGcc,
           cooked(shape, fmt::format("blendm{}_512_mask({}, {}, {})", packed(shape.type),
                                     raw(shape, "b"), raw(shape, "a"), maskBits(shape, "m")))}};
}

Ways waysToLoadIf(Shape shape) {
  if (!isRegister(shape)) return {};
  Ways ways = maskedMoves(shape, [&](const std::string& name, const std::string& pointee) {
    return cooked(shape, fmt::format("load{}((const {} *)(p), {}, {})", name, pointee,
                                     zeros(shape.mask()), maskBits(shape, "m")));
  });
  if (hasAvxMoves(shape))
    ways.push_back({"defined(__AVX__)",
                    cooked(shape, fmt::format("maskload{}{}((const {} *)(p), {})",
                                              packed(shape.type), avxSuffix(shape),
                                              rawType(asFloats(shape)), raw(shape.mask(), "m")))});
  return ways;
}

Ways waysToStoreIf(Shape shape) {
  if (!isRegister(shape)) return {};
  Ways ways = maskedMoves(shape, [&](const std::string& name, const std::string& pointee) {
    return fmt::format("__builtin_ia32_store{}(({} *)(p), {}, {})", name, pointee,
                       raw(shape.mask(), "a"), maskBits(shape, "m"));
  });
  if (hasAvxMoves(shape))
    ways.push_back({"defined(__AVX__)",
                    fmt::format("__builtin_ia32_maskstore{}{}(({} *)(p), {}, {})",
                                packed(shape.type), avxSuffix(shape), rawType(asFloats(shape)),
                                raw(shape.mask(), "m"), raw(asFloats(shape), "a"))});
  return ways;
}

/// The instructions need alignment. What malloc gives is enough only for pieces of 16 bytes.
Ways waysToBypassCaches(Shape shape) {
  if (!isRegister(shape)) return {};
  const Shape words{Type::I64, shape.bytes() / 8}, pair{Type::I64, 2};
  const auto body = [&](bool isClang) {
    const auto store = [&](Shape part, int number, const std::string& value) {
      const std::string to = fmt::format("({} *)(p) + {}", rawType(part), number);
      if (isClang) return fmt::format("__builtin_nontemporal_store({}, {});", raw(part, value), to);
      return fmt::format("__builtin_ia32_movntdq{}({}, {});",
                         part.lanes == 2 ? "" : fmt::to_string(bitsOf(part)), to, raw(part, value));
    };
    std::string pieces;
    for (int lane = 0; lane < words.lanes; lane += 2)
      pieces +=
          store(pair, lane / 2, fmt::format("(lw_i64x2){{lw_w[{}], lw_w[{}]}}", lane, lane + 1));
    return fmt::format(
        "__extension__({{ const {0} lw_w = ({0})(a); if ((unsigned long)(p) % {1} == 0) {2} "
        "else if ((unsigned long)(p) % 16 == 0) {{ {3} }} else *({0} *)(p) = lw_w; }})",
        words.name(), shape.bytes(), store(words, 0, "lw_w"), pieces);
  };
  const std::string set = setFor(asFloats(words), "SSE2");
  return {{set + kClang, body(true)}, {set, body(false)}};
}

Ways waysToGather(Shape shape, Type offset, const std::string& mask) {
  if (bytesOf(shape.type) == 1) return waysToGatherBytes(shape, offset, mask);
  const Shape offsets{offset, shape.lanes}, floats = asFloats(shape);
  const int widest = std::max(shape.bytes(), offsets.bytes()), bytes = bytesOf(shape.type);
  if (bytes < 4 || (widest != 32 && widest != 64)) return {};
  const bool isLong = offset == Type::I64;
  const auto gather = [&](const std::string& name, const std::string& lanes) {
    return cooked(shape,
                  fmt::format("gather{}({}, (const {} *)(p), {}, {}, {})", name, zeros(floats),
                              cName(floats.type), raw(offsets, "i"), lanes, bytes));
  };
  const auto nameWith = [&](int lanes) {
    return fmt::format("{}iv{}{}f", isLong ? 'd' : 's', lanes, bytes == 4 ? 's' : 'd');
  };
  if (widest == 64) return {{kAvx512, gather(nameWith(64 / bytes), maskBits(shape, mask))}};
  const std::string avx2 = "defined(__AVX2__)", lanes = raw(floats, mask);
  return {{avx2 + kClang,
           gather(fmt::format("{}_{}256", isLong ? 'q' : 'd', packed(shape.type)), lanes)},
          {avx2, gather(nameWith(shape.lanes) + (shape.bytes() == 16 ? "256" : ""), lanes)}};
}

// gcc 12 converts in halves, or lane by lane, where the size changes.
Ways waysToConvert(Shape from, Type type) {
  const Shape to{type, from.lanes}, wide = to.bytes() > from.bytes() ? to : from;
  if (to.bytes() == from.bytes() || !isRegister(wide)) return {};
  if (!isFloat(from.type) && !isFloat(type)) return waysToResize(from, to);
  static const std::map<std::pair<Type, Type>, std::string_view> kNames = {
      {{Type::F32, Type::F64}, "cvtps2pd"},
      {{Type::F64, Type::F32}, "cvtpd2ps"},
      {{Type::I32, Type::F64}, "cvtdq2pd"},
      {{Type::F64, Type::I32}, "cvttpd2dq"}};
  const auto name = kNames.find({from.type, type});
  if (name == kNames.end()) return {};
  const std::string a = raw(from, "a");
  return {{setFor(wide, "SSE2") + kGcc,
           cooked(to, wide.bytes() < 64
                          ? fmt::format("{}{}({})", name->second, avxSuffix(wide), a)
                          : fmt::format("{}512_mask({}, {}, -1{})", name->second, a, zeros(to),
                                        from.type == Type::I32 ? "" : ", 4"))}};
}

// x86 returns the second operand on a tie or a NaN. Clang finds these instructions by itself.
Ways waysToChoose(Shape shape, std::string_view which) {
  if (!isRegister(shape)) return {};
  const std::string operands = raw(shape, "b") + ", " + raw(shape, "a");
  const bool isWidest = shape.bytes() == 64;
  if (isFloat(shape.type))
    return {{setFor(shape, "SSE2") + kGcc,
             cooked(shape, isWidest ? fmt::format("{}{}512_mask({}, {}, -1, 4)", which,
                                                  packed(shape.type), operands, zeros(shape))
                                    : fmt::format("{}{}{}({})", which, packed(shape.type),
                                                  avxSuffix(shape), operands))}};
  const std::string name = fmt::format("p{}{}{}{}", which, isUnsigned(shape.type) ? 'u' : 's',
                                       letterOf(shape.type), bitsOf(shape));
  if (isWidest || bytesOf(shape.type) == 8)
    return {{kAvx512 + kGcc,
             cooked(shape, fmt::format("{}_mask({}, {}, -1)", name, operands, zeros(shape)))}};
  return {{setFor(shape, "SSE4_1") + kGcc, cooked(shape, fmt::format("{}({})", name, operands))}};
}

Ways waysToCall(Shape shape, const std::string& function, const std::string& otherwise) {
  const MathFunction math = *findMathFunction(function);
  return math.vectorForm == VectorForm::Exact
             ? waysToRound(shape, function)
             : waysThroughLibrary(shape, function, math, otherwise);
}

}  // namespace lw

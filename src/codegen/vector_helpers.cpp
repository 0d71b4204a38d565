#include "codegen/vector_helpers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <optional>

#include "codegen/dispatch.h"
#include "codegen/instructions.h"
#include "ir/math.h"

namespace lw {
namespace {

constexpr std::string_view kCommon =
#include "embedded/vectors.inc"
    ;

struct Helper {
  std::string parameters;
  Ways ways;
  std::string portable;
};

std::optional<Type> typeNamed(std::string_view name) {
  for (int type = 0; type <= static_cast<int>(Type::F64); ++type)
    if (toString(static_cast<Type>(type)) == name) return static_cast<Type>(type);
  return std::nullopt;
}

std::string listOf(int count, const std::function<std::string(int)>& item,
                   std::string_view separator = ", ") {
  std::vector<std::string> items(count);
  for (int i = 0; i < count; ++i) items[i] = item(i);
  return fmt::to_string(fmt::join(items, separator));
}

std::string vectorOf(Shape shape, const std::function<std::string(int)>& lane) {
  return fmt::format("({}){{{}}}", shape.name(), listOf(shape.lanes, lane));
}

std::string shuffleOf(const std::string& a, const std::string& b, int lanes,
                      const std::function<int(int)>& source) {
  return fmt::format("__builtin_shufflevector({}, {}, {})", a, b,
                     listOf(lanes, [&](int lane) { return fmt::to_string(source(lane)); }));
}

/// Lanes past those of `a` come from `b`.
Helper shuffle(Shape from, int lanes, const std::function<int(int)>& source) {
  const bool joins = source(lanes - 1) >= from.lanes;
  return {joins ? "a, b" : "a",
          {{"LW_SHUFFLES", shuffleOf("a", joins ? "b" : "a", lanes, source)}},
          vectorOf({from.type, lanes}, [&](int lane) {
            return fmt::format("({})[{}]", source(lane) < from.lanes ? 'a' : 'b',
                               source(lane) % from.lanes);
          })};
}

/// Runs `all` if the mask `m` is full, and otherwise `one` for each `lw_l` that it holds.
std::string forLanesInMask(Shape shape, const std::string& all, const std::string& one) {
  return fmt::format(
      "const {} lw_m = m; if (!{}(~lw_m)) {}; else for (int lw_l = 0; lw_l < {}; ++lw_l) "
      "if (lw_m[lw_l]) {};",
      shape.mask().name(), shape.mask().helper("any"), all, shape.lanes, one);
}

std::string loadInMask(Shape shape, const std::string& all, const std::string& offset) {
  return fmt::format("__extension__({{ {} lw_r = {{0}}; {} lw_r; }})", shape.name(),
                     forLanesInMask(shape, "lw_r = " + all, "lw_r[lw_l] = (p)[" + offset + "]"));
}

/// Whole vectors are loaded and shuffled. None reaches past the last lane's element.
Helper everyNth(Shape shape, int stride, bool isMasked) {
  const int lanes = shape.lanes, last = (lanes - 1) * stride;
  std::string result;
  for (int piece = 0; piece <= last / lanes; ++piece) {
    const int start = std::min(piece * lanes, last + 1 - lanes);
    const auto laneAt = [&](int place) {
      return (start + place) % stride == 0 ? (start + place) / stride : lanes;
    };
    const std::string loaded = isMasked
                                   ? fmt::format("{}((p) + {}, {})", shape.helper("load_if"), start,
                                                 shuffleOf("m", "(m) ^ (m)", lanes, laneAt))
                                   : fmt::format("*(const {} *)((p) + {})", shape.name(), start);
    result = piece == 0 ? loaded : shuffleOf(result, loaded, lanes, [&](int lane) {
      if (lane * stride / lanes == piece) return lanes + lane * stride - start;
      return piece == 1 ? lane * stride % lanes : lane;
    });
  }
  const std::string all =
      vectorOf(shape, [&](int lane) { return fmt::format("(p)[{}]", lane * stride); });
  return {isMasked ? "p, m" : "p",
          {{"LW_SHUFFLES", result}},
          isMasked ? loadInMask(shape, all, fmt::format("lw_l * {}", stride)) : all};
}

/// One vector of the run that takes a lane from each of `count` vectors in turn.
Helper weave(Shape shape, int piece, int count) {
  const int lanes = shape.lanes;
  const auto nameOf = [](int index) { return std::string(1, static_cast<char>('a' + index)); };
  const auto vectorAt = [&](int lane) { return (piece * lanes + lane) % count; };
  const auto laneAt = [&](int lane) { return (piece * lanes + lane) / count; };
  std::string result = "a";
  for (int next = 1; next < count; ++next)
    result = shuffleOf(result, nameOf(next), lanes, [&](int lane) {
      if (vectorAt(lane) == next) return lanes + laneAt(lane);
      return next == 1 ? laneAt(lane) : lane;
    });
  return {listOf(count, nameOf), {{"LW_SHUFFLES", result}}, vectorOf(shape, [&](int lane) {
            return fmt::format("({})[{}]", nameOf(vectorAt(lane)), laneAt(lane));
          })};
}

/// The instruction serves only under a mask. It is seldom faster than single loads, and on Intel's
/// cores with the microcode against Downfall it is several times slower.
Helper gather(Shape shape, Type offset, bool isMasked) {
  const std::string all =
      vectorOf(shape, [](int lane) { return fmt::format("(p)[(i)[{}]]", lane); });
  if (isMasked)
    return {"p, i, m", waysToGather(shape, offset, "m"), loadInMask(shape, all, "(i)[lw_l]")};
  return {"p, i", {}, all};
}

/// gcc 12 knows how to double or halve the width of integers, but not how to do so twice.
Helper conversion(Shape from, Type to) {
  std::string value = "a";
  const auto step = [&](Type type) {
    value = fmt::format("__builtin_convertvector({}, {})", value, Shape{type, from.lanes}.name());
  };
  if (!isFloat(from.type) && !isFloat(to)) {
    for (int bytes = bytesOf(from.type) * 2; bytes < bytesOf(to); bytes *= 2)
      step(integerType(bytes, !isUnsigned(from.type)));
    for (int bytes = bytesOf(from.type) / 2; bytes > bytesOf(to); bytes /= 2)
      step(integerType(bytes, false));
  }
  step(to);
  return {"a", waysToConvert(from, to), value};
}

std::string_view takesSecond(std::string_view which) {
  return which == "min" ? "(b) < (a)" : "(a) < (b)";
}

Helper mathCall(Shape shape, const std::string& function, int arity) {
  const std::string byLanes = vectorOf(shape, [&](int lane) {
    return fmt::format("__builtin_{}{}((a)[{}]{})", function, shape.type == Type::F32 ? "f" : "",
                       lane, arity == 1 ? "" : fmt::format(", (b)[{}]", lane));
  });
  return {arity == 1 ? "a" : "a, b", waysToCall(shape, function, byLanes), byLanes};
}

/// The number in a name like `slide3`, if the name is the stem and a number and nothing else.
std::optional<int> numberAfter(std::string_view stem, std::string_view name) {
  if (!name.starts_with(stem)) return std::nullopt;
  int number = 0;
  const char* end = std::to_address(name.end());
  const auto [stop, error] =
      std::from_chars(std::to_address(name.begin()) + stem.size(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// Blocks of `size` lanes from two vectors in turn: the even blocks of each, or the odd ones.
Helper alternateBlocks(Shape shape, int size, bool takesOdd) {
  return shuffle(shape, shape.lanes, [&](int lane) {
    return (takesOdd ? size : 0) + ((lane & size) != 0 ? shape.lanes + lane - size : lane);
  });
}

std::optional<Helper> helperFor(std::string operation, Shape shape) {
  const int lanes = shape.lanes;
  const std::string type = shape.name(), whole = fmt::format("*({} *)(p)", type);
  const bool isMasked = operation.ends_with("_if");
  if (isMasked) operation.resize(operation.size() - 3);
  const std::optional<Type> other = typeNamed(operation.substr(operation.find('_') + 1));

  if (operation == "splat")
    return Helper{"x",
                  {},
                  fmt::format("__extension__({{ const {} lw_x = x; {}; }})", cName(shape.type),
                              vectorOf(shape, [](int) { return "lw_x"; }))};
  if (operation == "lanes")
    return Helper{"", {}, vectorOf(shape, [](int lane) { return fmt::to_string(lane); })};
  if (operation == "opaque") return Helper{"m", waysToHide(shape), "m"};
  if (operation == "sealed") return Helper{"a", waysToSeal(shape), "a"};
  if (operation == "merge")
    return Helper{"m, a, b", waysToMerge(shape),
                  fmt::format("LW_BLEND({}, {}, m, a, b)", type, shape.mask().name())};
  if (operation == "low") return shuffle(shape, lanes / 2, [](int lane) { return lane; });
  if (operation == "high")
    return shuffle(shape, lanes / 2, [&](int lane) { return lanes / 2 + lane; });
  if (operation == "join") return shuffle(shape, 2 * lanes, [](int lane) { return lane; });
  if (operation == "reverse")
    return shuffle(shape, lanes, [&](int lane) { return lanes - 1 - lane; });
  if (const auto size = numberAfter("lower", operation))
    return alternateBlocks(shape, *size, false);
  if (const auto size = numberAfter("upper", operation)) return alternateBlocks(shape, *size, true);
  if (const auto first = numberAfter("slide", operation))
    return shuffle(shape, lanes, [&](int lane) { return *first + lane; });
  if (const size_t of = operation.find("of"); of != std::string::npos) {
    const auto piece = numberAfter("weave", operation.substr(0, of));
    const auto pieces = numberAfter("of", operation.substr(of));
    if (piece && pieces) return weave(shape, *piece, *pieces);
  }
  if (operation.starts_with("to_") && other) return conversion(shape, *other);
  if (operation == "any") {
    const auto laneOf = [](int lane) { return fmt::format("(m)[{}]", lane); };
    return Helper{"m", waysToTestAny(shape), "(" + listOf(lanes, laneOf, " | ") + ") != 0"};
  }
  if (operation == "min" || operation == "max")
    return Helper{"a, b", waysToChoose(shape, operation),
                  fmt::format("LW_BLEND({0}, {1}, ({1})({2}), b, a)", type, shape.mask().name(),
                              takesSecond(operation))};
  if (operation == "load")
    return Helper{"p, m", waysToLoadIf(shape), loadInMask(shape, whole, "lw_l")};
  if (operation == "store")
    return Helper{"p, m, a", waysToStoreIf(shape),
                  fmt::format("__extension__({{ {} }})",
                              forLanesInMask(shape, whole + " = a", "(p)[lw_l] = (a)[lw_l]"))};
  if (operation == "bypass") return Helper{"p, a", waysToBypassCaches(shape), whole + " = a"};
  if (const auto step = numberAfter("every", operation)) return everyNth(shape, *step, isMasked);
  if (operation.starts_with("gather_") && other) return gather(shape, *other, isMasked);
  if (const auto math = findMathFunction(operation)) return mathCall(shape, operation, math->arity);
  return std::nullopt;
}

std::string scalarHelper(const std::string& name, const std::string& operation, Type type) {
  if (operation == "min" || operation == "max")
    return fmt::format("LW_SCALAR {0} {1}({0} a, {0} b) {{ return {2} ? b : a; }}\n", cName(type),
                       name, takesSecond(operation));
  if (operation != "bits") return "";
  return fmt::format(
      "LW_SCALAR {0} {1}({2} a) {{ {0} b; __builtin_memcpy(&b, &a, sizeof b); return b; }}\n",
      cName(Shape{type}.mask().type), name, cName(type));
}

/// Empty unless `name` is a helper's.
std::string definitionOf(const std::string& name) {
  const size_t split = name.rfind('_'), times = name.rfind('x');
  if (!name.starts_with("lw_") || split < 3 || times == std::string::npos || times < split)
    return "";
  const std::optional<Type> type = typeNamed(name.substr(split + 1, times - split - 1));
  int lanes = 0;
  std::from_chars(name.data() + times + 1, name.data() + name.size(), lanes);
  if (!type || lanes == 0) return "";
  const std::string operation = name.substr(3, split - 3);
  if (lanes == 1) return scalarHelper(name, operation, *type);
  const std::optional<Helper> helper = helperFor(operation, {*type, lanes});
  if (!helper) return "";

  const auto define = [&](const std::string& body) {
    return fmt::format("#define {}({}) ({})\n", name, helper->parameters, body);
  };
  std::string text;
  for (const auto& [condition, body, declarations] : helper->ways)
    text += fmt::format("#{} {}\n{}{}", text.empty() ? "if" : "elif", condition, declarations,
                        define(body));
  if (text.empty()) return define(helper->portable);
  return text + "#else\n" + define(helper->portable) + "#endif\n";
}

}  // namespace

std::string Shape::name() const { return fmt::format("lw_{}x{}", toString(type), lanes); }

std::string Shape::helper(std::string_view operation) const {
  return fmt::format("lw_{}_{}x{}", operation, toString(type), lanes);
}

std::string defineVectorHelpers(const std::set<std::string>& words) {
  std::set<std::string> seen = words;
  std::vector<std::string> pending(words.begin(), words.end());
  std::string text;
  while (!pending.empty()) {
    const std::string definition = definitionOf(pending.back());
    pending.pop_back();
    text += definition;
    for (const std::string& word : identifiersIn(definition))
      if (seen.insert(word).second) pending.push_back(word);
  }
  return text.empty() && !words.contains("LW_BLEND") ? "" : std::string(kCommon) + text;
}

}  // namespace lw

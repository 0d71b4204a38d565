#include "ir/serialise.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace lw {
namespace {

using Json = nlohmann::json;

/// Also stands for the layout of the counters that the same binary writes.
constexpr int kVersion = 1;

/// In the order of Op.
constexpr std::array kOpNames = {"const", "var", "load",     "index",   "cast", "neg", "not",
                                 "compl", "add", "sub",      "mul",     "div",  "rem", "shl",
                                 "shr",   "&",   "|",        "^",       "<",    "<=",  ">",
                                 ">=",    "==",  "!=",       "&&",      "||",   "if",  "call",
                                 "min",   "max", "floordiv", "indirect"};
static_assert(kOpNames.size() == static_cast<size_t>(Op::Indirect) + 1);

Op readOp(const std::string& name) {
  for (size_t i = 0; i < kOpNames.size(); ++i)
    if (name == kOpNames[i]) return static_cast<Op>(i);
  throw InputError(fmt::format("unknown operator '{}'", name));
}

Type readType(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(Type::F64); ++i)
    if (name == toString(static_cast<Type>(i))) return static_cast<Type>(i);
  throw InputError(fmt::format("unknown type '{}'", name));
}

Json write(const Expr& expr);
Json write(const Stmt& stmt);

Json write(const Scalar& scalar) {
  return Json::array({scalar.name, toString(scalar.type), scalar.written, scalar.liveOut});
}

Json write(const Cell& cell) { return Json::array({cell.bytes, cell.written}); }

Json write(const Array& array);

template <class T>
Json write(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(write(item));
  return list;
}

template <class T>
std::vector<T> readList(const Json& list, T (*read)(const Json&)) {
  std::vector<T> items;
  for (const Json& item : list) items.push_back(read(item));
  return items;
}

/// [operator, type, what a leaf holds or a name, operands...]
Json write(const Expr& expr) {
  Json json = Json::array({kOpNames.at(static_cast<size_t>(expr.op)), toString(expr.type)});
  if (expr.op == Op::Constant) json.push_back(expr.bits);
  if (expr.op == Op::Index) json.push_back(Json::array({expr.index.constant, expr.index.terms}));
  if (!expr.name.empty()) json.push_back(expr.name);
  for (const Expr& operand : expr.operands) json.push_back(write(operand));
  return json;
}

Expr readExpr(const Json& json) {
  Expr expr{readOp(json.at(0)), readType(json.at(1))};
  if (expr.op == Op::Constant) {
    json.at(2).get_to(expr.bits);
  } else if (expr.op == Op::Index) {
    json.at(2).at(0).get_to(expr.index.constant);
    json.at(2).at(1).get_to(expr.index.terms);
  } else {
    const bool isNamed = json.at(2).is_string();
    if (isNamed) json.at(2).get_to(expr.name);
    for (size_t i = isNamed ? 3 : 2; i < json.size(); ++i)
      expr.operands.push_back(readExpr(json.at(i)));
  }
  return expr;
}

Json write(const std::optional<Sharing>& sharing) {
  return sharing ? Json::array({sharing->forks, sharing->reductions}) : Json();
}

std::optional<Sharing> readSharing(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return Sharing{json.at(0), json.at(1)};
}

/// [kind, line, members...]
Json write(const Stmt& stmt) {
  if (const auto* declare = std::get_if<Declare>(&stmt.node))
    return Json::array(
        {"declare", stmt.line, declare->name, toString(declare->type), declare->extents});
  if (const auto* assign = std::get_if<Assign>(&stmt.node))
    return Json::array({"assign", stmt.line, write(assign->target), write(assign->value)});
  if (const auto* loop = std::get_if<For>(&stmt.node))
    return Json::array({"for", stmt.line, write(loop->counter), loop->declares, write(loop->first),
                        write(loop->condition), loop->step, write(loop->body),
                        write(loop->sharing)});
  if (std::holds_alternative<Fail>(stmt.node)) return Json::array({"fail", stmt.line});
  const auto& branch = std::get<If>(stmt.node);
  return Json::array(
      {"if", stmt.line, write(branch.condition), write(branch.then), write(branch.otherwise)});
}

Stmt readStmt(const Json& json) {
  const std::string kind = json.at(0);
  const int line = json.at(1);
  if (kind == "declare") return {Declare{json.at(2), readType(json.at(3)), json.at(4)}, line};
  if (kind == "assign") return {Assign{readExpr(json.at(2)), readExpr(json.at(3))}, line};
  if (kind == "for")
    return {For{readExpr(json.at(2)), json.at(3), readExpr(json.at(4)), readExpr(json.at(5)),
                json.at(6), readList(json.at(7), readStmt), readSharing(json.at(8))},
            line};
  if (kind == "if")
    return {
        If{readExpr(json.at(2)), readList(json.at(3), readStmt), readList(json.at(4), readStmt)},
        line};
  if (kind == "fail") return {Fail{}, line};
  throw InputError(fmt::format("unknown statement '{}'", kind));
}

Json write(const Array& array) {
  return Json::array({array.name, toString(array.element), write(array.strides), array.rowPointers,
                      array.restricted});
}

Scalar readScalar(const Json& json) {
  return {json.at(0), readType(json.at(1)), json.at(2), json.at(3)};
}

Array readArray(const Json& json) {
  return {json.at(0), readType(json.at(1)), readList(json.at(2), readExpr), json.at(3), json.at(4)};
}

Cell readCell(const Json& json) { return {json.at(0), json.at(1)}; }

Json write(const Hints& hints) {
  Json json = {{"sizes", hints.sizes}};
  if (hints.hardware) json["hardware"] = *hints.hardware;
  if (hints.maxThreads) json["max_threads"] = *hints.maxThreads;
  return json;
}

Hints readHints(const Json& json) {
  Hints hints;
  json.at("sizes").get_to(hints.sizes);
  if (json.contains("hardware")) hints.hardware = json.at("hardware").get<std::string>();
  if (json.contains("max_threads")) hints.maxThreads = json.at("max_threads").get<int>();
  return hints;
}

Json write(const Region& region) {
  return {{"file", region.file},
          {"function", region.function},
          {"line", region.line},
          {"scalars", write(region.scalars)},
          {"arrays", write(region.arrays)},
          {"cells", write(region.cells)},
          {"body", write(region.body)},
          {"hints", write(region.hints)},
          {"signed_wraps", region.signedWraps},
          {"math_errno", region.mathErrno}};
}

Region readRegion(const Json& json) {
  return {.file = json.at("file"),
          .function = json.at("function"),
          .line = json.at("line"),
          .scalars = readList(json.at("scalars"), readScalar),
          .arrays = readList(json.at("arrays"), readArray),
          .cells = readList(json.at("cells"), readCell),
          .body = readList(json.at("body"), readStmt),
          .hints = readHints(json.at("hints")),
          .signedWraps = json.at("signed_wraps"),
          .mathErrno = json.at("math_errno")};
}

Json write(const Toolchain& toolchain) {
  return {{"compiler", toolchain.compiler},
          {"flags", toolchain.flags},
          {"identity", toolchain.identity},
          {"target", toolchain.target.name},
          {"fp", toString(toolchain.fp)},
          {"openmp", toolchain.openmp},
          {"one_of_several", toolchain.isOneOfSeveral}};
}

Toolchain readToolchain(const Json& json) {
  return {.compiler = json.at("compiler"),
          .flags = json.at("flags"),
          .identity = json.at("identity"),
          .target = Target::named(json.at("target").get<std::string>()),
          .fp = parseFpMode(json.at("fp").get<std::string>()),
          .openmp = json.at("openmp"),
          .isOneOfSeveral = json.value("one_of_several", false)};
}

}  // namespace

std::string serialise(const Descriptor& descriptor) {
  const Json json = {{"version", kVersion},
                     {"region", write(descriptor.region)},
                     {"toolchain", write(descriptor.toolchain)}};
  // A file's name need not be UTF-8, and is only ever shown.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Descriptor parseDescriptor(std::string_view text) {
  // Every number is read as an integer, to which the library would cast a real of any size.
  const auto refuseReals = [](int, Json::parse_event_t, const Json& value) {
    if (value.is_number_float())
      throw InputError("a region's descriptor is damaged: a number is no 64-bit integer");
    return true;
  };
  try {
    const Json json = Json::parse(text, refuseReals);
    if (json.at("version") != kVersion)
      throw InputError("the program was built by another version of loopwright; rebuild it");
    return {readRegion(json.at("region")), readToolchain(json.at("toolchain"))};
  } catch (const Json::exception& damage) {
    throw InputError(fmt::format("a region's descriptor is damaged: {}", damage.what()));
  } catch (const UsageError& name) {
    throw InputError(fmt::format("a region's descriptor is damaged: {}", name.what()));
  }
}

}  // namespace lw

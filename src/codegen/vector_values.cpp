#include "codegen/vector_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/dispatch.h"

namespace lw {

Shape VectorValues::shapeOf(Type type) const {
  return {type, std::min(lanes_, registerBytes_ / bytesOf(type))};
}

Shape VectorValues::shapeOf(const Vector& vector) const {
  return {vector.type, lanes_ / static_cast<int>(vector.parts.size())};
}

Type VectorValues::maskType() const { return lanes_ * 8 <= registerBytes_ ? Type::I64 : Type::I32; }

Vector VectorValues::build(Type type, const std::function<std::string(int)>& part) const {
  Vector result{type};
  for (int first = 0; first < lanes_; first += shapeOf(type).lanes)
    result.parts.push_back(part(first));
  return result;
}

Vector VectorValues::splat(Type type, const std::string& scalar) const {
  return build(type,
               [&](int) { return fmt::format("{}({})", shapeOf(type).helper("splat"), scalar); });
}

Vector VectorValues::ramp(Type type, int64_t step) const {
  const Shape shape = shapeOf(type);
  return build(type, [&](int first) {
    if (first == 0 && std::abs(step) == 1)
      return fmt::format("({}{})", step < 0 ? "-" : "", shape.helper("lanes") + "()");
    std::vector<int64_t> values(shape.lanes);
    for (int lane = 0; lane < shape.lanes; ++lane) values[lane] = (first + lane) * step;
    return fmt::format("(({}){{{}}})", shape.name(), fmt::join(values, ", "));
  });
}

Vector VectorValues::infix(const Vector& a, std::string_view symbol, const Vector& b) const {
  Vector result = a;
  for (size_t p = 0; p < a.parts.size(); ++p)
    result.parts[p] = fmt::format("({} {} {})", a.parts[p], symbol, b.parts[p]);
  return result;
}

Vector VectorValues::compare(const Vector& a, std::string_view symbol, const Vector& b) const {
  const Shape shape = shapeOf(a).mask();
  Vector mask = reinterpret(infix(a, symbol, b), shape.type);
  if (shape.bytes() < 64)
    for (std::string& part : mask.parts) part = fmt::format("{}({})", shape.helper("opaque"), part);
  return mask;
}

Vector VectorValues::prefix(std::string_view symbol, const Vector& a) const {
  Vector result = a;
  for (std::string& part : result.parts) part = fmt::format("({}{})", symbol, part);
  return result;
}

Vector VectorValues::reinterpret(const Vector& a, Type type) const {
  Vector result{type, a.parts};
  const std::string earlier = "(" + shapeOf(a).name() + ")";
  for (std::string& part : result.parts)
    part = fmt::format("({}){}", shapeOf(result).name(),
                       part.substr(part.starts_with(earlier) ? earlier.size() : 0));
  return result;
}

Vector VectorValues::convert(const Vector& a, Type type) {
  if (a.type == type) return a;
  const bool staysInteger = !isFloat(a.type) && !isFloat(type);
  if (staysInteger && bytesOf(a.type) == bytesOf(type)) return reinterpret(a, type);
  if (!staysInteger && std::min(bytesOf(a.type), bytesOf(type)) < 4)
    return convert(convert(a, Type::I32), type);
  const Vector pieces = regroup(a, std::min(shapeOf(a).lanes, shapeOf(type).lanes));
  return regroup(apply(fmt::format("to_{}", toString(type)), type, {pieces}), shapeOf(type).lanes);
}

Vector VectorValues::apply(std::string_view operation, Type result, std::vector<Vector> operands) {
  for (Vector& operand : operands) operand = named(operand);
  Vector applied{result, operands[0].parts};
  for (size_t p = 0; p < applied.parts.size(); ++p) {
    std::vector<std::string> arguments(operands.size());
    std::ranges::transform(operands, arguments.begin(), [&](auto& v) { return v.parts[p]; });
    applied.parts[p] =
        fmt::format("{}({})", shapeOf(operands[0]).helper(operation), fmt::join(arguments, ", "));
  }
  return applied;
}

Vector VectorValues::blend(const Vector& mask, const Vector& then, const Vector& otherwise) {
  const Shape shape = shapeOf(then);
  const Vector fitted = named(convert(mask, shape.mask().type));
  Vector result = then;
  for (size_t p = 0; p < result.parts.size(); ++p)
    result.parts[p] = fmt::format("LW_BLEND({}, {}, {}, {}, {})", shape.name(), shape.mask().name(),
                                  fitted.parts[p], then.parts[p], otherwise.parts[p]);
  return result;
}

Vector VectorValues::merge(const Vector& mask, const Vector& update, const Vector& old) {
  const Shape shape = shapeOf(update);
  const Vector fitted = named(convert(mask, shape.mask().type));
  Vector result = update;
  for (size_t p = 0; p < result.parts.size(); ++p)
    result.parts[p] = fmt::format("{}({}, {}, {})", shape.helper("merge"), fitted.parts[p],
                                  bare(update.parts[p]), old.parts[p]);
  return result;
}

std::string VectorValues::any(const Vector& mask) {
  const Vector parts = named(mask);
  return fmt::format("{}({})", shapeOf(mask).helper("any"), fmt::join(parts.parts, " | "));
}

Vector VectorValues::regroup(Vector a, int lanesPerPart) {
  while (shapeOf(a).lanes != lanesPerPart) {
    a = named(a);
    const Shape shape = shapeOf(a);
    std::vector<std::string> parts;
    for (size_t p = 0; p < a.parts.size(); ++p) {
      if (shape.lanes > lanesPerPart) {
        parts.push_back(fmt::format("{}({})", shape.helper("low"), a.parts[p]));
        parts.push_back(fmt::format("{}({})", shape.helper("high"), a.parts[p]));
      } else if (p % 2 == 1) {
        parts.push_back(
            fmt::format("{}({}, {})", shape.helper("join"), a.parts[p - 1], a.parts[p]));
      }
    }
    a.parts = std::move(parts);
  }
  return a;
}

Vector VectorValues::named(Vector a) {
  const std::string type = shapeOf(a).name();
  for (std::string& part : a.parts) {
    if (part.starts_with("lw_v") && part.find('(') == std::string::npos) continue;
    const auto define = [&] {
      const std::string name = freshName();
      code_.line("const {} {} = {};", type, name, bare(part));
      return Vector{a.type, {name}};
    };
    part = remembered(fmt::format("{} {}", type, part), define).parts[0];
  }
  return a;
}

Vector VectorValues::declare(Type type) {
  return build(type, [&](int) {
    std::string name = freshName();
    code_.line("{} {} = {{0}};", shapeOf(type).name(), name);
    return name;
  });
}

void VectorValues::assign(const Vector& variables, const Vector& value) {
  for (size_t p = 0; p < value.parts.size(); ++p)
    code_.line("{} = {};", bare(variables.parts[p]), bare(value.parts[p]));
}

std::string VectorValues::subscriptable(const Vector& a) {
  if (a.parts.size() == 1) return named(a).parts[0];
  const auto [name, contents] = declareArray(a.type);
  assign(contents, a);
  return name;
}

std::pair<std::string, Vector> VectorValues::declareArray(Type type) {
  const std::string name = freshName();
  code_.line("{} {}[{}] = {{0}};", cName(type), name, lanes_);
  return {name, build(type, [&](int first) {
            return fmt::format("(*({} *)&{}[{}])", shapeOf(type).name(), name, first);
          })};
}

Vector VectorValues::remembered(const std::string& key, const std::function<Vector()>& compute) {
  if (const auto found = known_.find(key); found != known_.end()) return found->second.value;
  Vector value = compute();
  known_[key] = {value, depth_, identifiersIn(key)};
  return value;
}

void VectorValues::forget(const std::string& name) {
  std::erase_if(known_, [&](const auto& entry) { return entry.second.words.contains(name); });
}

void VectorValues::openIf(const std::string& condition) {
  code_.open("if ({})", condition);
  ++depth_;
}

void VectorValues::otherwise() {
  forgetScope();
  code_.otherwise();
}

void VectorValues::close(size_t braces) {
  for (; braces > 0; --braces, --depth_) {
    forgetScope();
    code_.close();
  }
}

void VectorValues::forgetScope() {
  std::erase_if(known_, [&](const auto& entry) { return entry.second.depth >= depth_; });
}

std::string_view bare(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (depth == 0) return text;
  }
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace lw

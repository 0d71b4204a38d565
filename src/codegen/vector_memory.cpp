#include <fmt/format.h>

#include <algorithm>

#include "analysis/extremes.h"
#include "analysis/subscripts.h"
#include "codegen/plain_loops.h"
#include "codegen/vector_text.h"
#include "ir/certain.h"

namespace lw {
namespace {

const std::string kLaneCounter = "lw_lane";

bool isShuffled(int64_t stride) {
  return stride == -1 || (stride >= 1 && stride <= kLongestShuffledStride);
}

std::string offsetBy(const std::string& pointer, int64_t offset) {
  return offset == 0 ? pointer : fmt::format("({} + {})", pointer, offset);
}

/// An index that is only looked up is better loaded as a scalar than taken out of a vector.
bool isPlainSubscript(const Expr& subscript) {
  const Expr* opaque = opaquePartOf(subscript);
  if (!opaque || !varies(*opaque)) return true;
  const Expr& index = opaque->op == Op::Cast ? (*opaque)[0] : *opaque;
  return index.op == Op::Load && !isIndirect(index);
}

}  // namespace

std::optional<Address> VectorText::addressOf(const Expr& load) const {
  return lw::addressOf(load, scalar_, program_.signedWraps);
}

bool VectorText::isContiguous(const Expr& load) const {
  const std::optional<Address> address = addressOf(load);
  return address && address->stride() == 1;
}

bool VectorText::isHarmless(const Expr& load) const {
  return harmless_.arrays.contains(load.name) || std::ranges::count(harmless_.loads, load) > 0;
}

Vector VectorText::inMemory(const std::string& pointer, Type type) const {
  return values_.build(type, [&](int first) {
    return fmt::format("(*({} *){})", values_.shapeOf(type).name(), offsetBy(pointer, first));
  });
}

Vector VectorText::loaded(const Expr& load) {
  const Activity outside = activity_;
  if (isHarmless(load)) activity_ = {};
  const std::optional<Address> address = addressOf(load);
  const auto compute = [&] {
    return values_.named(address ? loadedFrom(load, *address) : laneByLane(load));
  };
  const bool isPlain = !activity_.mask && address && address->stride() == 1;
  Vector value = isPlain ? loadedFrom(load, *address) : values_.remembered(keyOf(load), compute);
  activity_ = outside;
  return value;
}

Vector VectorText::loadedFrom(const Expr& load, const Address& address) {
  const Type type = load.type;
  const std::string origin = "&" + scalar_(address.origin);
  const auto gather = [&] { return gathered(load, address); };
  const auto apart = [&](int64_t stride) {
    return [=, this] { return strided(origin, type, stride); };
  };
  if (const std::optional<int64_t> stride = address.stride())
    return isShuffled(*stride) ? strided(origin, type, *stride) : gather();

  const auto& [start, step, irregular] = address.offsets;
  if (irregular.empty()) {
    // The length of a row is seldom 1, and a stride in a subscript often is, or 2.
    if (!isIndirect(load)) return gather();
    return either(scalar_.operand(step) + " == 1", type, apart(1),
                  [&] { return either(scalar_.operand(step) + " == 2", type, apart(2), gather); });
  }
  if (const std::optional<Expr> choice = asChoiceOfLoads(load)) return valueOf(*choice);
  if (const std::optional<Unclamped> inside = withoutClamps(load, lanes(), program_.signedWraps))
    return either(scalar_(inside->condition), type, [&] { return valueOf(inside->load); }, gather);

  const auto& [value, scale] = irregular[0];
  if (irregular.size() > 1 || step != indexOf(0) || scale.op != Op::Index ||
      !scale.index.isConstant() || !isShuffled(scale.index.constant) || likelyStep(value) != 1 ||
      bytesOf(value.type) < 4)
    return gather();
  // The lanes are neighbours if they count up from the first, and do not wrap round on the way.
  const Vector indices = values_.named(valueOf(value));
  const Type bits = integerType(bytesOf(value.type), false);
  const std::string first = indices.parts[0] + "[0]";
  const Vector expected = values_.infix(values_.ramp(bits, 1), "+", values_.splat(bits, first));
  const Vector strays = values_.compare(values_.reinterpret(indices, bits), "!=", expected);
  const std::string areNeighbours =
      fmt::format("!{} && {} <= {}", values_.any(strays), first,
                  scalar_(integer(largestOf(value.type).bits - lanes(), value.type)));
  const int64_t stride = scale.index.constant;
  const std::string pointer = fmt::format("({} + (long){} * {})", origin, first, stride);
  return either(areNeighbours, type, [&] { return strided(pointer, type, stride); }, gather);
}

/// `a[c ? i - 1 : i + 1]` is better as `c ? a[i - 1] : a[i + 1]`, unless `c` seldom changes.
std::optional<Expr> VectorText::asChoiceOfLoads(const Expr& load) const {
  std::optional<Expr> select;
  forEachCertain(load, [&](const Expr& e) {
    if (!select && e.op == Op::Select && varies(e[0]) && !loadsOf(e[0]).empty()) select = e;
  });
  if (!select) return std::nullopt;
  const Expr then = replaced(load, *select, (*select)[1]);
  const Expr otherwise = replaced(load, *select, (*select)[2]);
  if (!isContiguous(then) || !isContiguous(otherwise)) return std::nullopt;
  return make(Op::Select, {(*select)[0], then, otherwise});
}

Vector VectorText::strided(const std::string& pointer, Type type, int64_t stride) {
  if (stride == 1 && !activity_.mask) return inMemory(pointer, type);
  const Shape shape = values_.shapeOf(type);
  std::optional<Vector> mask;
  if (activity_.mask) mask = values_.named(values_.convert(*activity_.mask, shape.mask().type));
  if (stride == -1 && mask) mask = values_.named(values_.apply("reverse", mask->type, {*mask}));
  const std::string operation = stride > 1 ? fmt::format("every{}", stride) : "load";
  const Vector value = values_.build(type, [&](int first) {
    const std::string at = offsetBy(pointer, stride > 0 ? first * stride : 1 - first - shape.lanes);
    if (mask)
      return fmt::format("{}({}, {})", shape.helper(operation + "_if"), at,
                         mask->parts[first / shape.lanes]);
    if (stride == -1) return fmt::format("(*({} *){})", shape.name(), at);
    return fmt::format("{}({})", shape.helper(operation), at);
  });
  return stride == -1 ? values_.apply("reverse", type, {value}) : value;
}

Vector VectorText::gathered(const Expr& load, const Address& address) {
  if (!activity_.mask && std::ranges::all_of(load.operands, isPlainSubscript))
    return eachLaneOf(load);
  Vector offsets = valueOf(address.offsetsInLanes());
  const Shape shape{load.type,
                    std::min(values_.shapeOf(load.type).lanes, values_.shapeOf(offsets).lanes)};
  offsets = values_.named(values_.regroup(offsets, shape.lanes));
  std::optional<Vector> mask;
  if (activity_.mask)
    mask = values_.named(
        values_.regroup(values_.convert(*activity_.mask, shape.mask().type), shape.lanes));
  const std::string helper =
      shape.helper(fmt::format("gather_{}{}", toString(offsets.type), mask ? "_if" : ""));
  Vector value{load.type, offsets.parts};
  for (size_t p = 0; p < value.parts.size(); ++p)
    value.parts[p] = fmt::format("{}(&{}, {}{})", helper, scalar_(address.origin), offsets.parts[p],
                                 mask ? ", " + mask->parts[p] : "");
  return values_.regroup(value, values_.shapeOf(load.type).lanes);
}

/// The operands are worked out as vectors, and only the last operation lane by lane.
Vector VectorText::laneByLane(const Expr& expr) {
  const Expr last = withOperandsHeld(expr);
  if (activity_.mask) {
    const auto [name, contents] = values_.declareArray(expr.type);
    forEachBusyLane(vectorRegister(name, expr.type), last);
    return contents;
  }
  return eachLaneOf(last);
}

Vector VectorText::eachLaneOf(const Expr& expr) {
  const Shape shape = values_.shapeOf(expr.type);
  return values_.build(expr.type, [&](int first) {
    std::vector<std::string> lanes(shape.lanes);
    for (int lane = 0; lane < shape.lanes; ++lane)
      lanes[lane] = scalar_(inLane(expr, first + lane));
    return fmt::format("(({}){{{}}})", shape.name(), fmt::join(lanes, ", "));
  });
}

std::vector<Expr> VectorText::transposed(const std::vector<Expr>& rows) {
  const Type type = rows[0].type;
  std::vector<Vector> square(rows.size());
  std::ranges::transform(rows, square.begin(), [&](const Expr& row) { return valueOf(row); });
  for (size_t size = 1; size < square.size(); size *= 2) {
    for (size_t row = 0; row < square.size(); ++row) {
      if ((row & size) != 0) continue;
      const std::vector pair = {square[row], square[row + size]};
      square[row] = values_.apply(fmt::format("lower{}", size), type, pair);
      square[row + size] = values_.apply(fmt::format("upper{}", size), type, pair);
    }
  }
  std::vector<Expr> columns(rows.size());
  std::ranges::transform(square, columns.begin(), [&](const Vector& v) { return held(v); });
  return columns;
}

Expr VectorText::shifted(const Expr& low, const Expr& high, int64_t lane) {
  return held(values_.apply(fmt::format("slide{}", lane), low.type, {valueOf(low), valueOf(high)}));
}

std::vector<Expr> VectorText::woven(const std::vector<Expr>& columns) {
  std::vector<Vector> threads(columns.size());
  std::ranges::transform(columns, threads.begin(), [&](const Expr& c) { return valueOf(c); });
  std::vector<Expr> pieces(columns.size());
  for (size_t p = 0; p < pieces.size(); ++p)
    pieces[p] =
        held(values_.apply(fmt::format("weave{}of{}", p, pieces.size()), columns[0].type, threads));
  return pieces;
}

Expr VectorText::held(const Vector& value) {
  return vectorRegister(values_.subscriptable(value), value.type);
}

Expr VectorText::withOperandsHeld(const Expr& expr) {
  Expr result = expr;
  for (Expr& operand : result.operands) {
    if (operand.op == Op::Index || !varies(operand)) continue;
    const bool onlyWidens =
        operand.op == Op::Indirect || (expr.op == Op::Indirect && operand.op == Op::Cast);
    operand = onlyWidens ? withOperandsHeld(operand) : held(valueOf(operand));
  }
  return result;
}

void VectorText::assign(const Expr& target, const Expr& value, bool isReduction) {
  skipIfIdle(value);
  if (target.op == Op::Load) {
    store(target, value, isReduction);
  } else if (varies(target)) {
    const Vector old = valueOf(target), result = valueOf(value);
    values_.assign(old, activity_.mask ? values_.merge(*activity_.mask, result, old) : result);
  } else {
    code_.line("{} = {};", target.name, scalar_(value));
  }
  forget(target);
}

void VectorText::assignPastCaches(const Expr& target, const Expr& value) {
  const Vector result = values_.named(valueOf(value));
  const Shape shape = values_.shapeOf(result);
  const std::string pointer = "&" + scalar_(addressOf(target)->origin);
  for (int64_t p = 0; p < std::ssize(result.parts); ++p)
    code_.line("{}({}, {});", shape.helper("bypass"), offsetBy(pointer, p * shape.lanes),
               result.parts[p]);
  forget(target);
}

void VectorText::forget(const Expr& target) {
  values_.forget(target.name);
  const auto storage = program_.storage.find(target.name);
  if (storage != program_.storage.end() && !storage->second.isExclusive) values_.forgetAll();
}

void VectorText::store(const Expr& target, const Expr& value, bool isReduction) {
  skipIfIdle(target);
  if (!varies(target) && !varies(value) && activity_.isOccupied && !(isReduction && lanes() > 1))
    return code_.line("{} = {};", scalar_(target), scalar_(value));
  const auto heldIfVarying = [&](const Expr& e) { return varies(e) ? held(valueOf(e)) : e; };
  const std::optional<Address> address = addressOf(target);
  if (address && address->stride() == 1)
    return storeSideBySide(target, address->origin, valueOf(value));

  const Expr element = withOperandsHeld(target);
  if (isReduction && (!varies(target) || isIndirect(target))) {
    Expr update = value;
    update.operands = {element, heldIfVarying(value[1])};
    return forEachBusyLane(element, update);
  }
  forEachBusyLane(element, heldIfVarying(value));
}

void VectorText::storeSideBySide(const Expr& target, const Expr& origin, Vector value) {
  const std::string pointer = "&" + scalar_(origin);
  const Vector memory = inMemory(pointer, target.type);
  const bool storesAll = !activity_.mask || harmless_.arrays.contains(target.name) ||
                         std::ranges::count(harmless_.stores, target) > 0;
  if (activity_.mask && storesAll) value = values_.blend(*activity_.mask, value, memory);
  if (value.parts.size() > 1 || !storesAll) value = values_.named(value);
  if (storesAll) return values_.assign(memory, value);
  const Shape shape = values_.shapeOf(value);
  const Vector mask = values_.named(values_.convert(*activity_.mask, shape.mask().type));
  for (int64_t p = 0; p < std::ssize(value.parts); ++p)
    code_.line("{}({}, {}, {});", shape.helper("store_if"), offsetBy(pointer, p * shape.lanes),
               mask.parts[p], value.parts[p]);
}

void VectorText::forEachBusyLane(const Expr& target, const Expr& value) {
  const auto write = [&](const Affine& lane, const std::optional<Expr>& guard) {
    PlainLoops{code_, scalar_}.writeAction(
        {.target = inLane(target, lane), .value = inLane(value, lane), .guard = guard});
  };
  if (!activity_.mask) {
    for (int lane = 0; lane < lanes(); ++lane) write(lane, std::nullopt);
    return;
  }
  const Affine lane = Affine::of(kLaneCounter);
  const Expr isBusy = inLane(held(*activity_.mask), lane);
  code_.open("for (long {0} = 0; {0} < {1}; ++{0})", kLaneCounter, lanes());
  code_.line(R"(__asm__("" :);)");  // gcc 12 can crash if it vectorises this loop.
  write(lane, isBusy);
  code_.close();
}

}  // namespace lw

#include "triton/lower/tensor.h"

#include <algorithm>
#include <numeric>

#include "analysis/subscripts.h"
#include "codegen/lanes.h"

namespace lw::triton {
namespace {

constexpr int kCostly = 16;

int ownWeight(const Expr& expr) {
  switch (expr.op) {
    case Op::Load: return isIndirect(expr) ? 1 : 0;
    case Op::Call: return expr.name.starts_with("lw_from") ? 1 : kCostly;
    case Op::Divide: return isFloat(expr.type) ? kCostly : 0;
    case Op::BitXor:
    case Op::ShiftRight:
    case Op::Select: return 1;
    default: return isFloat(expr.type) ? 1 : 0;
  }
}

}  // namespace

std::string axisName(size_t axis) { return "#" + std::to_string(axis); }

Affine along(const Extents& shape, size_t axis) {
  return shape[axis] == 1 ? 0 : Affine::of(axisName(axis));
}

int64_t elementCount(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Affine flatPlace(const Extents& shape) {
  Affine place;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    place = place * shape[axis] + along(shape, axis);
  return place;
}

Tensor viewOf(const Tensor& source, Extents shape, const std::vector<Affine>& subscripts) {
  Substitution values;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) values[axisName(axis)] = subscripts[axis];
  return {std::move(shape), substitute(source.element, values), source.array};
}

Tensor sliceOf(const Tensor& source, size_t axis, const Affine& start, int64_t width) {
  Extents shape = source.shape;
  shape[axis] = width;
  return {shape, substitute(source.element, {{axisName(axis), start + along(shape, axis)}}),
          source.array};
}

Tensor permuted(const Tensor& source, const std::vector<int64_t>& order) {
  Extents shape(order.size());
  std::vector<Affine> subscripts(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) {
    shape[axis] = source.shape.at(order[axis]);
    subscripts[order[axis]] = along(shape, axis);
  }
  return viewOf(source, shape, subscripts);
}

std::optional<Tensor> reshaped(const Tensor& source, const Extents& shape) {
  if (isUniform(source.element)) return Tensor{shape, source.element, source.array};
  std::vector<Affine> subscripts(source.shape.size());
  size_t next = 0;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) {
    int64_t covered = 1;
    for (; covered < source.shape[axis]; covered *= shape.at(next++))
      subscripts[axis] = subscripts[axis] * shape.at(next) + along(shape, next);
    if (covered != source.shape[axis]) return std::nullopt;
  }
  return viewOf(source, shape, subscripts);
}

bool isUniform(const Expr& element) {
  // '#' sorts before every letter.
  return !anyOf(element, [](const Expr& e) {
    return !e.index.terms.empty() && e.index.terms.begin()->first.starts_with('#');
  });
}

Expr inArray(const std::string& array, Type type, Expr offset) {
  return load(array, type, {indirect(0, std::move(offset), std::nullopt)});
}

bool isInArray(const Expr& expr) { return expr.op == Op::Load && isIndirect(expr); }

bool countsUp(const Expr& offset, const std::string& index) {
  const auto moves = [&](size_t operand) { return usesIndex(offset[operand], index); };
  if (offset.op == Op::Index) return offset.index.coefficient(index) == 1;
  if (offset.op == Op::Indirect || offset.op == Op::Cast)
    return bytesOf(offset.type) >= 4 && !isFloat(offset.type) && countsUp(offset[0], index);
  return offset.op == Op::Add && moves(0) != moves(1) && countsUp(offset[moves(0) ? 0 : 1], index);
}

bool walksAlong(const Expr& element, size_t axis) {
  const Expr inLanes = substitute(element, {{axisName(axis), Affine::of(kLane)}});
  return anyOf(inLanes, [](const Expr& e) {
    return e.op == Op::Load && likelyStep(isIndirect(e) ? e[0][0] : e[0]) == 1;
  });
}

int weightOf(const Tensor& tensor) {
  size_t last = tensor.shape.size();
  while (last > 0 && !usesIndex(tensor.element, axisName(last - 1))) --last;
  if (last == 0) return 0;
  int weight = 0;
  forEach(tensor.element, [&, axis = axisName(last - 1)](const Expr& e) {
    if (const int own = ownWeight(e); own > 0 && usesIndex(e, axis)) weight += own;
  });
  return weight;
}

int nodeCount(const Expr& expr) {
  int count = 0;
  forEach(expr, [&](const Expr& /*node*/) { ++count; });
  return count;
}

}  // namespace lw::triton

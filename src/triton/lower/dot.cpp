#include <algorithm>
#include <bit>
#include <numeric>

#include "triton/lower/lowering.h"

// `tl.dot` is a sum like any other, over operands that are packed in the order that it reads them.

namespace lw::triton {
namespace {

Tensor withAxesSwapped(const Tensor& tensor, size_t first) {
  std::vector<int64_t> order(tensor.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[first], order[first + 1]);
  return permuted(tensor, order);
}

/// Whether the elements of a matrix lie down its columns.
bool liesAcross(const Tensor& matrix) {
  const size_t last = matrix.shape.size() - 1;
  return !walksAlong(matrix.element, last) && walksAlong(matrix.element, last - 1);
}

/// Held in the order in which it is loaded.
Tensor heldAsItLies(NestBuilder& builder, const Tensor& matrix, std::string_view hint) {
  if (!liesAcross(matrix)) return builder.hold(matrix, hint);
  const size_t rows = matrix.shape.size() - 2;
  return withAxesSwapped(builder.hold(withAxesSwapped(matrix, rows), hint), rows);
}

/// [..., row, column] as [..., row, panel, column of the panel].
Tensor cutIntoPanels(const Tensor& matrix, int64_t width) {
  Extents shape = matrix.shape;
  shape.back() /= width;
  shape.push_back(width);
  return *reshaped(matrix, shape);
}

}  // namespace

/// The right operand as [..., term, panel, column], with each panel in one piece.
Tensor KernelLowering::inPanels(Tensor right, int64_t width) {
  const size_t terms = right.shape.size() - 2;
  const bool isAcross = liesAcross(right);
  if (!isAcross && right.shape.back() == width)
    return cutIntoPanels(builder_.hold(right, "right"), width);
  if (isAcross) right = heldAsItLies(builder_, right, "right");
  right = cutIntoPanels(right, width);
  Tensor pack = withAxesSwapped(
      builder_.newBlock("panels", withAxesSwapped(right, terms).shape, right.element.type), terms);
  builder_.assign(pack, right.element, std::nullopt,
                  isAcross ? NestBuilder::Fusion::Never : NestBuilder::Fusion::Allowed);
  return pack;
}

void KernelLowering::dot(const Operation& operation) {
  const ElementKind& kind = kindOf(operation.results.at(0));
  // A register tile is at most an eighth of the registers wide, which leaves room for six rows.
  const int64_t lanes = options_.vectorBytes / bytesOf(kind.held);
  int64_t width =
      std::min(operand(operation, 1).shape.back(), lanes * options_.vectorRegisters / 8);
  if (options_.vecSize > 0) width = std::min(width, std::max(options_.vecSize, lanes));
  width = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(width)));

  const Tensor right = inPanels(operand(operation, 1), width);
  const Tensor left = heldAsItLies(builder_, operand(operation, 0), "left");
  const Tensor sums = builder_.copy(operand(operation, 2), "sums");

  const size_t batches = left.shape.size() - 2;
  Extents shape(left.shape.begin(), left.shape.end() - 2);
  shape.insert(shape.end(),
               {right.shape[batches + 1], left.shape[batches], left.shape.back(), width});
  const size_t panel = 0, row = 1, term = 2, column = 3;
  const auto at = [&](const Tensor& tensor, std::initializer_list<size_t> axes) {
    std::vector<Affine> subscripts(batches);
    for (size_t axis = 0; axis < batches; ++axis) subscripts[axis] = along(shape, axis);
    for (const size_t axis : axes) subscripts.push_back(along(shape, batches + axis));
    return cast(kind.held, viewOf(tensor, shape, subscripts).element);
  };
  const Expr sum = at(cutIntoPanels(sums, width), {row, panel, column});
  const Expr product =
      make(Op::Multiply, {at(left, {row, term}), at(right, {term, panel, column})});
  builder_.reduce({shape, sum}, make(Op::Add, {sum, product}), NestBuilder::Fusion::Never);
  define(operation.results[0], {sums.shape, kind.rounded(sums.element)});
}

}  // namespace lw::triton

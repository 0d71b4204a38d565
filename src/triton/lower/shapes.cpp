#include <utility>

#include "triton/lower/lowering.h"

namespace lw::triton {

void KernelLowering::broadcast(const Operation& operation) {
  Tensor tensor = operand(operation, 0);
  if (weightOf(tensor) > 0)
    tensor = builder_.hold(tensor, module_.values[operation.operands[0]].name);
  tensor.shape = module_.values[operation.results.at(0)].shape;
  define(operation.results[0], std::move(tensor));
}

Tensor KernelLowering::inShape(const Tensor& tensor, const Extents& shape) {
  if (std::optional<Tensor> view = reshaped(tensor, shape)) return std::move(*view);
  Tensor block = builder_.copy(tensor);
  block.shape = shape;
  block.element.operands = {indexOf(flatPlace(shape))};
  return block;
}

void KernelLowering::reshape(const Operation& operation) {
  const ValueId id = operation.results.at(0);
  define(id, inShape(operand(operation, 0), module_.values[id].shape));
}

/// What is loaded along the old rows is read along them, before it is read across.
void KernelLowering::transpose(const Operation& operation) {
  const std::vector<int64_t> order = operation.numbers("order");
  Tensor tensor = operand(operation, 0);
  const size_t last = order.size() - 1;
  if (std::cmp_not_equal(order[last], last) && weightOf(tensor) > 0 &&
      walksAlong(tensor.element, last))
    tensor = builder_.hold(tensor, module_.values[operation.operands[0]].name);
  define(operation.results.at(0), permuted(tensor, order));
}

void KernelLowering::join(const Operation& operation) {
  const SsaValue& result = module_.values[operation.results.at(0)];
  Tensors halves = valuesOf(operation.operands);
  if (halves.at(0).array != halves.at(1).array)
    for (Tensor& half : halves) half = anywhere(half);
  Tensor block = builder_.newBlock(result.name, result.shape, halves[0].element.type);
  block.array = halves[0].array;
  const size_t axis = operation.name == "tt.cat" ? 0 : result.shape.size() - 1;
  const int64_t width = result.shape[axis] / 2;
  for (int half = 0; half < 2; ++half)
    builder_.assign(sliceOf(block, axis, half * width, width), halves[half].element);
  define(operation.results[0], block);
}

void KernelLowering::split(const Operation& operation) {
  Tensor pairs = operand(operation, 0);
  if (weightOf(pairs) > 0) pairs = builder_.hold(pairs);
  for (int half = 0; half < 2; ++half) {
    Tensor tensor = sliceOf(pairs, pairs.shape.size() - 1, half);
    tensor.shape.pop_back();
    define(operation.results.at(half), std::move(tensor));
  }
}

void KernelLowering::gather(const Operation& operation) {
  const Tensor source = builder_.copy(operand(operation, 0));
  const Tensor& indices = operand(operation, 1);
  const auto axis = static_cast<size_t>(operation.number("axis"));
  Expr element = sliceOf(source, axis, 0).element;
  if (source.shape[axis] > 1) {
    // Extents are powers of two, so a mask keeps a wrong index inside the block.
    const Expr given = kindOf(operation.operands[1]).asUnsigned(indices.element);
    const Expr index =
        make(Op::BitAnd, {converted(Type::I64, given), integer(source.shape[axis] - 1)});
    const int64_t stride = flatPlace(source.shape).coefficient(axisName(axis));
    element = inArray(element.name, element.type,
                      make(Op::Add, {element[0], make(Op::Multiply, {index, integer(stride)})}));
  }
  define(operation.results.at(0), {indices.shape, element, source.array});
}

/// Builds loops over the pieces of a shape that have `width` elements, side by side. `build` gets
/// the function that cuts the current piece out of a tensor.
void KernelLowering::forEachPiece(
    const Extents& shape, int64_t width,
    const std::function<void(const std::function<Tensor(Tensor)>&)>& build) {
  const auto widthOf = [&](size_t axis) { return axis + 1 == shape.size() ? width : 1; };
  std::vector<Affine> starts;
  const auto pieceOf = [&](Tensor tensor) {
    tensor.shape = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      tensor = sliceOf(tensor, axis, starts[axis], widthOf(axis));
    return tensor;
  };
  const std::function<void()> descend = [&] {
    const size_t axis = starts.size();
    if (axis == shape.size()) return build(pieceOf);
    builder_.repeat(0, shape[axis] / widthOf(axis), [&](const Affine& turn) {
      starts.push_back(turn * widthOf(axis));
      descend();
      starts.pop_back();
    });
  };
  descend();
}

}  // namespace lw::triton

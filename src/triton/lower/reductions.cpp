#include "analysis/reductions.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "triton/lower/lowering.h"

namespace lw::triton {
namespace {

/// A user's combiner first folds a row into this many partial results, side by side.
constexpr int64_t kPartialResults = 16;

bool mayBeRegrouped(const Expr& update) {
  constexpr std::array kOperators = {Op::Add,    Op::Multiply, Op::BitAnd, Op::BitOr,
                                     Op::BitXor, Op::Min,      Op::Max};
  return std::ranges::count(kOperators, update.op) > 0 || isLaneCall(update, "maxnum") ||
         isLaneCall(update, "minnum") || update.name == "fmax" || update.name == "fmin";
}

std::vector<Tensor> slicesOf(std::vector<Tensor> tensors, size_t axis, const Affine& start,
                             int64_t width = 1) {
  for (Tensor& tensor : tensors) tensor = sliceOf(tensor, axis, start, width);
  return tensors;
}

std::vector<Tensor> concatenated(std::vector<Tensor> a, const std::vector<Tensor>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Tensor withoutAxis(const Tensor& tensor, size_t axis) {
  Extents shape = tensor.shape;
  shape.erase(shape.begin() + axis);
  return *reshaped(tensor, shape);
}

}  // namespace

KernelLowering::Tensors KernelLowering::combine(const Operation& operation,
                                                const Tensors& arguments) {
  inCombiner_ = true;
  Tensors results = runBody(operation.bodies.at(0), arguments, {});
  inCombiner_ = false;
  for (Tensor& result : results) result.shape = arguments.at(0).shape;
  return results;
}

/// Sums, products and extremes of one block. A narrow type is rounded only at the end.
bool KernelLowering::reduceByOperator(const Operation& operation, size_t axis) {
  const BasicBlock& block = operation.block(0);
  const Operation& first = block.operations.at(0);
  if (operation.operands.size() != 1 || block.operations.size() != 2 ||
      !std::ranges::is_permutation(first.operands, block.arguments) ||
      block.operations[1].operands != first.results)
    return false;
  const ElementKind& kind = kindOf(operation.operands[0]);
  const bool isSigned = first.name.find("ui") == std::string::npos;
  const ElementKind& wide = kind.bits < 32 && isSigned && !kind.isTruth()
                                ? ElementKind::named(toString(kind.held))
                                : kind;
  const Expr a = variable("a", kind.held), b = variable("b", kind.held);
  const std::optional<Expr> update = elementOf(first, wide, wide, {a, b});
  if (!update || !mayBeRegrouped(*update) || update->operands != std::vector{a, b}) return false;

  const Tensor& terms = operand(operation, 0);
  Tensor result = builder_.newBlock("reduced", sliceOf(terms, axis, 0).shape, kind.held);
  builder_.fillAhead(result, identityOf(*update));
  builder_.reduce({terms.shape, result.element},
                  lw::combine(*update, result.element, terms.element));
  result.element = kind.rounded(result.element);
  define(operation.results.at(0), withoutAxis(result, axis));
  return true;
}

/// Combines the slices of that width along an axis, from the first to the last.
KernelLowering::Tensors KernelLowering::foldSlices(const Operation& operation,
                                                   const Tensors& inputs, size_t axis,
                                                   int64_t width) {
  Merges merges;
  for (const Tensor& first : slicesOf(inputs, axis, 0, width))
    merges.push_back({std::nullopt, builder_.copy(first, "partial")});
  builder_.repeat(1, inputs[0].shape[axis] / width, [&](const Affine& turn) {
    pass(merges, combine(operation, concatenated(valuesIn(merges),
                                                 slicesOf(inputs, axis, turn * width, width))));
  });
  return valuesIn(merges);
}

void KernelLowering::reduce(const Operation& operation) {
  const auto axis = static_cast<size_t>(operation.number("axis"));
  if (reduceByOperator(operation, axis)) return;
  Tensors tensors = valuesOf(operation.operands);
  const Extents shape = tensors.at(0).shape;
  if (axis + 1 == shape.size() && shape[axis] > kPartialResults)
    tensors = foldSlices(operation, tensors, axis, kPartialResults);
  tensors = foldSlices(operation, tensors, axis, 1);
  for (Tensor& tensor : tensors) tensor = withoutAxis(tensor, axis);
  define(operation.results, tensors);
}

void KernelLowering::scan(const Operation& operation) {
  const auto axis = static_cast<size_t>(operation.number("axis"));
  Tensors blocks = valuesOf(operation.operands);
  for (Tensor& block : blocks) block = builder_.copy(block, "scanned");
  const int64_t length = blocks.at(0).shape.at(axis);
  const auto slicesAt = [&](const Affine& turn) {
    return slicesOf(blocks, axis, operation.number("reverse") != 0 ? length - 1 - turn : turn);
  };
  Merges running;
  for (const Tensor& first : slicesAt(0))
    running.push_back({std::nullopt, builder_.copy(first, "running")});
  builder_.repeat(1, length, [&](const Affine& turn) {
    const Tensors slices = slicesAt(turn);
    pass(running, combine(operation, concatenated(valuesIn(running), slices)));
    for (size_t i = 0; i < slices.size(); ++i) builder_.assign(slices[i], running[i].place.element);
  });
  define(operation.results, blocks);
}

void KernelLowering::mapElements(const Operation& operation) {
  if (operation.number("pack") != 1) throw InputError("map_elementwise supports only pack=1");
  define(operation.results, combine(operation, valuesOf(operation.operands)));
}

void KernelLowering::histogram(const Operation& operation) {
  const Extents& bins = module_.values[operation.results.at(0)].shape;
  const Tensor counts = builder_.newBlock("counts", bins, Type::I32);
  const Tensor values = builder_.hold(operand(operation, 0));
  Expr isCounted = make(Op::Less, {cast(Type::U64, converted(Type::I64, values.element)),
                                   integer(bins.at(0), Type::U64)});
  if (const std::optional<Expr> mask = maskOf(operation, 1))
    isCounted = make(Op::And, {*mask, isCounted});
  builder_.fillAhead(counts, number(0, Type::I32));
  forEachPiece(values.shape, 1, [&](const auto& pieceOf) {
    const Expr bin = bins[0] == 1 ? counts.element
                                  : inArray(counts.element.name, Type::I32,
                                            converted(Type::I64, pieceOf(values).element));
    builder_.assign({{}, bin}, make(Op::Add, {bin, number(1, Type::I32)}),
                    pieceOf({values.shape, isCounted}).element);
  });
  define(operation.results[0], counts);
}

}  // namespace lw::triton

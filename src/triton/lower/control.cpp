#include <algorithm>
#include <utility>

#include "support/error.h"
#include "triton/lower/lowering.h"

namespace lw::triton {
namespace {

/// What has been added to every element of `before` to make `after`, if that is all that was done.
std::optional<Expr> uniformStep(const Expr& before, const Expr& after) {
  if (after == before) return number(0, before.type);
  if (after.op != Op::Add && after.op != Op::Subtract) return std::nullopt;
  const size_t moving = after.op == Op::Add && isUniform(after[0]) ? 1 : 0;
  const std::optional<Expr> rest =
      isUniform(after[1 - moving]) ? uniformStep(before, after[moving]) : std::nullopt;
  return rest ? std::optional(make(after.op, {*rest, after[1 - moving]})) : std::nullopt;
}

/// Where a branch goes, and with which values.
struct Edge {
  const BasicBlock* to;
  std::span<const ValueId> arguments;
};

/// For a conditional branch, the first is taken if its first operand holds.
std::vector<Edge> edgesFrom(const BasicBlock& block, const Body& body) {
  const Operation& last = block.operations.back();
  std::span<const ValueId> rest = std::span(last.operands).subspan(last.successors.size() / 2);
  std::vector<Edge> edges;
  for (const std::string& label : last.successors) {
    const auto to = std::ranges::find(body, label, &BasicBlock::label);
    if (to == body.end() || last.successors.size() > 2 || to->arguments.size() > rest.size())
      throw InputError("such a branch is not supported");
    edges.push_back({&*to, rest.first(to->arguments.size())});
    rest = rest.subspan(to->arguments.size());
  }
  return edges;
}

/// Triton's loops are operations of their own, so its branches only lead forwards.
void addInPostOrder(const BasicBlock& block, const Body& body,
                    std::vector<const BasicBlock*>& order) {
  if (std::ranges::count(order, &block) > 0) return;
  for (const Edge& edge : edgesFrom(block, body)) addInPostOrder(*edge.to, body, order);
  order.push_back(&block);
}

std::vector<Tensor> selected(const Tensor& condition, std::vector<Tensor> then,
                             const std::vector<Tensor>& otherwise) {
  for (size_t i = 0; i < then.size(); ++i) {
    then[i].element =
        make(Op::Select, {condition.element, then[i].element, otherwise.at(i).element});
    then[i].shape = std::max({condition.shape, then[i].shape, otherwise[i].shape});
  }
  return then;
}

For loopWhile(const std::string& counter, Expr condition, Block body) {
  return {variable(counter, Type::I64), true, integer(0), std::move(condition), 1, std::move(body)};
}

}  // namespace

Tensor KernelLowering::Merge::value() const {
  if (!start) return place;
  return {start->shape, make(Op::Add, {start->element, place.element}), place.array};
}

KernelLowering::Tensors KernelLowering::valuesIn(const Merges& merges) {
  Tensors values(merges.size());
  std::ranges::transform(merges, values.begin(), &Merge::value);
  return values;
}

KernelLowering::Merges KernelLowering::mergesFor(std::span<const ValueId> ids) {
  Merges merges;
  for (const ValueId id : ids) {
    const SsaValue& value = module_.values[id];
    const Type type = value.isPointer ? Type::I64 : kindOf(id).held;
    merges.push_back({id, builder_.newBlock(value.name, value.shape, type)});
  }
  return merges;
}

/// Offsets that a loop only moves along keep their form, and so their place in the addresses.
KernelLowering::Merges KernelLowering::enterLoop(std::span<const ValueId> ids,
                                                 const Tensors& values) {
  Merges merges = mergesFor(ids);
  for (size_t i = 0; i < merges.size(); ++i) {
    Merge& merge = merges[i];
    Tensor value = arriving(merge, values.at(i));
    const Type type = value.element.type;
    if (!isFloat(type) && elementCount(value.shape) > 1 && !findings_.irregular.contains(ids[i])) {
      merge.place = {{}, builder_.newVariable("moved", type), merge.place.array};
      merge.start = std::exchange(value, {{}, number(0, type)});
    }
    builder_.assign(merge.place, value.element);
  }
  return merges;
}

/// What is to be stored in a merge's place.
Tensor KernelLowering::arriving(Merge& merge, Tensor value) {
  if (!value.array.empty()) {
    if (!merge.id) throw InputError("a combiner of pointers is not supported");
    if (findings_.roaming.contains(*merge.id)) value = anywhere(value);
    if (merge.place.array.empty()) merge.place.array = value.array;
    if (merge.place.array != value.array) findings_.roaming.insert(*merge.id);
  }
  if (!merge.start) return {merge.place.shape, value.element};
  std::optional<Expr> step = uniformStep(merge.value().element, value.element);
  if (!step && isUniform(merge.start->element) && isUniform(value.element))
    step = make(Op::Subtract, {value.element, merge.value().element});
  if (!step) findings_.irregular.insert(*merge.id);
  return {{}, step ? make(Op::Add, {merge.place.element, *step}) : merge.place.element};
}

/// Stores all the values at once. With `isLastUse`, nothing else will name their blocks.
void KernelLowering::pass(Merges& merges, Tensors values, bool isLastUse) {
  const auto isPlace = [&](const Expr& element) {
    return std::ranges::any_of(merges,
                               [&](auto& m) { return m.place.element.name == element.name; });
  };
  for (size_t i = 0; i < merges.size(); ++i) {
    Tensor& value = values.at(i);
    value = arriving(merges[i], value);
    if (value.element == merges[i].place.element) continue;
    value = isPlace(value.element) ? builder_.copy(value) : builder_.hold(value, "next");
  }
  for (size_t i = 0; i < merges.size(); ++i) {
    const Tensor &place = merges[i].place, &value = values[i];
    if (value.element == place.element) continue;
    const auto namesIt = [&](const Tensor& other) {
      return other.element.name == value.element.name;
    };
    const bool mayTakeOver = isLastUse && place.element.op == Op::Load &&
                             value.element.operands == place.element.operands &&
                             std::ranges::count_if(values, namesIt) == 1;
    if (!mayTakeOver || !builder_.reuse(place, value)) builder_.assign(place, value.element);
  }
}

/// Returns the operands of its last operation.
KernelLowering::Tensors KernelLowering::runBlock(const BasicBlock& block,
                                                 const Tensors& arguments) {
  if (block.operations.empty()) throw InputError("a block has no end");
  define(block.arguments, arguments);
  for (size_t i = 0; i + 1 < block.operations.size(); ++i) lower(block.operations[i]);
  return valuesOf(block.operations.back().operands);
}

KernelLowering::Tensors KernelLowering::runBody(const Body& body, const Tensors& arguments,
                                                std::span<const ValueId> results) {
  if (inCombiner_) return choose(body, body.at(0), arguments);
  return body.size() == 1 ? runBlock(body[0], arguments) : runGraph(body, arguments, results);
}

/// A body with early returns: each block runs if a branch has set its flag.
KernelLowering::Tensors KernelLowering::runGraph(const Body& body, const Tensors& arguments,
                                                 std::span<const ValueId> results) {
  std::vector<const BasicBlock*> order;
  addInPostOrder(body.at(0), body, order);
  std::map<const BasicBlock*, std::pair<Expr, Merges>> entries;
  for (const BasicBlock* block : std::span(order).first(order.size() - 1)) {
    entries[block] = {builder_.newVariable("reached", Type::I32), mergesFor(block->arguments)};
    builder_.assign({{}, entries[block].first}, number(0, Type::I32));
  }
  Merges returned = mergesFor(results);
  const auto follow = [&](const Edge& edge) {
    auto& [flag, merges] = entries.at(edge.to);
    pass(merges, valuesOf(edge.arguments), false);
    builder_.assign({{}, flag}, number(1, Type::I32));
  };
  const auto visit = [&](const BasicBlock& block, const Tensors& given) {
    const Tensors operands = runBlock(block, given);
    const std::vector<Edge> edges = edgesFrom(block, body);
    if (edges.empty()) return pass(returned, operands, false);
    if (edges.size() == 1) return follow(edges[0]);
    builder_.add({If{operands[0].element, builder_.collect([&] { follow(edges[0]); }),
                     builder_.collect([&] { follow(edges[1]); })}});
  };
  visit(body[0], arguments);
  for (auto block = order.rbegin() + 1; block != order.rend(); ++block)
    builder_.when(entries[*block].first, [&] { visit(**block, valuesIn(entries[*block].second)); });
  return valuesIn(returned);
}

/// In a combiner each element takes its own way, so all ways are worked out.
KernelLowering::Tensors KernelLowering::choose(const Body& body, const BasicBlock& block,
                                               const Tensors& arguments) {
  Tensors operands = runBlock(block, arguments);
  std::vector<Tensors> ways;
  for (const Edge& edge : edgesFrom(block, body))
    ways.push_back(choose(body, *edge.to, valuesOf(edge.arguments)));
  if (ways.size() < 2) return ways.empty() ? operands : ways[0];
  return selected(operands[0], ways[0], ways[1]);
}

void KernelLowering::forLoop(const Operation& operation) {
  const BasicBlock& block = operation.block(0);
  const auto wide = [&](size_t index) {
    return converted(Type::I64, operand(operation, index).element);
  };
  Merges merges = enterLoop(std::span(block.arguments).subspan(1),
                            valuesOf(std::span(operation.operands).subspan(3)));
  // Counted in 64 bits, the last step cannot wrap round.
  const Expr counter = builder_.newVariable(module_.values[block.arguments[0]].name, Type::I64);
  builder_.assign({{}, counter}, wide(0));
  Block body = builder_.collect([&] {
    Tensors arguments = valuesIn(merges);
    arguments.insert(
        arguments.begin(),
        builder_.copy({{}, cast(kindOf(block.arguments[0]).held, counter)}, counter.name));
    pass(merges, runBlock(block, arguments));
  });
  body.push_back({Assign{counter, make(Op::Add, {counter, wide(2)})}});
  builder_.add(
      {loopWhile(builder_.freshName("turn"), make(Op::Less, {counter, wide(1)}), std::move(body))});
  define(operation.results, valuesIn(merges));
}

void KernelLowering::whileLoop(const Operation& operation) {
  Merges merges = enterLoop(operation.block(0).arguments, valuesOf(operation.operands));
  const Expr going = builder_.newVariable("going", Type::I32);
  builder_.assign({{}, going}, number(1, Type::I32));
  Tensors passed;
  Block body = builder_.collect([&] {
    passed = runBlock(operation.block(0), valuesIn(merges));
    builder_.assign({{}, going}, passed.at(0).element);
    passed.erase(passed.begin());
    builder_.when(going, [&] { pass(merges, runBlock(operation.block(1), passed)); });
  });
  builder_.add({loopWhile(builder_.freshName("turn"), going, std::move(body))});
  define(operation.results, passed);
}

void KernelLowering::branch(const Operation& operation) {
  const Tensor condition = operand(operation, 0);
  const auto arm = [&](size_t index) {
    return operation.bodies.at(index).empty() ? Tensors() : runBlock(operation.block(index), {});
  };
  if (inCombiner_) {
    Tensors then = arm(0);
    return define(operation.results, selected(condition, std::move(then), arm(1)));
  }
  Merges merges = mergesFor(operation.results);
  builder_.add({If{condition.element, builder_.collect([&] { pass(merges, arm(0)); }),
                   builder_.collect([&] { pass(merges, arm(1)); })}});
  define(operation.results, valuesIn(merges));
}

void KernelLowering::callFunction(const Operation& operation) {
  const auto callee = module_.functions.find(operation.text("callee"));
  if (callee == module_.functions.end()) throw InputError("it calls a function that has no body");
  define(operation.results,
         runBody(callee->second.bodies.at(0), valuesOf(operation.operands), operation.results));
}

}  // namespace lw::triton

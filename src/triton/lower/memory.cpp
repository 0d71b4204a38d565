#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/error.h"
#include "triton/lower/lowering.h"

namespace lw::triton {
namespace {

/// So many elements side by side lie under at most two of the locks of runtime/instance.h.
constexpr int64_t kLongestAtomicRun = 256;

Expr scaled(const Expr& offset, int factor) {
  return factor == 1 || offset == integer(0) ? offset
                                             : make(Op::Multiply, {offset, integer(factor)});
}

/// The new value of an element under `tt.atomic_rmw`.
Expr modified(int64_t code, const ElementKind& kind, const Expr& old, const Expr& value) {
  constexpr std::array kOperations = {"andi",  "ori",   "xori",  "addi", "addf",
                                      "maxsi", "minsi", "maxui", "minui"};
  if (code > std::ssize(kOperations)) return value;
  const std::string name = kOperations.at(code - 1);
  if (isFloat(kind.held) && name != "addf")
    return extremeNumber(name.starts_with("max"), old, value);
  return *elementOf({"arith." + name}, kind, kind, {old, value});
}

}  // namespace

std::string KernelLowering::arrayFor(Origin origin, Type element) {
  for (const Array& array : instance_.region.arrays)
    if (instance_.origins.at(array.name) == origin && array.element == element) return array.name;
  const bool isArgument = origin.kind == Origin::Kind::Argument;
  findings_.usesAllMemory = findings_.usesAllMemory || !isArgument;
  std::string name =
      builder_.freshName(isArgument ? instance_.parameters[origin.index].name : "memory");
  instance_.region.arrays.push_back({name, element, {integer(1)}});
  instance_.origins[name] = origin;
  return name;
}

Type KernelLowering::elementTypeOf(const std::string& array) const {
  return std::ranges::find(instance_.region.arrays, array, &Array::name)->element;
}

std::string KernelLowering::memoryOf(const std::string& name) const {
  if (std::ranges::count(instance_.region.arrays, name, &Array::name) == 0) return name;
  if (options_.mayOverlap || findings_.usesAllMemory) return "#memory";
  return fmt::format("#{}", instance_.origins.at(name).index);
}

Expr KernelLowering::addressOf(const Tensor& pointers) {
  const Origin origin = instance_.origins.at(pointers.array);
  Expr bytes = scaled(pointers.element, bytesOf(elementTypeOf(pointers.array)));
  if (origin.kind == Origin::Kind::AllMemory) return bytes;
  return make(Op::Add,
              {scalarFrom({Origin::Kind::Address, origin.index}, "address", Type::I64), bytes});
}

/// As on a GPU, an address must be a multiple of its element's size.
Tensor KernelLowering::pointersAt(const Extents& shape, Expr address, Type element) {
  const Expr shift = integer(std::countr_zero(static_cast<unsigned>(bytesOf(element))));
  return {shape, make(Op::ShiftRight, {std::move(address), shift}),
          arrayFor({Origin::Kind::AllMemory}, element)};
}

Tensor KernelLowering::anywhere(const Tensor& pointers) {
  if (instance_.origins.at(pointers.array).kind == Origin::Kind::AllMemory) return pointers;
  Tensor base = pointersAt(pointers.shape, addressOf({{}, integer(0), pointers.array}),
                           elementTypeOf(pointers.array));
  base.element = make(Op::Add, {base.element, pointers.element});
  return base;
}

void KernelLowering::onPointers(const Operation& operation) {
  const ValueId id = operation.results[0];
  const Type element = kindOf(id).stored;
  Tensor result = operand(operation, 0);
  if (operation.name == "tt.addptr") {
    const Expr step = converted(Type::I64, operand(operation, 1).element);
    result.element = result.element == integer(0) ? step : make(Op::Add, {result.element, step});
  } else if (operation.name == "tt.ptr_to_int") {
    result = {result.shape, addressOf(result)};
  } else if (operation.name == "tt.int_to_ptr") {
    result = pointersAt(result.shape, result.element, element);
  } else if (operation.name == "tt.bitcast") {
    const int ratio = bytesOf(elementTypeOf(result.array)) / bytesOf(element);
    result = ratio == 0 && result.element != integer(0)
                 ? pointersAt(result.shape, addressOf(result), element)
                 : Tensor{result.shape, scaled(result.element, ratio),
                          arrayFor(instance_.origins.at(result.array), element)};
  } else if (operation.name == "arith.select") {
    Tensor then = operand(operation, 1), otherwise = operand(operation, 2);
    if (then.array != otherwise.array) then = anywhere(then), otherwise = anywhere(otherwise);
    result = {then.shape, make(Op::Select, {result.element, then.element, otherwise.element}),
              then.array};
  } else {
    throw InputError(fmt::format("the operation {} is not supported", operation.name));
  }
  define(id, std::move(result));
}

/// The element that an operation's first operand points to.
Expr KernelLowering::access(const Operation& operation, const std::optional<Expr>& mask, bool reads,
                            bool writes) {
  const Tensor& pointers = operand(operation, 0);
  const Type type = elementTypeOf(pointers.array);
  const auto [kind, parameter] = instance_.origins.at(pointers.array);
  Expr element = inArray(pointers.array, type, pointers.element);
  if (kind == Origin::Kind::AllMemory) {
    instance_.hasHiddenEffects = instance_.hasHiddenEffects || writes;
    return element;
  }
  if (reads) instance_.read.insert(parameter);
  if (writes) findings_.written.insert(parameter);
  if (!options_.checksBounds) return element;

  const Expr byte = scaled(pointers.element, bytesOf(type));
  const Expr first = scalarFrom({Origin::Kind::FirstByte, parameter}, "first", Type::I64);
  const Expr end = scalarFrom({Origin::Kind::EndByte, parameter}, "end", Type::I64);
  const Expr misses =
      make(Op::Or, {make(Op::Less, {byte, first}),
                    make(Op::Greater, {make(Op::Add, {byte, integer(bytesOf(type))}), end})});
  failIfAny({pointers.shape, mask ? make(Op::And, {*mask, misses}) : misses}, pointers.element,
            notice(operation, writes ? "a store" : "a load", parameter));
  return element;
}

std::optional<Expr> KernelLowering::maskOf(const Operation& operation, size_t index) const {
  if (index >= operation.operands.size() ||
      operand(operation, index).element == number(1, Type::I32))
    return std::nullopt;
  return operand(operation, index).element;
}

void KernelLowering::load(const Operation& operation) {
  const ValueId id = operation.results.at(0);
  const ElementKind& kind = kindOf(id);
  if (module_.values[id].isPointer) throw InputError("a load of pointers is not supported");
  const bool isVolatile =
      operation.attributes.contains("isVolatile") && operation.number("isVolatile") != 0;
  const std::optional<Expr> mask = maskOf(operation, 1);
  const Expr element = access(operation, mask, true, false);
  if (isVolatile) barrier(operation);
  Tensor tensor{module_.values[id].shape, kind.decoded(element)};
  if (mask) {
    const Expr other =
        operation.operands.size() > 2 ? operand(operation, 2).element : number(0, kind.held);
    tensor.element = make(Op::Select, {*mask, tensor.element, other});
  }
  // What nothing changes may be read whenever it is needed.
  const bool mayChange = isVolatile || options_.mayOverlap || findings_.usesAllMemory ||
                         findings_.written.contains(instance_.origins.at(element.name).index);
  define(id, mayChange ? builder_.hold(tensor, module_.values[id].name) : tensor);
}

void KernelLowering::store(const Operation& operation) {
  const std::optional<Expr> mask = maskOf(operation, 2);
  const Tensor target{operand(operation, 0).shape, access(operation, mask, false, true)};
  builder_.assign(target, kindOf(operation.operands[0]).encoded(operand(operation, 1).element),
                  mask);
}

/// All atomics take locks, so that neighbouring elements are updated as vectors, whatever their
/// type.
void KernelLowering::atomic(const Operation& operation) {
  const std::string name = operation.name.substr(operation.name.find('_') + 1);
  const ElementKind& kind = kindOf(operation.operands.at(0));
  const Tensor pointers = operand(operation, 0);
  const Extents& shape = pointers.shape;
  const auto mask = name == "cas" ? std::nullopt : maskOf(operation, name == "load" ? 1 : 2);
  const Expr element = access(operation, mask, name != "store", name != "load");
  const Tensor old = builder_.newBlock("old", shape, kind.held);

  Expr current = kind.decoded(element);
  if (mask) current = make(Op::Select, {*mask, current, number(0, kind.held)});
  Expr value = name == "load" ? old.element : operand(operation, name == "cas" ? 2 : 1).element;
  std::optional<Expr> guard = mask;
  if (name == "rmw") value = modified(operation.number("atomic_rmw_op"), kind, old.element, value);
  if (name == "cas") {
    const auto bitsOf = [&](const Expr& x) {
      return converted(kind.bits == 64 ? Type::I64 : Type::I32,
                       reinterpreted(integerType(bytesOf(kind.stored), true), kind.encoded(x)));
    };
    guard = make(Op::Equal, {bitsOf(old.element), bitsOf(operand(operation, 1).element)});
  }

  const bool isRun = !shape.empty() && countsUp(pointers.element, axisName(shape.size() - 1));
  const int64_t width = isRun ? std::min(shape.back(), kLongestAtomicRun) : 1;
  forEachPiece(shape, width, [&](const auto& pieceOf) {
    const auto partOf = [&](const Expr& whole) { return pieceOf({shape, whole}).element; };
    const Tensor addresses = pieceOf({shape, addressOf(pointers)});
    const Tensor first = isRun ? sliceOf(addresses, shape.size() - 1, 0) : addresses;
    const std::vector<Expr> span = {builder_.hold(first, "at").element,
                                    integer(width * bytesOf(kind.stored))};
    builder_.effect("lw_lock", span);
    builder_.assign(pieceOf(old), partOf(current));
    if (name != "load")
      builder_.assign(pieceOf({shape, element}), partOf(kind.encoded(value)),
                      guard ? std::optional(partOf(*guard)) : std::nullopt);
    builder_.effect("lw_unlock", span);
  });
  if (!operation.results.empty()) define(operation.results[0], old);
}

void KernelLowering::barrier(const Operation& /*operation*/) { builder_.effect("lw_fence"); }

}  // namespace lw::triton

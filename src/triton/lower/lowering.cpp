#include "triton/lower/lowering.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/extremes.h"
#include "support/error.h"

namespace lw::triton {
namespace {

/// A value that is used twice is computed twice, up to these.
constexpr int kMostRepeatedWeight = 3, kMostRepeatedNodes = 150;
constexpr int kMostNodes = 600;

}  // namespace

KernelLowering::KernelLowering(const TtirModule& module, const InstanceOptions& options,
                               Findings& findings)
    : module_(module),
      options_(options),
      findings_(findings),
      builder_([this](const std::string& name) { return memoryOf(name); }),
      values_(module.values.size()),
      current_(&module.entry()) {}

Instance KernelLowering::run() && {
  Region& region = instance_.region;
  try {
    const Body& body = module_.entry().bodies.at(0);
    region.body = builder_.finish(builder_.collect([&] {
      bindParameters();
      runBody(body, valuesOf(body.at(0).arguments), {});
    }));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", module_.placeOf(*current_), error.what()));
  }
  region.function = module_.entryName;
  region.mathErrno = false;
  for (Array& array : region.arrays)
    array.restricted = std::ranges::count(region.arrays, memoryOf(array.name),
                                          [&](auto& other) { return memoryOf(other.name); }) == 1;
  instance_.written = findings_.written;
  return std::move(instance_);
}

void KernelLowering::bindParameters() {
  for (const ValueId id : module_.entry().block(0).arguments) {
    const SsaValue& parameter = module_.values[id];
    const Origin origin{Origin::Kind::Argument, instance_.parameters.size()};
    const ElementKind& kind = kindOf(id);
    instance_.parameters.push_back(parameter);
    if (parameter.isPointer) {
      values_[id] = {{}, integer(0), arrayFor(origin, kind.stored)};
    } else {
      define(id, {{}, kind.rounded(scalarFrom(origin, parameter.name, kind.held))});
    }
  }
}

void KernelLowering::lower(const Operation& operation) {
  const Operation* outer = std::exchange(current_, &operation);
  dispatch(operation);
  current_ = outer;
}

void KernelLowering::dispatch(const Operation& operation) {
  using Self = KernelLowering;
  using Handlers = std::map<std::string_view, void (Self::*)(const Operation&)>;
  static const Handlers kAnywhere = {{"arith.constant", &Self::constant},
                                     {"ub.poison", &Self::constant},
                                     {"tt.get_program_id", &Self::gridValue},
                                     {"tt.get_num_programs", &Self::gridValue},
                                     {"scf.if", &Self::branch},
                                     {"tt.call", &Self::callFunction}};
  static const Handlers kOutsideCombiners = {{"tt.make_range", &Self::range},
                                             {"tt.splat", &Self::broadcast},
                                             {"tt.broadcast", &Self::broadcast},
                                             {"tt.reshape", &Self::reshape},
                                             {"tt.expand_dims", &Self::reshape},
                                             {"tt.unsplat", &Self::reshape},
                                             {"tt.trans", &Self::transpose},
                                             {"tt.join", &Self::join},
                                             {"tt.cat", &Self::join},
                                             {"tt.split", &Self::split},
                                             {"tt.gather", &Self::gather},
                                             {"tt.load", &Self::load},
                                             {"tt.store", &Self::store},
                                             {"tt.atomic_rmw", &Self::atomic},
                                             {"tt.atomic_cas", &Self::atomic},
                                             {"tt.atomic_load", &Self::atomic},
                                             {"tt.atomic_store", &Self::atomic},
                                             {"ttg.barrier", &Self::barrier},
                                             {"gpu.barrier", &Self::barrier},
                                             {"scf.for", &Self::forLoop},
                                             {"scf.while", &Self::whileLoop},
                                             {"tt.reduce", &Self::reduce},
                                             {"tt.scan", &Self::scan},
                                             {"tt.map_elementwise", &Self::mapElements},
                                             {"tt.histogram", &Self::histogram},
                                             {"tt.dot", &Self::dot},
                                             {"tt.print", &Self::print},
                                             {"tt.assert", &Self::assertion}};
  const std::string& name = operation.name;
  if (name == "llvm.intr.assume") return;
  if (kAnywhere.contains(name)) return (this->*kAnywhere.at(name))(operation);
  if (!kOutsideCombiners.contains(name)) return elementwise(operation);
  if (inCombiner_) throw InputError(fmt::format("{} is not supported in a combiner", name));
  (this->*kOutsideCombiners.at(name))(operation);
}

void KernelLowering::define(ValueId id, Tensor tensor) {
  const SsaValue& value = module_.values[id];
  const int weight = value.isPointer ? 0 : weightOf(tensor), nodes = nodeCount(tensor.element);
  const bool isCostly = weight > kMostRepeatedWeight || nodes > kMostRepeatedNodes;
  const bool holds = isUniform(tensor.element) || (value.uses > 1 && isCostly) ||
                     (value.usedInInnerLoop && weight > 0) || nodes > kMostNodes;
  values_[id] = holds ? builder_.hold(tensor, value.name) : std::move(tensor);
}

void KernelLowering::define(std::span<const ValueId> ids, const Tensors& tensors) {
  for (size_t i = 0; i < ids.size(); ++i) define(ids[i], tensors.at(i));
}

KernelLowering::Tensors KernelLowering::valuesOf(std::span<const ValueId> ids) const {
  Tensors tensors(ids.size());
  std::ranges::transform(ids, tensors.begin(), [&](ValueId id) { return values_[id]; });
  return tensors;
}

const Tensor& KernelLowering::operand(const Operation& operation, size_t index) const {
  return values_[operation.operands.at(index)];
}

const ElementKind& KernelLowering::kindOf(ValueId id) const {
  return ElementKind::named(module_.values[id].element);
}

Expr KernelLowering::scalarFrom(Origin origin, std::string_view hint, Type type) {
  for (const Scalar& scalar : instance_.region.scalars)
    if (instance_.origins.at(scalar.name) == origin) return variable(scalar.name, type);
  const std::string name = builder_.freshName(hint);
  instance_.region.scalars.push_back({name, type});
  instance_.origins[name] = origin;
  return variable(name, type);
}

void KernelLowering::constant(const Operation& operation) {
  const ValueId id = operation.results.at(0);
  const SsaValue& value = module_.values[id];
  const ElementKind& kind = kindOf(id);
  if (value.isPointer) return define(id, pointersAt(value.shape, integer(0), kind.stored));
  if (operation.name == "ub.poison") return define(id, {value.shape, number(0, kind.held)});

  std::string text = operation.attribute("value");
  text = text.substr(text.starts_with("dense") ? 5 : 0);
  text = text.substr(0, text.find(':'));
  if (text.find('"') != std::string::npos) throw InputError("so long a constant is not supported");
  std::vector<Expr> elements;
  constexpr std::string_view kBetween = "<>[], ";
  for (size_t at = 0; (at = text.find_first_not_of(kBetween, at)) != std::string::npos;) {
    const size_t start = std::exchange(at, text.find_first_of(kBetween, at));
    elements.push_back(kind.constant(text.substr(start, at - start)));
  }
  if (elements.size() == 1) return define(id, {value.shape, elements[0]});
  const Tensor block = builder_.newBlock(value.name, value.shape, kind.held);
  for (int64_t e = 0; e < std::ssize(elements); ++e)
    builder_.assign({{}, lw::load(block.element.name, kind.held, {indexOf(e)})}, elements[e]);
  define(id, block);
}

void KernelLowering::range(const Operation& operation) {
  const Extents& shape = module_.values[operation.results.at(0)].shape;
  define(operation.results[0],
         {shape, cast(Type::I32, indexOf(along(shape, 0) + operation.number("start")))});
}

void KernelLowering::gridValue(const Operation& operation) {
  const bool isId = operation.name == "tt.get_program_id";
  const Origin origin{isId ? Origin::Kind::ProgramId : Origin::Kind::ProgramCount,
                      static_cast<size_t>(operation.number("axis"))};
  define(operation.results.at(0), {{}, scalarFrom(origin, isId ? "pid" : "programs", Type::I32)});
}

void KernelLowering::elementwise(const Operation& operation) {
  const auto refuse = [&] {
    throw InputError(fmt::format("the operation {} is not supported", operation.name));
  };
  if (operation.results.size() != 1 || operation.operands.empty()) refuse();
  const ValueId id = operation.results[0];
  if (module_.values[id].isPointer || operation.name == "tt.ptr_to_int")
    return onPointers(operation);
  Extents shape;
  std::vector<Expr> elements;
  for (const Tensor& tensor : valuesOf(operation.operands)) {
    if (!tensor.shape.empty()) shape = tensor.shape;
    elements.push_back(tensor.element);
  }
  std::optional<Expr> element =
      elementOf(operation, kindOf(operation.operands[0]), kindOf(id), elements);
  if (!element) refuse();
  define(id, {shape, std::move(*element)});
}

Expr KernelLowering::notice(const Operation& operation, std::string text,
                            std::optional<size_t> parameter) {
  instance_.notices.push_back({module_.placeOf(operation), std::move(text), parameter});
  return integer(std::ssize(instance_.notices) - 1);
}

void KernelLowering::print(const Operation& operation) {
  instance_.hasHiddenEffects = true;
  const Expr prefix = notice(operation, operation.text("prefix"));
  if (operation.operands.empty()) builder_.effect("lw_show_text", {prefix});
  for (size_t index = 0; index < operation.operands.size(); ++index) {
    const ElementKind& kind = kindOf(operation.operands[index]);
    Tensor shown = operand(operation, index);
    if (!shown.array.empty())
      shown = {shown.shape, addressOf(shown)};
    else if (!isFloat(kind.held) && operation.numbers("isSigned").at(index) == 0)
      shown.element = kind.asUnsigned(shown.element);
    const Type type = shown.element.type;
    forEachPiece(shown.shape, 1, [&](const auto& pieceOf) {
      builder_.effect(isFloat(type)      ? "lw_show_real"
                      : isUnsigned(type) ? "lw_show_unsigned"
                                         : "lw_show_integer",
                      {prefix, pieceOf({shown.shape, indexOf(flatPlace(shown.shape))}).element,
                       pieceOf(shown).element});
    });
  }
}

void KernelLowering::assertion(const Operation& operation) {
  const Tensor& holds = operand(operation, 0);
  failIfAny({holds.shape, make(Op::Not, {holds.element})}, integer(0),
            notice(operation, "assertion failed: " + operation.text("message")));
}

/// Reports the greatest `detail` among the elements that fail.
void KernelLowering::failIfAny(const Tensor& fails, const Expr& detail, const Expr& notice) {
  const Expr none = smallestOf(Type::I64), worst = builder_.newVariable("worst", Type::I64);
  builder_.fillAhead({{}, worst}, none);
  builder_.reduce({fails.shape, worst},
                  make(Op::Max, {worst, make(Op::Select, {fails.element, detail, none})}));
  builder_.when(make(Op::NotEqual, {worst, none}), [&] {
    builder_.effect("lw_fault", {notice, worst});
    builder_.add({Fail{}});
  });
}

Instance lowerKernel(const TtirModule& module, const InstanceOptions& options) {
  for (Findings findings;;) {
    const Findings known = findings;
    Instance instance = KernelLowering(module, options, findings).run();
    if (findings == known) return instance;
  }
}

}  // namespace lw::triton

#pragma once

#include <span>

#include "triton/instance.h"
#include "triton/lower/arithmetic.h"
#include "triton/lower/nest_builder.h"

namespace lw::triton {

/// What a lowering hopes is not so. It is done again until it finds nothing new.
struct Findings {
  std::set<size_t> written;  ///< Parameters.
  bool usesAllMemory = false;
  std::set<ValueId> roaming;    ///< Pointers that control flow takes to several arrays.
  std::set<ValueId> irregular;  ///< Integers in a loop whose elements do not all move alike.

  bool operator==(const Findings&) const = default;
};

/// Walks a kernel's operations in order, into every function that is called.
class KernelLowering {
 public:
  KernelLowering(const TtirModule& module, const InstanceOptions& options, Findings& findings);
  Instance run() &&;

 private:
  using Tensors = std::vector<Tensor>;

  /// Where a value waits while control flow goes round, or comes together.
  struct Merge {
    std::optional<ValueId> id;
    Tensor place;
    /// If set, `place` is one number, which is added to each of these elements.
    std::optional<Tensor> start;

    Tensor value() const;
  };
  using Merges = std::vector<Merge>;

  // lowering.cpp: values, and operations on elements.
  void bindParameters();
  void lower(const Operation& operation);
  void dispatch(const Operation& operation);
  void define(ValueId id, Tensor tensor);
  void define(std::span<const ValueId> ids, const Tensors& tensors);
  Tensors valuesOf(std::span<const ValueId> ids) const;
  const Tensor& operand(const Operation& operation, size_t index) const;
  const ElementKind& kindOf(ValueId id) const;
  Expr scalarFrom(Origin origin, std::string_view hint, Type type);
  void constant(const Operation& operation);
  void range(const Operation& operation);
  void gridValue(const Operation& operation);
  void elementwise(const Operation& operation);
  void print(const Operation& operation);
  void assertion(const Operation& operation);
  Expr notice(const Operation& operation, std::string text, std::optional<size_t> parameter = {});
  void failIfAny(const Tensor& fails, const Expr& detail, const Expr& notice);

  // shapes.cpp
  void broadcast(const Operation& operation);
  void reshape(const Operation& operation);
  void transpose(const Operation& operation);
  void join(const Operation& operation);
  void split(const Operation& operation);
  void gather(const Operation& operation);
  Tensor inShape(const Tensor& tensor, const Extents& shape);
  void forEachPiece(const Extents& shape, int64_t width,
                    const std::function<void(const std::function<Tensor(Tensor)>&)>& build);

  // memory.cpp
  std::string arrayFor(Origin origin, Type element);
  Type elementTypeOf(const std::string& array) const;
  std::string memoryOf(const std::string& name) const;
  Expr addressOf(const Tensor& pointers);
  Tensor pointersAt(const Extents& shape, Expr address, Type element);
  Tensor anywhere(const Tensor& pointers);
  void onPointers(const Operation& operation);
  Expr access(const Operation& operation, const std::optional<Expr>& mask, bool reads, bool writes);
  std::optional<Expr> maskOf(const Operation& operation, size_t index) const;
  void load(const Operation& operation);
  void store(const Operation& operation);
  void atomic(const Operation& operation);
  void barrier(const Operation& operation);

  // control.cpp
  Tensors runBody(const Body& body, const Tensors& arguments, std::span<const ValueId> results);
  Tensors runBlock(const BasicBlock& block, const Tensors& arguments);
  Tensors runGraph(const Body& body, const Tensors& arguments, std::span<const ValueId> results);
  Tensors choose(const Body& body, const BasicBlock& block, const Tensors& arguments);
  Merges mergesFor(std::span<const ValueId> ids);
  Merges enterLoop(std::span<const ValueId> ids, const Tensors& values);
  Tensor arriving(Merge& merge, Tensor value);
  void pass(Merges& merges, Tensors values, bool isLastUse = true);
  static Tensors valuesIn(const Merges& merges);
  void forLoop(const Operation& operation);
  void whileLoop(const Operation& operation);
  void branch(const Operation& operation);
  void callFunction(const Operation& operation);

  // reductions.cpp
  Tensors combine(const Operation& operation, const Tensors& arguments);
  bool reduceByOperator(const Operation& operation, size_t axis);
  Tensors foldSlices(const Operation& operation, const Tensors& inputs, size_t axis, int64_t width);
  void reduce(const Operation& operation);
  void scan(const Operation& operation);
  void mapElements(const Operation& operation);
  void histogram(const Operation& operation);

  // dot.cpp
  Tensor inPanels(Tensor right, int64_t width);
  void dot(const Operation& operation);

  const TtirModule& module_;
  const InstanceOptions& options_;
  Findings& findings_;
  Instance instance_;
  NestBuilder builder_;
  std::vector<Tensor> values_;
  /// Inside a combiner, operations on scalars are applied to whole blocks.
  bool inCombiner_ = false;
  const Operation* current_ = nullptr;
};

}  // namespace lw::triton

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "ir/region.h"
#include "triton/lower/tensor.h"

namespace lw::triton {

/// Collects the statements of a program instance. An operation on blocks joins an earlier nest of
/// its shape wherever that changes no result, and then finds that nest's values in temporaries.
class NestBuilder {
 public:
  /// Arrays with one answer from `memoryOf` may overlap.
  explicit NestBuilder(std::function<std::string(const std::string&)> memoryOf)
      : memoryOf_(std::move(memoryOf)) {}

  /// An identifier that no other call returns.
  std::string freshName(std::string_view hint);
  Expr newVariable(std::string_view hint, Type type);
  /// Memory for a tensor, in row-major order; a variable if it has one element.
  Tensor newBlock(std::string_view hint, const Extents& shape, Type type);

  enum class Fusion { Allowed, Never };
  /// `target = value` for all of the target's shape at once: every load comes before any store.
  void assign(const Tensor& target, const Expr& value,
              const std::optional<Expr>& guard = std::nullopt, Fusion fusion = Fusion::Allowed);
  /// Fills a new block before all else in the current body, where that keeps no nests apart.
  void fillAhead(const Tensor& block, const Expr& constant);
  /// `update` is `target OP term`, for each point of the target's shape. The target is part of a
  /// block, and may stay the same along some axes.
  void reduce(const Tensor& target, const Expr& update, Fusion fusion = Fusion::Allowed);

  /// The same values, computed now.
  Tensor hold(const Tensor& tensor, std::string_view hint = "t");
  /// The same values in a new block, even along the axes that they do not depend on.
  Tensor copy(const Tensor& tensor, std::string_view hint = "t");
  /// Tries to make `block`, which was filled in the current body, one with `old`, whose contents
  /// are no longer needed. Both come from newBlock().
  bool reuse(const Tensor& old, const Tensor& block);

  /// The statements that `build` adds, which are not added here.
  Block collect(const std::function<void()>& build);
  void add(Stmt statement);
  /// Calls a function of runtime/instance.h. Nothing moves past it.
  void effect(const std::string& function, std::vector<Expr> arguments = {});
  void when(const Expr& condition, const std::function<void()>& build);
  /// Builds a loop over [first, end), unless that has fewer than two values.
  void repeat(int64_t first, int64_t end, const std::function<void(const Affine&)>& build);

  /// Puts the declarations before the body, and leaves out what nothing reads.
  Block finish(Block body);

 private:
  struct Touch {
    Expr element;
    bool writes = false;
    bool isOwn = false;  ///< In a nest, each iteration has an element to itself.
  };

  /// A statement, or a nest that may still grow.
  struct Piece {
    Extents extents;
    Block body;
    std::vector<std::string> reductions;
    std::multimap<std::string, Touch> touches;  ///< By memory.
    bool isBarrier = false, isClosed = false;
  };

  void note(Piece& piece, const Block& block) const;
  static bool conflicts(const Piece& a, const Piece& b, bool inOneNest);
  void place(Piece piece);
  void append(Piece& nest, Piece piece);
  static Stmt loopsOf(Piece nest);

  std::function<std::string(const std::string&)> memoryOf_;
  std::vector<Piece> pieces_;
  Block declarations_;
  size_t nameCount_ = 0;
};

}  // namespace lw::triton

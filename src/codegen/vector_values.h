#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "codegen/code.h"
#include "codegen/vector_helpers.h"

namespace lw {

/// A value for each lane, as the C of one register or several. gcc keeps vectors that are wider
/// than the target's in memory, so wide types come in parts. No operator can split a part's text.
struct Vector {
  Type type = Type::F64;
  std::vector<std::string> parts;
};

/// Writes operations on vectors, and numbers the values so that each is worked out once.
class VectorValues {
 public:
  VectorValues(Code& code, int lanes, int registerBytes)
      : code_(code), lanes_(lanes), registerBytes_(registerBytes) {}

  int lanes() const { return lanes_; }
  /// That of the parts in which a type usually comes, and that of the parts of this vector.
  Shape shapeOf(Type type) const;
  Shape shapeOf(const Vector& vector) const;
  /// The type of masks that are as wide as one register allows.
  Type maskType() const;

  /// `part` is given the first lane of each.
  Vector build(Type type, const std::function<std::string(int)>& part) const;
  Vector splat(Type type, const std::string& scalar) const;
  /// 0, step, 2 * step and so on.
  Vector ramp(Type type, int64_t step) const;
  Vector infix(const Vector& a, std::string_view symbol, const Vector& b) const;
  /// A mask as wide as the operands.
  Vector compare(const Vector& a, std::string_view symbol, const Vector& b) const;
  Vector prefix(std::string_view symbol, const Vector& a) const;
  /// The same bits as another type of that size.
  Vector reinterpret(const Vector& a, Type type) const;
  Vector convert(const Vector& a, Type type);
  /// Calls a helper of the first operand's shape on each part.
  Vector apply(std::string_view operation, Type result, std::vector<Vector> operands);
  Vector blend(const Vector& mask, const Vector& then, const Vector& otherwise);
  /// The same, with the least delay after `update` rather than after `mask`.
  Vector merge(const Vector& mask, const Vector& update, const Vector& old);
  std::string any(const Vector& mask);
  /// Splits or joins parts until they have that many lanes.
  Vector regroup(Vector a, int lanesPerPart);

  /// The value as it is now, in constants.
  Vector named(Vector a);
  /// New variables, all zero.
  Vector declare(Type type);
  void assign(const Vector& variables, const Vector& value);
  /// The name of something that C can subscript with a lane's number.
  std::string subscriptable(const Vector& a);
  /// A new array with a zero for each lane, and its contents.
  std::pair<std::string, Vector> declareArray(Type type);

  /// What `compute` returned for this key, unless that is out of scope or a word of the key has
  /// been forgotten.
  Vector remembered(const std::string& key, const std::function<Vector()>& compute);
  /// To be called when the array or variable changes.
  void forget(const std::string& name);
  void forgetAll() { known_.clear(); }

  /// Scopes in which values may be named.
  void openIf(const std::string& condition);
  void otherwise();
  void close(size_t braces = 1);

 private:
  struct Known {
    Vector value;
    size_t depth;
    std::set<std::string> words;
  };

  std::string freshName() { return fmt::format("lw_v{}", nameCount_++); }
  void forgetScope();

  Code& code_;
  int lanes_, registerBytes_;
  std::map<std::string, Known> known_;
  size_t depth_ = 0, nameCount_ = 0;
};

/// Without the parentheses around it, if there are any.
std::string_view bare(std::string_view text);

}  // namespace lw

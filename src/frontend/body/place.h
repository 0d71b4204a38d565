#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/expr.h"

namespace lw {

constexpr int64_t kPointerBytes = 8;

/// How the call site refers to a piece of memory.
struct Spelling {
  /// An lvalue if `isNamed`. Otherwise a `char *`, as the way there leads through a member that
  /// the call site may not name.
  std::string text;
  bool isNamed = true;
  /// Bytes beyond `text`. If that is named, they lead to an anonymous member, and `bytes` is its
  /// size.
  int64_t offset = 0, bytes = 0;

  std::string address() const;
  std::string number(Type type) const;
  std::string pointer() const;
};

/// A pointer in the surrounding program, which the call site reads once.
struct HoistedPointer {
  std::string key, path;
  Spelling spelling;
  bool reachable = true;
  bool mayBeNull = true;  ///< False for a reference.
};

/// One level of subscripting.
struct Dimension {
  std::optional<Expr> subscript;  ///< Absent in `*p` and `p->x`.
  std::string text;               ///< The first element at this level, in C, if it is named.
  int64_t bytes = 0;              ///< Its size; 0 if known only at run time.
  int64_t extent = 0;             ///< Of an array's type.
  bool isRecord = false;
};

/// A member or a base class.
struct Member {
  std::string name;   ///< Tells it from the others, even if it is anonymous.
  std::string label;  ///< What it adds to the path; may be empty.
  int64_t offset = 0, recordBytes = 0;
  bool isNameable = false, isAnonymous = false, inUnion = false;
};

/// A piece of memory that an lvalue denotes, or a pointer points to.
struct Place {
  /// Tells objects apart: "w[0].p[0].x", with every subscript zero. In a local, only its members.
  std::string key;
  std::string path;             ///< The names that the user knows it by: "w.p.x".
  std::optional<size_t> local;  ///< Which of the region's own objects it lies in, if any.
  bool isNull = false;
  std::vector<Dimension> dimensions;
  bool endsInDimension = false;  ///< Whether pointer arithmetic moves the last dimension.

  // The rest describes memory of the surrounding program.
  Spelling spelling;
  std::vector<HoistedPointer> pointers;  ///< Those followed on the way.
  std::vector<std::string> layout;       ///< Conditions in C that confirm the offsets used.
  std::string
      rowTable;        ///< The address of the first row pointer, if the first dimension picks one.
  std::string record;  ///< The key of the element of an array of structs that it is a member of.
  bool isVariable = false, isRegister = false, isMember = false, inUnion = false;
  bool restricted = false;
  bool reachable = true;  ///< Whether a pointer might be used to change it.

  bool hasSubscripts() const;
  bool hasSameBase(const Place& other) const;
  /// The last pointer followed, unless it cannot be null.
  const HoistedPointer* nullablePointer() const;
  /// What a region is given to reach it, in C: its address or table, with every subscript zero.
  std::string base() const;

  Place member(const Member& member) const;
  /// The first element of the array that this is, or that hoisted() or rows() leads to.
  Place firstElement(Dimension dimension) const;
  /// What the pointer in this place leads to; it has no subscripts.
  Place hoisted(bool mayBeNull) const;
  /// The same for an element of a table of pointers, or a pointer in an array of structs.
  Place rows() const;
};

/// Where an lvalue or a pointer leads: to the first choice whose condition holds.
struct Choice {
  Place place;
  Expr condition = integer(1, Type::I32);  ///< That of the last choice is ignored.
};
using Target = std::vector<Choice>;

/// Replaces each place by where it leads.
Target flatMap(const Target& target, const std::function<Target(const Place&)>& next);
/// The value that the chosen place gives.
Expr chosen(const Target& target, const std::function<Expr(const Place&)>& value);
/// The conditions and subscripts.
std::vector<Expr*> exprsIn(Target& target);

}  // namespace lw

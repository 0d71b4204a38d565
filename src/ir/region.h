#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/expr.h"

namespace lw {

struct Stmt;
using Block = std::vector<Stmt>;

/// A new scalar or array with no value yet, visible to the end of its block.
struct Declare {
  std::string name;
  Type type;
  std::vector<int64_t> extents;  ///< Of an array, whose Loads have a subscript for each.
};

/// `target` is a Variable or a Load, and `value` has its type. `x += y` is written `x = x + y`.
struct Assign {
  Expr target, value;
};

/// What an OpenMP directive asserts of a loop: no iteration touches what another one writes, its
/// reductions aside. A private variable is declared in the body.
struct Sharing {
  bool forks = false;                   ///< As written, the loop starts threads of its own.
  std::vector<std::string> reductions;  ///< Scalars and arrays.
};

/// for (counter = first; condition; counter += step) body
struct For {
  Expr counter;           ///< An integer Variable.
  bool declares = false;  ///< Whether the loop declares its counter.
  Expr first, condition;
  int64_t step = 1;
  Block body;
  std::optional<Sharing> sharing;
};

struct If {
  Expr condition;
  Block then, otherwise;
};

/// Stands for an error path: code that ends the program or throws. A call that would reach it must
/// run as written.
struct Fail {};

struct Stmt {
  std::variant<Declare, Assign, For, If, Fail> node;
  int line = 0;
};

/// A scalar of the surrounding program. It is copied in, and copied back if `written`.
struct Scalar {
  std::string name;
  Type type;
  bool written = false;
  /// Whether the program may read it after the region (the region's next run aside).
  bool liveOut = false;
};

/// Element [s0]...[sn] lies `s0 * strides[0] + ... + sn * strides[n]` elements past the base.
struct Array {
  std::string name;
  Type element;
  /// I64 constants, or I64 scalars that are not written. Empty for a single element.
  std::vector<Expr> strides;
  /// The base is a table of pointers, and the first subscript picks one. strides[0] is then a
  /// constant that counts pointers; it is more than 1 if each is a member of a struct.
  bool rowPointers = false;
  /// Two such arrays do not overlap where either is written.
  bool restricted = false;
};

/// The memory that a scalar or a base was copied from, if an array might reach it.
struct Cell {
  int64_t bytes = 0;
  bool written = false;
};

/// What the user says of the run. Never affects results.
struct Hints {
  std::optional<std::string> hardware;
  std::map<std::string, int64_t> sizes;
  std::optional<int> maxThreads;
};

/// A marked piece of a program, free of the language that it was written in.
///
/// Names are C identifiers that do not start with "lw_". No declaration hides a scalar, an array or
/// another declaration; those in separate blocks may share a name.
///
/// A region is called with one argument slot for each scalar (its value), then each array (its
/// base), then each cell (its address).
struct Region {
  std::string file, function;
  int line = 0;  ///< Of the marker.
  std::vector<Scalar> scalars;
  std::vector<Array> arrays;
  std::vector<Cell> cells;
  Block body;
  Hints hints;
  bool signedWraps = false;  ///< -fwrapv: signed overflow is defined.
  bool mathErrno = true;     ///< Whether maths functions set errno.

  size_t arraySlot(size_t array) const { return scalars.size() + array; }
  size_t cellSlot(size_t cell) const { return scalars.size() + arrays.size() + cell; }
  size_t slotCount() const { return cellSlot(cells.size()); }
};

/// Such as "[3][8]"; empty for a scalar.
std::string boundsText(const Declare& declare);

/// Visits every statement, parents first.
void forEach(const Block& block, const std::function<void(const Stmt&)>& visit);

/// The region's declarations and loops as C-like text.
std::string toString(const Region& region);

}  // namespace lw

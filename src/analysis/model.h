#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/region.h"
#include "support/target.h"

namespace lw {

/// Values for a model's parameters.
using Sizes = std::map<std::string, int64_t>;

/// Something that statements load from and store to.
struct Buffer {
  enum class Kind {
    Array,      ///< One of the region's arrays, with the dimensions that its subscripts show.
    Scalar,     ///< One of the region's written scalars.
    Temporary,  ///< A local scalar: one element for each iteration of the loops around it.
  };
  Kind kind = Kind::Array;
  Type element = Type::F64;
  std::vector<Affine> strides;  ///< Of an Array, in elements; over the parameters.
  bool rowPointers = false;
};

/// `if (guard) target = value`, once for each point of `domain`. Every subscript is an Index.
struct Statement {
  std::string name;
  int line = 0;
  std::vector<std::string> iterators;  ///< Outermost first; each counts up by one.
  std::vector<int> loops;              ///< Identifies the source loop of each iterator.
  Constraints domain;
  Expr target, value;
  std::optional<Expr> guard;
  /// Set if `value` is `target OP term`, where `term` does not name the target and the
  /// floating-point mode lets the terms be combined in any order.
  std::optional<Op> reduction;
};

/// Pairs of instances that touch one element, at least one of them to write it. A statement
/// that reads its own target counts as only writing it.
struct Dependence {
  enum class Kind { Flow, Anti, Output };
  Kind kind = Kind::Flow;
  size_t source = 0, sink = 0;  ///< Statements; the source's instance runs first.
  Expr sourceAccess, sinkAccess;
  Constraints pairs;         ///< Over the source's iterators and the sink's; see asSink().
  bool reorderable = false;  ///< Both are updates of one reduction.
};

/// A value that is worked out once, before the loops.
struct Definition {
  std::string name;
  Expr value;
};

/// A region as integer sets and affine maps. It describes the region only when `assumptions` hold
/// and the arrays pass the tests of analysis/footprint.h.
struct Model {
  Region region;
  FpMode fp = FpMode::Reorder;
  std::set<std::string> parameters;  ///< The region's integers that bounds and subscripts use.
  std::vector<Definition> derived;   ///< Further parameters, each over those before it.
  std::vector<Expr> assumptions;     ///< Truth values over the parameters.
  std::map<std::string, Buffer> buffers;
  std::vector<Statement> statements;  ///< In source order.
  std::vector<Dependence> dependences;
  std::vector<Definition> exitValues;  ///< Of the loop counters that the program reads later.
};

/// Throws Refusal for a region that cannot be modelled. Leaves `dependences` empty.
Model buildModel(const Region& region, FpMode fp);

/// Calls them S0, S1 and so on.
void nameStatements(Model& model);

/// These list each access once.
std::vector<Expr> loadsOf(const Expr& expr);
std::vector<Expr> readsOf(const Statement& statement);
/// The target, then the other reads.
std::vector<Expr> accessesOf(const Statement& statement);
/// Those that every instance makes, whatever its guard and its `?:`, `&&` and `||` decide.
std::vector<Expr> certainAccessesOf(const Statement& statement);

bool touches(const Statement& statement, const std::string& buffer);
bool isWritten(const Model& model, const std::string& buffer);
/// Whether evaluating it on other operands could stop the program; its loads aside.
bool mayTrap(const Expr& expr);

/// The size of the widest value in it, subscripts and counters aside.
int widestBytes(const Expr& expr);

std::string toString(const Statement& statement);

}  // namespace lw

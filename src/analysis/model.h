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
    Temporary,  ///< A local variable: one copy for each iteration of the loops around it.
  };
  Kind kind = Kind::Array;
  Type element = Type::F64;
  std::vector<Affine> strides;  ///< Of an Array, in elements; over the parameters.
  bool rowPointers = false;
  std::vector<int64_t> extents;  ///< Of a local array, whose own subscripts come first.
  /// A private variable of an OpenMP loop that may be read before it is set. It then holds what the
  /// thread's previous iteration left in it.
  bool persists = false;
};

/// The bound in a domain of an iterator that has no affine one.
constexpr int64_t kEndless = int64_t{1} << 39;

/// How data cuts short a loop around a statement. Each statement in the loop has the same.
struct Limit {
  std::string iterator;
  /// If set, `value` is the number of iterations, and the iterator counts them from 0. Otherwise it
  /// is a flag that guards the statements, and the loop may end once that is 0.
  bool counts = false;
  Expr value;
  Constraints outside;  ///< The iterations of the loops around it in which the loop is reached.

  bool operator==(const Limit&) const = default;
};

/// `if (guard) target = value`, once for each point of `domain` within the limits. Subscripts are
/// as analysis/subscripts.h says.
struct Statement {
  std::string name;
  int line = 0;
  std::vector<std::string> iterators;  ///< Outermost first; each counts up by one.
  std::vector<int> loops;              ///< Identifies the source loop of each iterator.
  Constraints domain;
  Expr target, value;
  std::optional<Expr> guard;
  std::vector<Limit> limits;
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

/// A pass over data before the loops, which finds the least of `low` and the greatest of `high`.
/// Those are two more parameters, for the bounds of subscripts. If there are none, they are 0 and
/// -1.
struct Scan {
  std::string least, most;
  std::vector<std::string> iterators;
  Constraints domain;
  std::optional<Expr> guard;
  Expr low, high;
  bool forCaptures = false;  ///< It runs only in a call that is observed.
};

/// A pass over the iterations before the loops, to show that none of them takes an error path.
struct Check {
  int line = 0;
  std::vector<int> loops;  ///< As of a Statement.
  Scan scan;               ///< Its guard holds where one does; its values are 0.
  /// Whether it must stop at the first that does, as what the later ones read may not exist.
  bool inOrder = false;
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
  std::vector<Check> checks;          ///< They run in this order, before the scans.
  std::vector<Scan> scans;
  std::map<int, Sharing> sharedLoops;  ///< By Statement::loops.
  /// A written array and one that is only read, which may be passed the same pointer.
  std::set<std::pair<std::string, std::string>> twins;
  std::vector<Dependence> dependences;
  std::vector<Definition> exitValues;  ///< Of the loop counters that the program reads later.
};

/// Throws Refusal for a region that cannot be modelled. Leaves `dependences` empty.
Model buildModel(const Region& region, FpMode fp);

/// Calls them S0, S1 and so on.
void nameStatements(Model& model);

/// Visits the target, the value, the guard and the limits.
void forEachPart(Statement& statement, const std::function<void(Expr&)>& visit);
void forEachPart(Scan& scan, const std::function<void(Expr&)>& visit);

const Limit* limitOf(const Statement& statement, const std::string& iterator);
/// The domain, with a likely length for each endless loop. For estimates only.
Constraints likelyDomain(const Statement& statement);

/// Null if the region has none of that name.
const Scalar* findScalar(const Region& region, const std::string& name);
const Array* findArray(const Region& region, const std::string& name);

/// The number of loops around the declaration of the temporary that is accessed.
size_t depthOfTemporary(const Model& model, const Expr& access);

bool hasLoad(const Expr& expr);
/// These list each access once.
std::vector<Expr> loadsOf(const Expr& expr);
std::vector<Expr> readsOf(const Statement& statement);
/// The target, then the other reads.
std::vector<Expr> accessesOf(const Statement& statement);
/// Those that every instance makes, whatever its guard and its `?:`, `&&` and `||` decide.
std::vector<Expr> certainAccessesOf(const Statement& statement);

bool touches(const Statement& statement, const std::string& buffer);
bool forksAsWritten(const Model& model);
bool isWritten(const Model& model, const std::string& buffer);
/// Whether evaluating it on other operands could stop the program; its loads aside.
bool mayTrap(const Expr& expr);
/// Whether every copy of it rounds in the same way, whatever the compiler fuses.
bool isRepeatable(const Expr& expr, FpMode fp);

/// The size of its widest load or result, subscripts aside. Other arithmetic counts up to 4 bytes.
int widestBytes(const Expr& expr);

std::string toString(const Statement& statement);

}  // namespace lw

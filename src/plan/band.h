#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/subscripts.h"
#include "schedule/schedule.h"
#include "schedule/script.h"

namespace lw {

/// Perfectly nested loops, and what they hold. It ends at a parallel loop, and where tile loops
/// do. It stays meaningful while other loops change.
struct Band {
  /// An access, with its subscripts over the names of the loops.
  struct Use {
    size_t statement = 0;
    Expr expr;
    bool isTarget = false;
    bool isUnitStride = true;  ///< Whether the last subscript counts elements.
    bool isTemporary =
        false;             ///< Whether it is one that is not expanded, and so has no layout yet.
    bool isLocal = false;  ///< Whether it will live in a register.

    bool movesAlong(const std::string& loop) const { return usesIndex(expr, loop); }
    /// Whether that loop takes it from one element to the next in memory.
    bool isContiguous(const std::string& loop) const { return stepAlong(loop) == 1; }
    /// Whether that loop takes it to the next element or the one before, and `lanes` to another
    /// row.
    bool isTransposed(const std::string& loop, const std::string& lanes) const {
      return std::abs(stepAlong(loop)) == 1 && movesAlong(lanes) && stepAlong(lanes) == 0 &&
             !jumpsAlong(expr, lanes);
    }
    /// In elements, if the loop moves its last subscript alone; otherwise 0.
    int64_t stepAlong(const std::string& loop) const;
  };

  std::shared_ptr<const Model> model;
  std::vector<std::string> loops;  ///< Outermost first.
  std::vector<size_t> statements;
  std::vector<Use> accesses;
  bool isLeaf = false;  ///< Whether the innermost loop holds only statements.

  /// A step that names the band's first statement, and then `arguments`.
  Step step(std::string primitive, std::vector<std::string> arguments) const;
  /// Whether the statement touches another element of it in each instance.
  bool isStreamed(const Use& access) const;
  /// Grows with the distance in memory from one iteration to the next.
  double strideCost(const std::string& loop) const;
  /// From the longest stride to the shortest.
  std::vector<std::string> loopsByStride() const;
};

/// The most lanes that the band's statements can have.
int64_t lanesOf(const Band& band, const Target& target);

/// Whether the band's statements have a vector form, short of working lane by lane.
bool hasVectorForm(const Band& band);

/// The band that starts at the last loop of `path`.
Band bandAt(const Schedule& schedule, const Path& path);

/// One statement, with all the loops around it.
Band bandOfStatement(const Schedule& schedule, size_t statement);

/// All of them, outer ones first.
std::vector<Band> bandsOf(const Schedule& schedule);

}  // namespace lw

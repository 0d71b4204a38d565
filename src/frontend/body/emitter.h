#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontend/body/walk.h"
#include "support/error.h"

namespace lw {

/// Collects the statements of a region while nested code is lowered, and turns jumps into `if`s.
///
/// The locals that it declares have provisional names, all different; see body/tidy.h.
class Emitter {
 public:
  using Lower = std::function<void()>;
  /// Orders all that is opened or created.
  using Time = int;
  /// The end of some statements, to which they may jump.
  struct Label {
    Expr flag;
    Time opened = 0;
  };

  int line = 0;  ///< Of the statements that are added now.
  Refusal refusal(const std::string& reason, const std::string& advice = "") const {
    return {line, reason, advice};
  }

  void add(decltype(Stmt::node) node);
  void append(Block block);
  /// Adds to the outermost block, ahead of the statement that is being lowered.
  void appendOutermost(Block block);

  /// These return what `lower` adds, for the caller to place: in line, under a condition, or as the
  /// body of a loop.
  Block straight(const Lower& lower) { return collect(Kind::Straight, lower); }
  Block conditional(const Lower& lower) { return collect(Kind::Conditional, lower); }
  Block repeated(const Lower& lower) { return collect(Kind::Repeated, lower); }
  /// Like straight(), for statements that may jump() to their own end.
  Block upTo(const std::function<void(const Label&)>& lower);
  void jump(const Label& label);
  /// Whether the condition is that no jump to some label has been made.
  static bool isJumpTest(const Expr& condition);

  /// Adds `for (k = 0; k < count; k++)` around what `lower` adds.
  void countTo(const Expr& count, const std::function<void(const Expr& k)>& lower);
  /// A loop with no body yet, whose counter only counts its turns.
  For endlessLoop();
  static bool countsTurns(const For& loop);

  /// Declares a local in the block that was open at `home`. An incidental one is not a plain
  /// variable of the user's loops, and may be optimised away.
  std::string declare(Declare wanted, Time home, bool isIncidental = true);
  /// A new variable that holds the value, unless that is a constant.
  Expr keep(const std::string& name, Expr value);
  static std::string incidentalName(const std::string& wanted, int number);
  static bool isIncidental(const std::string& name);
  /// The name that was wanted; empty if this one is not provisional.
  static std::string wantedName(const std::string& name);

  /// Positions in the innermost block.
  size_t position() const { return open_.back().statements.size(); }
  Stretch since(size_t position) { return Stretch(open_.back().statements).subspan(position); }

  Time now() const { return clock_; }
  /// While the block of this time isOpen(), what is added now has run before all that follows.
  Time certainWithin() const;
  bool isOpen(Time block) const;
  /// The outermost open loop that began after `time`.
  std::optional<Time> loopSince(Time time) const;

  Block finish() && { return std::move(open_.front().statements); }

 private:
  enum class Kind { Straight, Conditional, Repeated };
  struct Open {
    Kind kind = Kind::Conditional;
    Time opened = 0;
    Block statements;
  };

  Block collect(Kind kind, const Lower& lower);
  std::string provisional(const std::string& wanted, bool isIncidental = true);

  std::vector<Open> open_{1};
  Time clock_ = 0;
  int names_ = 0, statements_ = 0;
};

}  // namespace lw

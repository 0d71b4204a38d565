#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/polyhedral/scheduler.h"
#include "support/target.h"

// Tells the scheduler which loops to keep innermost, from how SLP vectorises a small run. After
// Hammer, Genaud and Loechner, IMPACT 2026; see docs/scheduler.md.

namespace lw {

struct SlpOptions {
  /// Of the traced run. By default 8, or the number of lanes if that is more.
  std::optional<int64_t> size;
  bool weighsLocality = true;  ///< See packTrace().
  bool guidesFusion = true;    ///< Statements that share no vector are kept apart.
  bool followsTarget = true;   ///< If not, a vector has 32 bytes.

  /// The guide as it was published.
  static SlpOptions plain() { return {std::nullopt, false, false, false}; }
};

/// What packing found for one statement.
struct SlpAdvice {
  /// By iterator, how often it grows by one from a lane to the next.
  std::vector<int64_t> increments;
  /// The one with the most; the inner one of equals. None if nothing was counted.
  std::optional<std::string> iterator;
  int64_t instances = 0, nodes = 0;
  int group = 0;  ///< The same for statements that gain from sharing loops.
};

struct SlpSurvey {
  int64_t size = 0;  ///< Of the traced run; 0, with no advice, if none fits the quota.
  std::vector<SlpAdvice> statements;
};

SlpSurvey surveyBySlp(const Schedule& start, const Target& target, const SlpOptions& options = {});

/// The constraints that a survey asks for.
SchedulerOptions constraintsOf(const SlpSurvey& survey);

/// Both of the above. Never throws Refusal: past a quota, nothing is constrained.
SchedulerOptions guideBySlp(const Schedule& start, const Target& target,
                            const SlpOptions& options = {});

}  // namespace lw

#pragma once

#include "measure/library.h"
#include "search/proposal.h"

// A search turns two knobs besides those of the sketches: the width of the vectors, and the number
// of threads. The latter changes no loop, and so is no primitive: while a script is being tuned, it
// rides along as a last step, `team N`.

namespace lw {

/// What a build plans for. Not the build machine's count, so that builds are reproducible.
constexpr int kNominalThreads = 8;

/// What to plan for: the build's target and threads, or what the hints name if that is less.
Conditions plannedConditions(const Target& target, int threads, const Hints& hints);

/// A space with those two knobs.
struct TuningSpace {
  Space space;
  double work = 0;              ///< Of a call.
  bool isWidthSettled = false;  ///< By a hint.

  /// Its knobs come in an order in which the options of each depend only on those before it.
  Proposal at(const Decisions& decisions) const;

  /// About how many scripts a search could try: the product of the options that it starts with.
  double countScripts() const;
};

/// A script as the schedules file holds it, and its threads; see Variant::team.
struct TeamScript {
  Script script;
  int team = 0;
};
TeamScript splitTeam(Script script);
Script joinTeam(TeamScript parts);

/// Throws ScriptError or Refusal if a proposal's script has no kernel in that mode.
KernelSource kernelOf(const NormalForm& form, const Toolchain& toolchain, const Script& script,
                      FpMode fp);

}  // namespace lw

#include "codegen/thresholds.h"

#include <algorithm>

#include "analysis/subscripts.h"
#include "schedule/crossing.h"

namespace lw {
namespace {

/// gcc vectorises loops of unknown length only from -O3, and Clang from -O2.
bool vectorisesByItself(const Toolchain& toolchain) {
  std::string level;
  for (const std::string& flag : toolchain.flags)
    if (flag.starts_with("-O")) level = flag;
  return level == "-O3" || level == "-Ofast" ||
         (level == "-O2" && toolchain.identity.starts_with("clang"));
}

/// Whether it is plain arithmetic on neighbouring elements along its innermost loop.
bool isPlainStream(const Statement& statement) {
  if (statement.iterators.empty()) return true;
  const std::string& inner = statement.iterators.back();
  const auto isPlain = [&](const Expr& access) {
    const auto moves = [&](const Expr& subscript) { return usesIndex(subscript, inner); };
    const auto moving = std::ranges::find_if(access.operands, moves);
    return !isIndirect(access) &&
           (moving == access.operands.end() ||
            (moving == access.operands.end() - 1 && moving->index.coefficient(inner) == 1));
  };
  const auto isHard = [](const Expr& e) { return e.op == Op::Call || e.op == Op::Select; };
  return !statement.guard && !anyOf(statement.value, isHard) &&
         std::ranges::all_of(accessesOf(statement), isPlain);
}

bool runsTilesInOrder(const Node& loop) { return countsTiles(loop) && !loop.isThreaded(); }

/// The work of a statement counts as one, but one that reads much takes as long as several.
double weightOfWork(const Model& model) {
  constexpr double kUsualAccesses = 4, kMost = 8;
  double least = kMost;
  for (const Statement& statement : model.statements)
    least = std::min(least, std::ssize(accessesOf(statement)) / kUsualAccesses);
  return std::max(least, 1.0);
}

/// Whether any compiler can vectorise each of the innermost loops as written.
bool streamsAsWritten(const std::shared_ptr<const Model>& model) {
  if (!std::ranges::all_of(model->statements, isPlainStream)) return false;
  const Schedule source = sourceOrder(model);
  return std::ranges::none_of(crossingsOf(source), [](const Crossing& crossing) {
    return !crossing.loops.empty() && isInnermost(*crossing.loops.back()) &&
           crossing.isCarriedBy(crossing.loops);
  });
}

}  // namespace

Thresholds thresholdsOf(const Schedule& schedule) {
  // A fork costs a few microseconds, in which a packed tile does ten times the work of a stream.
  constexpr Thresholds kStreaming = {256, 50'000}, kPacked = {2048, 200'000};
  bool packs = false;
  forEachLoop(schedule, [&](const Path& path) { packs = packs || !path.back()->packs.empty(); });
  Thresholds own = packs ? kPacked : kStreaming;
  if (!packs) own.workPerThread /= weightOfWork(*schedule.model);
  // A sum's rounding depends on the threads, and equal calls should give equal results.
  const auto sumsReals = [](const Statement& s) { return s.reduction && isFloat(s.target.type); };
  if (std::ranges::none_of(schedule.model->statements, sumsReals)) own.workBeforeThreads = 4e6;
  // The loops as written would use all the threads, and would pay for the fork too.
  return forksAsWritten(*schedule.model) ? Thresholds{own.work, own.workPerThread / 25} : own;
}

int64_t leastFootprint(const Schedule& schedule, const std::shared_ptr<const Model>& written,
                       const Toolchain& toolchain) {
  bool holdsSums = false, streams = false;
  forEachLoop(schedule, [&](const Path& path) {
    holdsSums |= !path.back()->accumulators.empty();
    streams |= path.back()->streaming;
  });
  // Streaming drives out of the cache what would have stayed there.
  if (streams) return toolchain.target.l2Bytes;
  // Tiles across the sweeps of a stencil pay with short rows for keeping data in the cache.
  const bool tilesSweeps = schedule.model != written && !holdsSums &&
                           std::ranges::any_of(schedule.roots, runsTilesInOrder);
  if (!tilesSweeps || !vectorisesByItself(toolchain) || !streamsAsWritten(written)) return 0;
  // A volume needs far more points than a plane for its rows to be as long.
  const auto sweepsVolume = [](const Statement& s) { return s.iterators.size() > 3; };
  return std::ranges::any_of(written->statements, sweepsVolume) ? toolchain.target.l3Bytes / 4
                                                                : toolchain.target.l2Bytes / 4;
}

}  // namespace lw

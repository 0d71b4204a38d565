#include <algorithm>

#include "exports/exports.h"
#include "exports/stages.h"

namespace lw {
namespace {

constexpr const char* kHeader = R"(def schedule(sch, statements):
    """Schedule a TensorIR function in which each statement is a block in a nest of its own.

    `statements` maps a statement's name to its block and its loops, in the source's order.
    """
)";

std::string ownLoopsOf(const Stages& stages, size_t s) {
  std::string text = fmt::format("    {0}, {1} = statements[\"{0}\"]\n", stages.statement(s).name,
                                 unpacking(stages.namesOfIterators(s)));
  for (size_t i = 0; i < stages.statement(s).iterators.size(); ++i)
    for (const int64_t tile : stages.tilesOf(s, i))
      text += fmt::format("    {0}, {1} = sch.split({1}, [None, {2}])\n", stages.nameOf(s, i, tile),
                          stages.nameOf(s, i), tile);
  if (stages.isPermuted(s))
    text += fmt::format("    sch.reorder({})\n", fmt::join(stages.namesOfLoops(s), ", "));
  return text;
}

/// A merge replaces the loops, so they are looked up again.
std::string loopAround(const Stages& stages, const Node& node, size_t depth) {
  return fmt::format("sch.get_loops({})[{}]", stages.statement(statementsIn(node)[0]).name, depth);
}

/// From the inside out, as a merge wants a perfect nest above each of its loops.
std::string mergesIn(const Stages& stages, const Node& loop, size_t depth) {
  std::string text;
  Names parts;
  for (const Node& child : loop.children) {
    text += mergesIn(stages, child, depth + 1);
    parts.push_back(loopAround(stages, child, depth));
  }
  return parts.size() < 2 ? text
                          : text + fmt::format("    sch.merge({})\n", fmt::join(parts, ", "));
}

}  // namespace

std::string tvmSchedule(const Schedule& source, const Script& script) {
  ExportObstacles obstacles("TVM", script);
  const Stages stages(source, script, {"parallel", "vectorize", "unroll"}, obstacles);
  std::string text = kHeader;
  for (const size_t s : statementsIn(stages.schedule())) text += ownLoopsOf(stages, s);
  for (const Node& root : stages.schedule().roots) text += mergesIn(stages, root, 0);
  forEachLoop(stages.schedule(), [&](const Path& path) {
    const Node& node = *path.back();
    const std::string loop = loopAround(stages, node, path.size() - 1);
    if (node.mapping == Mapping::Parallel) text += fmt::format("    sch.parallel({})\n", loop);
    if (node.mapping == Mapping::Vector) text += fmt::format("    sch.vectorize({})\n", loop);
    if (node.mapping == Mapping::Unrolled) text += fmt::format("    sch.unroll({})\n", loop);
  });
  return text;
}

}  // namespace lw

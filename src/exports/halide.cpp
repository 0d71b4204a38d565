#include <algorithm>

#include "exports/exports.h"
#include "exports/stages.h"
#include "schedule/primitives.h"

namespace lw {
namespace {

constexpr const char* kHeader = R"(import halide as hl


def split(stage, loop, size):
    outer, inner = (type(loop)(f"{loop.name().replace('.', '_')}_{end}") for end in (size, "in"))
    stage.split(loop, outer, inner, size, hl.TailStrategy.GuardWithIf)
    return outer, inner


def schedule(statements):
    """Schedule a pipeline in which each statement is a stage that is computed at the root.

    `statements` maps a statement's name to its Func or update, and its Vars and RVars in the
    source's order. Stages that are to share a loop have the same Var for it.
    """
)";

bool shareALoop(const Schedule& schedule, size_t a, size_t b) {
  const Path loops = loopsAround(schedule, a);
  return !loops.empty() && loops[0]->rows.contains(b);
}

class HalideWriter {
 public:
  HalideWriter(const Schedule& source, const Script& script)
      : source_(source),
        script_(script),
        obstacles_("Halide", script),
        stages_(source, script, {"parallel", "vectorize", "unroll"}, obstacles_) {}

  std::string run() && {
    for (const Node& root : stages_.schedule().roots) {
      const std::vector<size_t> statements = statementsIn(root);
      const bool joins = canJoin(root);
      for (const size_t s : statements) writeStage(s);
      for (size_t i = 1; joins && i < statements.size(); ++i)
        writeJoin(statements[i - 1], statements[i]);
    }
    obstacles_.throwIfAny();
    return text_;
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += "    " + fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  /// Stages that depend on each other cannot share loops. If the source made them share, and not
  /// the script, they simply stay apart.
  bool canJoin(const Node& root) {
    const Model& model = *source_.model;
    const auto found = std::ranges::find_if(model.dependences, [&](const Dependence& d) {
      return d.source != d.sink && root.rows.contains(d.source) && root.rows.contains(d.sink);
    });
    if (found == model.dependences.end()) return root.rows.size() > 1;
    const std::string reason =
        fmt::format("{} depends on {}, so they cannot share a loop",
                    model.statements[found->sink].name, model.statements[found->source].name);
    line("# {}.", reason);
    Schedule schedule = source_;
    std::optional<size_t> joiner;
    for (size_t step = 0; step < script_.size(); ++step) {
      if (!shareALoop(schedule, found->source, found->sink)) joiner = step;
      if (!script_[step].primitive.empty()) applyStep(schedule, script_[step]);
    }
    if (joiner) obstacles_.add(*joiner, reason);
    return false;
  }

  void writeStage(size_t s) {
    const std::string& stage = stages_.statement(s).name;
    line("{0}, {1} = statements[\"{0}\"]", stage, unpacking(stages_.namesOfIterators(s)));
    for (size_t i = 0; i < stages_.statement(s).iterators.size(); ++i) {
      const std::string inner = stages_.nameOf(s, i);
      for (const int64_t tile : stages_.tilesOf(s, i)) {
        const std::string outer = stages_.nameOf(s, i, tile);
        line("{0}, {1} = split({2}, {1}, {3})", outer, inner, stage, tile);
      }
    }
    const Names names = stages_.namesOfLoops(s);
    const std::vector<StageLoop>& loops = stages_.loopsOf(s);
    // Halide's own order is that of the arguments from last to first, so this is always given.
    if (names.size() > 1)
      line("{}.reorder({})", stage, fmt::join(names.rbegin(), names.rend(), ", "));
    for (size_t d = 0; d < loops.size(); ++d) {
      const Mapping mapping = loops[d].node->mapping;
      if (mapping == Mapping::Parallel) line("{}.parallel({})", stage, names[d]);
      if (mapping == Mapping::Vector) line("{}.vectorize({})", stage, names[d]);
      if (mapping == Mapping::Unrolled) line("{}.unroll({})", stage, names[d]);
    }
  }

  /// With the first stage in the innermost loop that it shares with the one before it. Given a
  /// later one, Halide may repeat it in that one's inner loops.
  void writeJoin(size_t before, size_t s) {
    const std::vector<StageLoop>& loops = stages_.loopsOf(s);
    const size_t depth =
        std::ranges::count_if(
            loops, [&](const StageLoop& loop) { return loop.node->rows.contains(before); }) -
        1;
    const size_t first = loops[depth].node->rows.begin()->first;
    line("{}.compute_with({}, {})", stages_.statement(s).name, stages_.statement(first).name,
         stages_.namesOfLoops(first)[depth]);
  }

  const Schedule& source_;
  const Script& script_;
  ExportObstacles obstacles_;
  Stages stages_;
  std::string text_ = kHeader;
};

}  // namespace

std::string halideSchedule(const Schedule& source, const Script& script) {
  return HalideWriter(source, script).run();
}

}  // namespace lw

#include <algorithm>

#include "exports/exports.h"
#include "exports/stages.h"

namespace lw {
namespace {

constexpr const char* kHeader =
    R"(// Each statement is a linalg.generic on memrefs, with an attribute such as {statement = "S0"}, and
// with its dimensions in the source's order.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
)";

/// A tile of 1 makes a loop of a dimension. Handles are matched anew each time, as fusing loops
/// ends those into them.
class MlirWriter {
 public:
  MlirWriter(const Schedule& source, const Script& script)
      : obstacles_("MLIR's transform dialect", script), stages_(source, script, {}, obstacles_) {}

  std::string run() && {
    for (const Node& root : stages_.schedule().roots) write(root, 0);
    obstacles_.throwIfAny();
    return text_ + "    transform.yield\n  }\n}\n";
  }

 private:
  std::string newValue(const std::string& stem) { return fmt::format("%{}_{}", stem, ++values_); }

  std::string match(size_t s) {
    const std::string &name = stages_.statement(s).name, value = newValue(name);
    text_ += fmt::format(
        "    {} = transform.structured.match attributes {{statement = \"{}\"}} in %root : (!op) -> "
        "!op\n",
        value, name);
    return value;
  }

  /// Makes loops of those from `first` to `end`, whose iterators are in order. Returns the first.
  std::string tile(size_t s, std::string& handle, size_t first, size_t end) {
    const std::vector<StageLoop>& loops = stages_.loopsOf(s);
    std::vector<int64_t> sizes(stages_.statement(s).iterators.size());
    Names results = {newValue(stages_.statement(s).name)};
    for (size_t d = first; d < end; ++d) {
      const auto isCoarser = [&](const StageLoop& inner) {
        return inner.iterator == loops[d].iterator && inner.tile > loops[d].tile;
      };
      if (std::any_of(loops.begin() + d, loops.end(), isCoarser))
        obstacles_.add(fmt::format("loop {} of {} lies outside a loop over its tiles",
                                   loops[d].node->name, stages_.statement(s).name));
      sizes[loops[d].iterator] = loops[d].tile;
      results.push_back(newValue(stages_.nameOf(s, loops[d].iterator, loops[d].tile)));
    }
    text_ += fmt::format(
        "    {} = transform.structured.tile_using_for {} tile_sizes [{}] : (!op) -> ({})\n",
        fmt::join(results, ", "), handle, fmt::join(sizes, ", "),
        fmt::join(Names(results.size(), "!op"), ", "));
    handle = results[0];
    return results[1];
  }

  void write(const Node& node, size_t depth) {
    const std::vector<size_t> statements = statementsIn(node);
    if (statements.size() == 1) return writeOwnLoops(statements[0], depth);
    Names loops;
    for (const size_t s : statements) {
      std::string handle = match(s);
      loops.push_back(tile(s, handle, depth, depth + 1));
    }
    text_ += "    transform.apply_cse to %root : !op\n";  // Siblings need the very same bounds.
    for (size_t i = 1; i < loops.size(); ++i) {
      const std::string fused = newValue("fused");
      text_ += fmt::format("    {} = transform.loop.fuse_sibling {} into {} : (!op, !op) -> !op\n",
                           fused, loops[i - 1], loops[i]);
      loops[i] = fused;
    }
    for (const Node& child : node.children) write(child, depth + 1);
  }

  /// The loops inside the last tile loop stay dimensions of the operation.
  void writeOwnLoops(size_t s, size_t depth) {
    const std::vector<StageLoop>& loops = stages_.loopsOf(s);
    size_t end = loops.size();
    while (end > depth && loops[end - 1].tile == 1) --end;
    std::vector<size_t> order;
    for (const StageLoop& loop : loops)
      if (loop.tile == 1) order.push_back(loop.iterator);
    if (end == depth && std::ranges::is_sorted(order)) return;

    std::string handle = match(s);
    for (size_t first = depth, last = depth; first < end; first = last) {
      for (++last; last < end && loops[last - 1].iterator < loops[last].iterator;) ++last;
      tile(s, handle, first, last);
    }
    if (!std::ranges::is_sorted(order))
      text_ += fmt::format(
          "    transform.structured.interchange {} iterator_interchange = [{}] : (!op) -> !op\n",
          handle, fmt::join(order, ", "));
  }

  ExportObstacles obstacles_;
  Stages stages_;
  std::string text_ = kHeader;
  int values_ = 0;
};

}  // namespace

std::string mlirTransform(const Schedule& source, const Script& script) {
  return MlirWriter(source, script).run();
}

}  // namespace lw

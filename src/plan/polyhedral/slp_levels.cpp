#include "plan/polyhedral/slp_levels.h"

#include <algorithm>

namespace lw {
namespace {

/// The highest level so far at which an element was used in each way.
struct ElementLevels {
  int read = 0, written = 0, updated = 0;
  std::optional<Op> update;  ///< What `updated` is about.
};

}  // namespace

std::vector<int> levelsOf(const Model& model, const SlpTrace& trace, Levelling levelling,
                          bool regroupsReductions) {
  const size_t count = trace.instances.size();
  std::vector<int> levels(count);
  std::vector<ElementLevels> elements(trace.elements.size());
  for (size_t step = 0; step < count; ++step) {
    const size_t i = levelling == Levelling::Earliest ? step : count - 1 - step;
    const TracedInstance& instance = trace.instances[i];
    const std::optional<Op> update =
        regroupsReductions ? model.statements[instance.statement].reduction : std::nullopt;
    ElementLevels& target = elements[instance.target];
    if (update != target.update) target.written = std::max(target.written, target.updated);
    target.update = update;

    int level = std::max(target.read, target.written);
    for (const TracedRead& read : instance.reads)
      if (read.element != instance.target)
        level = std::max({level, elements[read.element].written, elements[read.element].updated});
    levels[i] = ++level;

    for (const TracedRead& read : instance.reads)
      if (read.element != instance.target)
        elements[read.element].read = std::max(elements[read.element].read, level);
    int& last = update ? target.updated : target.written;
    last = std::max(last, level);
  }
  return levels;
}

}  // namespace lw

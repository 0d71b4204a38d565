#include "subspace.h"

#include <algorithm>
#include <random>

#include "search/cost_model.h"

namespace lw {
namespace {

class Grower {
 public:
  Grower(const TuningSpace& space, size_t wanted) : space_(space), wanted_(wanted) {}

  Subspace grow() {
    const Decisions untuned = modelChoice(space_.space);
    plant(result_.tree, space_.at(untuned), 0);
    for (bool hasGrown = true; std::exchange(hasGrown, false) && !isFull();) {
      for (size_t knob = 0; knob < knobs_.size() && !isFull(); ++knob) {
        ++allowed_[knobs_[knob]];
        hasGrown |= widen(result_.tree, untuned, 0);
      }
    }
    return result_;
  }

 private:
  bool isFull() const { return result_.scripts.size() >= wanted_; }

  /// Makes a path of the point's knobs from that depth on.
  void plant(DecisionTree& node, const Proposal& point, size_t depth) {
    if (depth < point.knobs.size()) {
      node.knob = point.knobs[depth];
      if (allowed_.try_emplace(node.knob.name, 1).second) knobs_.push_back(node.knob.name);
      return plant(node.children[node.knob.chosen], point, depth + 1);
    }
    std::vector<Script>& scripts = result_.scripts;
    node.point = static_cast<int>(std::ranges::find(scripts, point.script) - scripts.begin());
    node.estimatedSeconds = point.estimatedSeconds;
    if (node.point == std::ssize(scripts)) scripts.push_back(point.script);
  }

  /// Gives every knob of the tree as many options as it is allowed. Returns whether any got one.
  bool widen(DecisionTree& node, Decisions decisions, size_t depth) {
    if (node.children.empty()) return false;
    const std::string& name = node.knob.name;
    std::vector<int64_t> options = node.knob.options;
    std::seed_seq seed(name.begin(), name.end());
    std::ranges::shuffle(options, std::mt19937(seed));
    bool hasGrown = false;
    for (const int64_t option : options) {
      if (node.children.contains(option) || node.children.size() >= allowed_[name] || isFull())
        continue;
      decisions[name] = option;
      plant(node.children[option], space_.at(decisions), depth + 1);
      hasGrown = true;
    }
    for (auto& [option, child] : node.children) {
      decisions[name] = option;
      hasGrown |= widen(child, decisions, depth + 1);
    }
    return hasGrown;
  }

  const TuningSpace& space_;
  size_t wanted_;
  Subspace result_;
  std::vector<std::string> knobs_;  ///< In the order in which they were met.
  std::map<std::string, size_t> allowed_;
};

}  // namespace

Subspace growSubspace(const TuningSpace& space, size_t scripts) {
  return Grower(space, scripts).grow();
}

}  // namespace lw

#include "search/moves.h"

#include <algorithm>

namespace lw {
namespace {

constexpr size_t kLocalLeaders = 3;
constexpr int kOffspring = 200;

class Breeder {
 public:
  Breeder(const std::vector<const Proposal*>& leaders, std::mt19937_64& random)
      : leaders_(leaders), random_(random) {}

  KnobMove offspring() {
    KnobMove move{&parent()};
    if (below(3) == 0) crossWith(parent(), move);
    const size_t knobs = move.from->knobs.size();
    for (size_t turns = move.turned.empty() ? 2 + below(std::max<size_t>(knobs / 2, 2)) : below(2);
         turns > 0 && knobs > 0; --turns)
      turn(move.from->knobs[below(knobs)], move);
    return move;
  }

 private:
  size_t below(size_t count) { return random_() % count; }

  const Proposal& parent() {
    return *leaders_[std::min(below(leaders_.size()), below(leaders_.size()))];
  }

  void crossWith(const Proposal& other, KnobMove& move) {
    const Decisions own = move.from->settings();
    for (const Knob& knob : other.knobs)
      if (below(2) == 0 && !(own.contains(knob.name) && own.at(knob.name) == knob.chosen))
        move.turned[knob.name] = knob.chosen;
  }

  /// Half of the turns go to a neighbour.
  void turn(const Knob& knob, KnobMove& move) {
    const size_t count = knob.options.size();
    const size_t at = std::ranges::find(knob.options, knob.chosen) - knob.options.begin();
    const size_t next = at == 0 ? 1 : at + 1 >= count || below(2) == 0 ? at - 1 : at + 1;
    if (const int64_t value = knob.options[(below(2) == 0 ? next : below(count)) % count];
        value != knob.chosen)
      move.turned[knob.name] = value;
  }

  const std::vector<const Proposal*>& leaders_;
  std::mt19937_64& random_;
};

}  // namespace

std::vector<KnobMove> movesAround(const std::vector<const Proposal*>& leaders,
                                  std::mt19937_64& random) {
  std::vector<KnobMove> moves;
  for (size_t rank = 0; rank < std::min(leaders.size(), kLocalLeaders); ++rank)
    for (const Knob& knob : leaders[rank]->knobs)
      for (const int64_t option : knob.options)
        if (option != knob.chosen) moves.push_back({leaders[rank], {{knob.name, option}}});
  Breeder breeder(leaders, random);
  for (int i = 0; i < kOffspring && !leaders.empty(); ++i) moves.push_back(breeder.offspring());
  return moves;
}

std::optional<Proposal> resolveNearest(const Resolver& resolve, Decisions decisions) {
  std::optional<Proposal> point = resolve(decisions);
  if (!point) return point;
  bool isChanged = false;
  for (const Knob& knob : point->knobs) {
    const auto wanted = decisions.find(knob.name);
    if (wanted == decisions.end()) continue;
    wanted->second = std::ranges::min(
        knob.options, {}, [&](int64_t option) { return std::abs(option - wanted->second); });
    isChanged |= wanted->second != knob.chosen;
  }
  return isChanged ? resolve(decisions) : point;
}

}  // namespace lw

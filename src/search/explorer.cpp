#include "search/explorer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>

namespace lw {
namespace {

constexpr size_t kLeaders = 8;
constexpr size_t kSuggestions = 3;
/// Training takes cubic time, so beyond this the slowest are left out.
constexpr size_t kMostExamples = 160;
/// Resolving a move takes as long as a tenth of a trial, so only the most promising few are.
constexpr int kMostResolved = 6;

/// How much a point is expected to save beyond the best, whose loss is 0.
double expectedGain(const Guess& guess) {
  if (guess.doubt < 1e-6) return -guess.loss;
  const double z = -guess.loss / guess.doubt;
  return guess.doubt * (z * std::erfc(-z / std::numbers::sqrt2) / 2 +
                        std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

double lossOf(double seconds, double best) {
  return std::isfinite(seconds) ? 1 - best / seconds : 1;
}

Decisions overlaid(Decisions base, const Decisions& changes) {
  for (const auto& [knob, value] : changes) base[knob] = value;
  return base;
}

}  // namespace

Explorer::Explorer(Resolver resolve, const Proposal& untuned, const LearnerMaker& makeLearner,
                   uint64_t seed)
    : resolve_(std::move(resolve)),
      learner_(makeLearner(untuned)),
      hearsay_(makeLearner(untuned)),
      random_(seed) {}

void Explorer::hear(const std::vector<TrialRecord>& hearsay) {
  std::vector<TrialRecord> records = hearsay;
  std::ranges::stable_sort(records, {}, &TrialRecord::ratio);
  if (records.empty()) return;
  records.resize(std::min(records.size(), kMostExamples));
  std::vector<Example> examples;
  for (const TrialRecord& record : records) {
    examples.push_back({{record.settings}, lossOf(record.ratio, records[0].ratio)});
    if (suggestions_.size() < kSuggestions && record.ratio < 1)
      suggestions_.push_back(record.decisions);
  }
  hearsay_->fit(examples);
  hasHearsay_ = true;
}

const std::optional<Proposal>& Explorer::resolved(const Decisions& decisions) {
  const auto [at, isNew] = resolved_.try_emplace(decisions);
  if (isNew) at->second = resolveNearest(resolve_, decisions);
  return at->second;
}

Traits Explorer::traitsOf(Decisions settings, double estimatedSeconds) const {
  Traits traits{std::move(settings)};
  if (hasHearsay_) traits.hearsay = hearsay_->guess(traits).loss;
  traits.estimate = std::log(estimatedSeconds);
  return traits;
}

void Explorer::enter(const Proposal& point) {
  if (known_.contains(point.script)) return;
  known_[point.script] = {point.decisions, traitsOf(point.settings(), point.estimatedSeconds)};
  knownSettings_.insert(point.settings());
  if (!point.knobs.empty()) resolved_[point.decisions] = point;
}

void Explorer::learn(const Script& script, double seconds) { known_.at(script).seconds = seconds; }

void Explorer::remember(const TrialRecord& record, double seconds) {
  Known& known = known_[record.script];
  known = {record.decisions, traitsOf(record.settings, record.estimatedSeconds),
           known.seconds.value_or(seconds)};
  knownSettings_.insert(record.settings);
}

std::vector<const Explorer::Known*> Explorer::ranking() const {
  std::vector<const Known*> all;
  for (const auto& [script, known] : known_)
    if (!known.traits.settings.empty()) all.push_back(&known);
  std::ranges::stable_sort(all, {}, [](const Known* known) {
    return std::pair(!known->seconds, known->seconds.value_or(0));
  });
  return all;
}

// Points that await their time are believed to be as guessed. That leaves no doubt near them, and
// so spreads a batch out.
void Explorer::train(const std::vector<const Known*>& ranking) {
  const double best = ranking[0]->seconds.value_or(1);
  std::vector<Example> examples;
  for (const Known* known : ranking)
    if (examples.empty() || (known->seconds && examples.size() < kMostExamples))
      examples.push_back({known->traits, lossOf(known->seconds.value_or(best), best)});
  learner_->fit(examples);
  const size_t timed = examples.size();
  for (const Known* known : ranking)
    if (!known->seconds && known != ranking[0])
      examples.push_back({known->traits, std::max(learner_->guess(known->traits).loss, 0.0)});
  if (examples.size() > timed) learner_->fit(examples);
}

std::optional<Proposal> Explorer::bestMove(const std::vector<const Proposal*>& leaders,
                                           const std::function<bool()>& keepGoing) {
  // Until a move is resolved, it is taken to change nothing but the knobs that it turns.
  std::vector<Traits> traits;
  std::vector<Decisions> moves;
  std::set<Decisions> seen;
  for (const auto& [from, turned] : movesAround(leaders, random_)) {
    Decisions settings = overlaid(from->settings(), turned);
    if (knownSettings_.contains(settings) || !seen.insert(settings).second) continue;
    traits.push_back(traitsOf(std::move(settings), from->estimatedSeconds));
    // Knobs that no move has set keep following their seeds, which may depend on those turned.
    moves.push_back(overlaid(from->decisions, turned));
  }
  const std::vector<Guess> guesses = learner_->guessAll(traits);
  std::priority_queue<std::pair<double, Decisions>> queue;
  for (size_t i = 0; i < moves.size(); ++i)
    queue.emplace(expectedGain(guesses[i]), std::move(moves[i]));

  const Proposal* best = nullptr;
  double bestPromise = -INFINITY;
  for (int count = 0; !queue.empty() && queue.top().first > bestPromise && count < kMostResolved;
       queue.pop()) {
    if (!keepGoing()) return std::nullopt;
    const bool isNew = !resolved_.contains(queue.top().second);
    const std::optional<Proposal>& point = resolved(queue.top().second);
    if (!point || known_.contains(point->script)) continue;
    count += isNew;
    const double promise =
        expectedGain(learner_->guess(traitsOf(point->settings(), point->estimatedSeconds)));
    if (promise <= bestPromise) continue;
    best = &*point;
    bestPromise = promise;
  }
  return best ? std::optional(*best) : std::nullopt;
}

std::optional<Proposal> Explorer::propose(const std::function<bool()>& keepGoing) {
  std::optional<Proposal> point;
  for (; !suggestions_.empty() && !point; suggestions_.pop_front()) {
    point = resolved(suggestions_.front());
    if (point && known_.contains(point->script)) point.reset();
  }
  if (const std::vector<const Known*> all = ranking(); !point && !all.empty()) {
    train(all);
    std::vector<const Proposal*> leaders;
    for (const Known* known : all)
      if (leaders.size() < kLeaders && (known->seconds || leaders.empty()))
        if (const std::optional<Proposal>& leader = resolved(known->decisions))
          leaders.push_back(&*leader);
    point = bestMove(leaders, keepGoing);
  }
  if (point) enter(*point);
  return point;
}

}  // namespace lw

#include "search/strategy.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace lw {
namespace {

using Verdict = Trial::Verdict;

constexpr double kCutOff = 3;           // Times the incumbent.
constexpr double kShareOfFinal = 0.25;  // At the most.
constexpr size_t kFinalists = 4;
constexpr size_t kUsualRounds = 8, kMostRounds = 24;
/// What noise alone can make of two equal scripts: timed once each, and in several rounds.
constexpr double kNoise = 1.15, kNoiseInFinal = 1.02;

/// A long call evens out its own noise, and every second spent on a loser is dear.
double limitBeside(double best) { return std::min(kCutOff * best, 1.3 * best + 0.5); }

struct Contender {
  Proposal point;
  /// The fastest call seen, since noise only ever adds time. Infinite once dropped.
  double seconds = INFINITY;
  std::vector<double> rounds;  ///< Its times in the final.
  bool confirmed = false, dropped = false;
  bool isRemembered = false;  ///< Its time is from an earlier search, and it is not built yet.
  std::optional<Trial> latest;

  bool isTimed() const { return std::isfinite(seconds); }
  /// A leader's earlier times flatter it, as they are why it leads.
  double finalSeconds() const { return rounds.empty() ? seconds : std::ranges::min(rounds); }
};

bool clearlyBeats(const Contender& a, const Contender& b) {
  const size_t rounds = std::min(a.rounds.size(), b.rounds.size());
  if (rounds < 2) return a.seconds * std::sqrt(kNoise) < b.seconds;
  size_t wins = 0;
  for (size_t round = 0; round < rounds; ++round) wins += a.rounds[round] < b.rounds[round];
  return 2 * wins > rounds && a.finalSeconds() * kNoiseInFinal < b.finalSeconds();
}

class Search {
 public:
  Search(const SearchProblem& problem, Referee& referee)
      : problem_(problem),
        referee_(referee),
        explorer_(problem.resolve, problem.modelPick, problem.makeLearner, problem.seed) {}

  Standing run() {
    const double budget = left();
    if (!start()) return standing(nullptr);
    explore(budget);
    holdFinal();
    return standing(winner());
  }

 private:
  double left() const { return problem_.secondsLeft(); }

  Contender& enter(const Proposal& point) {
    explorer_.enter(point);
    for (Contender& contender : contenders_)
      if (contender.point.script == point.script) return contender;
    return contenders_.emplace_back(point);
  }

  /// Those that have a time, fastest first.
  std::vector<Contender*> ranking() {
    std::vector<Contender*> timed;
    for (Contender& contender : contenders_)
      if (contender.isTimed()) timed.push_back(&contender);
    std::ranges::stable_sort(timed, {}, &Contender::seconds);
    return timed;
  }

  /// The fastest that may win.
  Contender* incumbent() {
    for (Contender* contender : ranking())
      if (contender->confirmed) return contender;
    return nullptr;
  }

  Standing standing(const Contender* best) const {
    Standing result{.modelSeconds = model_->finalSeconds(),
                    .originalSeconds = original_->finalSeconds(),
                    .originalRetimed = !original_->rounds.empty(),
                    .tried = tried_,
                    .dropped = dropped_,
                    .disturbed = disturbed_,
                    .remembered = remembered_};
    if (!best) return result;
    result.best = best->point.script;
    // Like is set beside like: a model's pick that missed the final has only its earlier times.
    result.bestSeconds = model_->rounds.empty() ? best->seconds : best->finalSeconds();
    return result;
  }

  void drop(Contender& contender, const Trial& trial) {
    contender.seconds = INFINITY;
    contender.rounds.clear();
    if (trial.verdict == Verdict::Unfinished) return;
    contender.dropped = true;
    // A search is bound to meet slow scripts.
    if (trial.verdict == Verdict::TooSlow && std::ranges::count(defenders_, &contender) == 0)
      return;
    ++dropped_;
    problem_.onDrop(contender.point.script, trial);
  }

  /// Returns this run's time, or infinity.
  double time(Contender& contender) {
    const Contender* best = incumbent();
    const double limit = contender.isTimed() ? kCutOff * contender.seconds
                         : best              ? limitBeside(best->seconds)
                                             : INFINITY;
    const double before = left();
    const Trial trial = referee_.time(contender.point.script, limit);
    // One slow run of a script that has been fast is the machine's doing.
    const bool excused = trial.verdict == Verdict::TooSlow || trial.verdict == Verdict::Unfinished;
    contender.latest = trial;
    if (trial.passed()) {
      contender.seconds = std::min(contender.seconds, trial.seconds);
      secondsPerRun_ = before - left();
    } else if (!excused || !contender.isTimed()) {
      drop(contender, trial);
    }
    return trial.passed() ? trial.seconds : INFINITY;
  }

  void confirm(Contender& contender) {
    if (std::exchange(contender.isRemembered, false)) {
      referee_.prepare({contender.point.script});
      contender.seconds = INFINITY;
      time(contender);
      if (contender.isTimed()) explorer_.learn(contender.point.script, contender.seconds);
    }
    if (contender.confirmed || !contender.isTimed()) return;
    const Trial trial = referee_.confirm(contender.point.script);
    contender.confirmed = trial.passed();
    if (!trial.passed()) drop(contender, trial);
  }

  /// Passes on a first time. A fault is not kept for later searches, as the machine may be to
  /// blame.
  void report(const Contender& contender, double seconds) {
    const Proposal& point = contender.point;
    if (!contender.latest || contender.latest->verdict == Verdict::Unfinished) return;
    explorer_.learn(point.script, seconds);
    ++tried_;
    disturbed_ += contender.latest->isDisturbed;
    const bool isResult = contender.isTimed() || contender.latest->verdict == Verdict::TooSlow;
    if (isResult && model_->isTimed() && (!point.knobs.empty() || &contender == model_))
      problem_.onTrial({point.script, point.decisions, point.settings(), point.estimatedSeconds,
                        seconds / model_->seconds, contender.latest->isConverted},
                       seconds);
    problem_.onProgress(standing(incumbent()));
  }

  /// Their leaders join the race, and the best of them is timed now.
  void recallResults() {
    if (!model_->isTimed()) return;
    std::vector<TrialRecord> results = problem_.results;
    std::ranges::stable_sort(results, {}, &TrialRecord::ratio);
    for (const TrialRecord& record : results) {
      const double seconds = record.ratio * model_->seconds;
      explorer_.remember(record, seconds);
      if (std::cmp_greater_equal(remembered_++, kFinalists) || record.ratio >= 1) continue;
      Contender& leader = enter({.script = record.script});
      if (leader.latest || &leader == original_) continue;
      leader.seconds = seconds;
      leader.isRemembered = true;
    }
    if (left() > 0) confirm(*ranking()[0]);
  }

  /// Returns whether all the defenders could be judged.
  bool start() {
    explorer_.hear(problem_.hearsay);
    model_ = &enter(problem_.modelPick);
    original_ = &enter({});
    original_->seconds = problem_.originalSeconds;
    original_->confirmed = true;
    if (problem_.existing) defenders_.push_back(&enter({.script = *problem_.existing}));
    defenders_.insert(defenders_.end(), {model_, original_});

    const double before = left();
    referee_.prepare({model_->point.script, defenders_[0]->point.script});
    for (Contender& contender : contenders_) {
      if (&contender == original_) continue;
      // Every other time is taken as a multiple of the model's pick, so that must be a good one.
      time(contender);
      if (&contender == model_ && contender.isTimed() && left() > 20 * secondsPerRun_)
        time(contender);
      confirm(contender);
      if (!contender.isTimed() && !contender.dropped) return false;
      report(contender, contender.seconds);
    }
    explorer_.learn({}, original_->seconds);
    secondsPerTrial_ = (problem_.builtForSeconds + before - left()) / std::max(tried_, 1);
    recallResults();
    defendBuilt();
    return true;
  }

  /// Tuning should not leave a program slower than it was built.
  void defendBuilt() {
    if (!problem_.built || left() <= 0) return;
    Contender& built = enter({.script = *problem_.built});
    if (std::ranges::count(defenders_, &built) > 0) return;
    if (!built.isTimed() && !built.dropped) tryBatch({&built});
    if (built.isTimed()) defenders_.insert(defenders_.begin(), &built);
  }

  void explore(double budget) {
    const auto spare = [&] {
      return left() -
             std::min(kShareOfFinal * budget, kUsualRounds * (kFinalists + 1) * secondsPerRun_);
    };
    const auto hasTime = [&] { return spare() > 0; };
    while (hasTime()) {
      const double before = left();
      const double affordable = spare() / secondsPerTrial_ + 0.5;
      std::vector<Contender*> batch;
      while (std::ssize(batch) + 1 <= std::min<double>(problem_.batchSize(), affordable)) {
        const std::optional<Proposal> point = explorer_.propose(hasTime);
        if (!point) break;
        referee_.expect(point->script);
        batch.push_back(&enter(*point));
      }
      if (batch.empty()) return;
      tryBatch(batch);
      secondsPerTrial_ = (before - left()) / batch.size();
    }
  }

  void tryBatch(const std::vector<Contender*>& batch) {
    std::vector<Script> scripts(batch.size());
    std::ranges::transform(batch, scripts.begin(), [](Contender* c) { return c->point.script; });
    referee_.prepare(scripts);

    // The machine's speed drifts, so newcomers are compared with the incumbent as it runs now.
    Contender* best = incumbent();
    double par = best && best != original_ ? time(*best) : INFINITY;
    if (best) par = std::min(par, kCutOff * best->seconds);
    if (best && best != original_) explorer_.learn(best->point.script, best->seconds);
    const double drift = best && best != original_ && best->isTimed() ? par / best->seconds : 1;
    for (Contender* contender : batch) {
      if (left() <= 0) return;
      if (time(*contender) < par * kNoiseInFinal && left() > 0) time(*contender);
      best = incumbent();
      if (!best || contender->seconds < best->seconds) confirm(*contender);
      report(*contender, contender->seconds / std::sqrt(drift));
    }
  }

  std::vector<Contender*> finalists() {
    std::vector<Contender*> chosen;
    for (Contender* contender : ranking()) {
      const bool defends = std::ranges::count(defenders_, contender) > 0;
      const double reach = defends ? 2 : kNoise * kNoise;
      if (!chosen.empty() && contender->seconds > reach * chosen[0]->seconds) continue;
      if (!defends && chosen.size() >= kFinalists) continue;
      if (left() > 0) confirm(*contender);
      if (contender->confirmed) chosen.push_back(contender);
    }
    return chosen;
  }

  void holdFinal() {
    std::vector<Contender*> field = finalists();
    for (size_t round = 1; round <= kMostRounds && field.size() > 1; ++round) {
      if (left() < secondsPerRun_ * field.size()) return;
      for (Contender* contender : field) {
        const double seconds = time(*contender);
        if (contender->isTimed()) contender->rounds.push_back(seconds);
      }
      problem_.onProgress(standing(incumbent()));
      double fastest = INFINITY;
      for (const Contender* contender : field)
        fastest = std::min(fastest, contender->finalSeconds());
      std::erase_if(field, [&](const Contender* contender) {
        return !contender->isTimed() ||
               (round >= 3 && contender->finalSeconds() > kNoise * fastest);
      });
      // Nobody always runs after the same neighbour's heat or idleness.
      std::ranges::reverse(field);
    }
  }

  const Contender* winner() {
    const Contender* best = incumbent();
    for (const Contender* contender : ranking())
      if (contender->rounds.size() >= 2 && std::isfinite(contender->finalSeconds()) &&
          (best->rounds.size() < 2 || contender->finalSeconds() < best->finalSeconds()))
        best = contender;
    for (const Contender* defender : defenders_)
      if (defender->isTimed() && !clearlyBeats(*best, *defender)) return defender;
    // With nothing timed, only the loop as written is known to be safe.
    return best ? best : original_;
  }

  const SearchProblem& problem_;
  Referee& referee_;
  Explorer explorer_;
  std::deque<Contender> contenders_;
  Contender* model_ = nullptr;
  Contender* original_ = nullptr;
  std::vector<Contender*> defenders_;
  int tried_ = 0, dropped_ = 0, disturbed_ = 0, remembered_ = 0;
  double secondsPerRun_ = 0, secondsPerTrial_ = 0;
};

}  // namespace

Standing search(const SearchProblem& problem, Referee& referee) {
  return Search(problem, referee).run();
}

}  // namespace lw

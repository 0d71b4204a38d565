#include "cluster/cluster_referee.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/clock.h"
#include "support/interrupt.h"

namespace lw {
namespace {

using State = AgentLink::State;
using Verdict = Trial::Verdict;

constexpr double kCutOff = 3;  // Times the best.

Message toMessage(const std::vector<Script>& scripts) {
  Message words;
  for (const Script& script : scripts) words.push_back(toString(script));
  return words;
}

}  // namespace

ClusterReferee::ClusterReferee(NodePool& pool, Assignment assignment, std::optional<int> jobs)
    : pool_(pool),
      assignment_(std::move(assignment)),
      jobs_(jobs),
      deadline_(now() + assignment_.seconds),
      seats_(pool.links().size()) {
  const std::filesystem::path shared = pool_.allocation().share(assignment_.capture);
  if (shared.empty()) upload_ = assignment_.capture;
  assignment_.capture = shared;
  if (!home() && !pendingInterrupt())
    throw InputError(refusal_.empty() ? "no node has answered" : refusal_);
}

ClusterReferee::~ClusterReferee() {
  std::vector<std::string> shares;
  for (size_t node = 0; node < seats_.size(); ++node)
    if (seats_[node].trials > 0)
      shares.push_back(fmt::format("{} on {}", seats_[node].trials, pool_.nameOf(node)));
  if (!shares.empty()) pool_.progress().say(fmt::format("  runs: {}", fmt::join(shares, ", ")));
}

// Nodes join whenever they come.
void ClusterReferee::pump() {
  pool_.pump();
  for (size_t node = 0; node < seats_.size(); ++node) {
    AgentLink& link = pool_.links()[node];
    if (!link.isResponsive() || link.isBusy()) continue;
    if (seats_[node].stage == Seat::Stage::Opening) finishOpening(node);
    if (seats_[node].stage != Seat::Stage::Absent) continue;
    assignment_.seconds = deadline_ - now();
    link.ask("open", joined({fmt::to_string(jobs_.value_or(0))}, toMessage(assignment_)), upload_);
    seats_[node].stage = Seat::Stage::Opening;
  }
}

void ClusterReferee::finishOpening(size_t node) {
  try {
    const Baseline theirs = pool_.links()[node].answer().value().baseline();
    seats_[node] = {Seat::Stage::Open, theirs.machine};
    if (first_) return;
    first_ = node;
    baseline_ = theirs;
  } catch (const InputError& error) {
    seats_[node].stage = Seat::Stage::Refused;
    refusal_ = "no node can replay the call";
    pool_.progress().warn(fmt::format("  {} is left out: {}", pool_.nameOf(node), error.what()));
  }
}

bool ClusterReferee::isFree(size_t node) const {
  const AgentLink& link = pool_.links()[node];
  return seats_[node].stage == Seat::Stage::Open && link.isResponsive() && !link.isBusy();
}

std::optional<size_t> ClusterReferee::home() {
  for (bool mayCome = true; mayCome && !pendingInterrupt();) {
    pump();
    if (home_ && isFree(*home_)) return home_;
    mayCome = false;
    for (size_t node = 0; node < seats_.size(); ++node) {
      if (isFree(node)) return home_ = node;
      const AgentLink& link = pool_.links()[node];
      if (seats_[node].stage == Seat::Stage::Refused || link.state() == State::Lost) continue;
      mayCome |= now() < deadline_ || (link.isResponsive() && !first_);
    }
  }
  return std::nullopt;
}

std::optional<MessageReader> ClusterReferee::await(size_t node) {
  AgentLink& link = pool_.links()[node];
  while (link.isBusy() && link.isResponsive() && !pendingInterrupt()) pump();
  try {
    return link.answer();
  } catch (const InputError& error) {
    link.giveUp(error.what());
    return std::nullopt;
  }
}

void ClusterReferee::prepare(const std::vector<Script>& scripts) {
  const std::optional<size_t> home = this->home();
  if (!home) return;
  std::vector<size_t> nodes = {*home};
  for (size_t node = 0; node < seats_.size() && reference_; ++node)
    if (node != home && isFree(node)) nodes.push_back(node);
  std::map<size_t, std::vector<Script>> shares;
  size_t turn = 0;
  for (const Script& script : scripts)
    if (builtOn_.try_emplace(script, nodes[turn % nodes.size()]).second)
      shares[nodes[turn++ % nodes.size()]].push_back(script);

  for (const auto& [node, share] : shares) {
    AgentLink& link = pool_.links()[node];
    if (reference_) {
      const double cutOff = kCutOff * best_ / seats_[first_.value()].reference;
      link.ask("batch", joined({fmt::to_string(cutOff), toString(*reference_)}, toMessage(share)));
    } else {
      link.ask("build", toMessage(share));
    }
  }
  for (const auto& [node, share] : shares) collect(node, share);
}

/// What a node did not finish is not tried again, as it may be what brought the node down.
void ClusterReferee::collect(size_t node, const std::vector<Script>& scripts) {
  std::optional<MessageReader> answer = await(node);
  if (!reference_) return;
  const Trial reference = answer ? answer->trial() : Trial{Verdict::Unfinished};
  if (reference.passed())
    seats_[node].reference = std::min(seats_[node].reference, reference.seconds);
  if (!reference.passed() && reference.verdict != Verdict::Unfinished)
    pool_.links()[node].giveUp("a script that is right elsewhere fails there: " + reference.detail);
  for (const Script& script : scripts)
    firstTrials_[script] = answer && reference.passed() ? converted(answer->trial(), node)
                                                        : Trial{Verdict::Unfinished};
}

double ClusterReferee::scaleOf(size_t node) const {
  return node == first_ || !reference_ ? 1
                                       : seats_[first_.value()].reference / seats_[node].reference;
}

Trial ClusterReferee::converted(Trial trial, size_t node) {
  ++seats_[node].trials;
  trial.seconds *= scaleOf(node);
  trial.isConverted = seats_[node].machine != baseline_.machine;
  if (trial.passed() && trial.seconds > 0) best_ = std::min(best_, trial.seconds);
  return trial;
}

Trial ClusterReferee::askAbout(const Script& script, const std::function<void(size_t)>& ask) {
  while (true) {
    const auto built = builtOn_.find(script);
    const std::optional<size_t> node =
        built != builtOn_.end() && isFree(built->second) ? built->second : home();
    if (!node || pendingInterrupt()) return {Verdict::Unfinished};
    if (reference_ && std::isinf(seats_[*node].reference)) {
      pool_.links()[*node].ask("batch", {"1", toString(*reference_)});
      collect(*node, {});
      if (std::isinf(seats_[*node].reference) && isFree(*node)) return {Verdict::Unfinished};
      continue;
    }
    builtOn_[script] = *node;
    ask(*node);
    if (std::optional<MessageReader> answer = await(*node)) return answer->trial();
  }
}

Trial ClusterReferee::time(const Script& script, double limitSeconds) {
  if (const auto first = firstTrials_.extract(script)) return first.mapped();
  Trial trial = askAbout(script, [&](size_t node) {
    pool_.links()[node].ask("time",
                            {fmt::to_string(limitSeconds / scaleOf(node)), toString(script)});
  });
  if (trial.verdict == Verdict::Unfinished) return trial;
  const size_t node = builtOn_.at(script);
  if (trial.passed() && !reference_) {
    reference_ = script;
    first_ = node;
  }
  if (trial.passed() && script == reference_)
    seats_[node].reference = std::min(seats_[node].reference, trial.seconds);
  return converted(std::move(trial), node);
}

Trial ClusterReferee::confirm(const Script& script) {
  builtOn_.erase(script);
  return askAbout(script,
                  [&](size_t node) { pool_.links()[node].ask("confirm", {toString(script)}); });
}

}  // namespace lw

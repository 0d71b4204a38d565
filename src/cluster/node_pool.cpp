#include "cluster/node_pool.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>

#include "support/interrupt.h"

namespace lw {

using State = AgentLink::State;

NodePool::NodePool(std::unique_ptr<Allocation> allocation, Progress& progress)
    : allocation_(std::move(allocation)), progress_(progress) {
  for (std::unique_ptr<Wire>& wire : allocation_->start()) links_.emplace_back(std::move(wire));
  announced_.resize(links_.size(), State::Awaited);
}

void NodePool::awaitFirst() {
  while (!hasAny(State::Present) && !pendingInterrupt()) {
    if (!hasAny(State::Awaited)) throw InputError("there is no node to tune on");
    if (const std::optional<std::string> awaited = allocation_->awaited())
      progress_.status("loopwright: waiting for " + *awaited);
    else
      for (AgentLink& link : links_) link.giveUp("no agent started there");
    pump();
  }
}

void NodePool::pump() {
  poll(nullptr, 0, 2);
  for (size_t node = 0; node < links_.size(); ++node) {
    for (const std::string& note : links_[node].pump()) {
      if (std::ranges::count(notes_, note) == 0) progress_.warn("  note: " + note);
      notes_.push_back(note);
    }
    if (std::exchange(announced_[node], links_[node].state()) != links_[node].state())
      announce(node);
  }
}

void NodePool::announce(size_t node) {
  if (links_[node].state() == State::Present)
    return progress_.say(fmt::format("loopwright: {} has joined", nameOf(node)));
  const std::string lastWords = allocation_->lastWordsOf(node);
  progress_.warn(fmt::format("loopwright: {} is lost: {}{}{}", nameOf(node), links_[node].whyLost(),
                             lastWords.empty() ? "" : ": ", lastWords));
}

bool NodePool::hasAny(State state) const {
  return std::ranges::count(links_, state, &AgentLink::state) > 0;
}

std::string NodePool::nameOf(size_t node) const {
  const std::string name = allocation_->nameOf(node);
  const std::string& host = links_[node].host();
  return host.empty() || host == name ? name : fmt::format("{} ({})", name, host);
}

}  // namespace lw

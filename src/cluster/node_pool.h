#pragma once

#include <deque>

#include "cluster/agent_link.h"
#include "cluster/allocation.h"
#include "search/progress.h"

namespace lw {

/// The agents of an allocation, which come and go. Tells the user when they do.
class NodePool {
 public:
  /// Asks for the machines. Throws InputError.
  NodePool(std::unique_ptr<Allocation> allocation, Progress& progress);

  /// Waits for the first agent, or for an interrupt. Throws InputError if none will come.
  void awaitFirst();

  /// Talks with all the agents, and rests for a moment.
  void pump();

  std::deque<AgentLink>& links() { return links_; }
  bool hasAny(AgentLink::State state) const;
  std::string nameOf(size_t node) const;
  Allocation& allocation() { return *allocation_; }
  Progress& progress() { return progress_; }

 private:
  void announce(size_t node);

  std::unique_ptr<Allocation> allocation_;
  Progress& progress_;
  std::deque<AgentLink> links_;
  std::vector<AgentLink::State> announced_;
  std::vector<std::string> notes_;  ///< All nodes find the same things to note.
};

}  // namespace lw

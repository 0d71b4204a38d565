#include "cluster/cluster_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "cluster/cluster_referee.h"

namespace lw {
namespace {

using State = AgentLink::State;

constexpr int kUsualNodes = 2, kMostNodes = 64;

class ClusterRunner : public Runner {
 public:
  ClusterRunner(std::unique_ptr<Allocation> allocation, std::optional<int> jobs, Progress& progress)
      : allocation_(std::move(allocation)), jobs_(jobs), progress_(progress) {}

  void start() override {
    pool_ = std::make_unique<NodePool>(std::move(allocation_), progress_);
    pool_->awaitFirst();
  }

  std::unique_ptr<CallReferee> open(const Assignment& assignment) override {
    return std::make_unique<ClusterReferee>(*pool_, assignment, jobs_);
  }

  int batchSize() const override {
    int size = 0;
    for (const AgentLink& link : pool_->links())
      if (link.isResponsive()) size += jobs_ ? std::max(*jobs_, 2) : link.batchSize();
    return std::max(size, 1);
  }

  bool isLost() const override {
    return !pool_->hasAny(State::Present) && !pool_->hasAny(State::Awaited);
  }

 private:
  std::unique_ptr<Allocation> allocation_;  ///< Until the start.
  std::optional<int> jobs_;
  Progress& progress_;
  std::unique_ptr<NodePool> pool_;
};

std::optional<int> nodesIn(std::string_view text) {
  int nodes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), nodes);
  return end == text.end() && nodes >= 1 && nodes <= kMostNodes ? std::optional(nodes)
                                                                : std::nullopt;
}

}  // namespace

std::unique_ptr<Allocation> allocationNamed(const std::string& name,
                                            const std::vector<std::string>& flags, double seconds) {
  const size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const std::string rest = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (kind == "slurm") {
    const std::optional<int> nodes = colon == std::string::npos ? kUsualNodes : nodesIn(rest);
    if (!nodes)
      throw UsageError(fmt::format("'{}' is not a number of nodes from 1 to {}", rest, kMostNodes));
    return allocateBySlurm(*nodes, flags, seconds);
  }
  std::vector<std::string> hosts;
  std::istringstream list(rest + ",");
  for (std::string host; std::getline(list, host, ',');) hosts.push_back(host);
  if (kind != "ssh" || std::ranges::count(hosts, "") > 0)
    throw UsageError(
        fmt::format("unknown runner '{}'; use local, ssh:HOST[,HOST...] or slurm[:NODES]", name));
  return allocateBySsh(hosts, flags);
}

std::unique_ptr<Runner> makeClusterRunner(std::unique_ptr<Allocation> allocation,
                                          std::optional<int> jobs, Progress& progress) {
  return std::make_unique<ClusterRunner>(std::move(allocation), jobs, progress);
}

}  // namespace lw

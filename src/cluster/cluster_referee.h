#pragma once

#include <map>

#include "cluster/node_pool.h"

namespace lw {

/// Judges scripts on many nodes at once. Each node also times one common script, the reference, and
/// its times are scaled to the first node's by that. A script that may win moves to one node, the
/// home, so that the final compares like with like.
class ClusterReferee : public CallReferee {
 public:
  /// Waits until one node has opened the call. Throws InputError if none can.
  ClusterReferee(NodePool& pool, Assignment assignment, std::optional<int> jobs);
  /// Says how many trials each node ran.
  ~ClusterReferee() override;

  Baseline baseline() const override { return baseline_; }
  void prepare(const std::vector<Script>& scripts) override;
  Trial time(const Script& script, double limitSeconds) override;
  Trial confirm(const Script& script) override;

 private:
  struct Seat {
    enum class Stage { Absent, Opening, Open, Refused };
    Stage stage = Stage::Absent;
    std::string machine;
    double reference = INFINITY;  ///< Its fastest time for that script.
    int trials = 0;
  };

  void pump();
  void finishOpening(size_t node);
  bool isFree(size_t node) const;
  /// Waits for one, unless there is no time or no node left.
  std::optional<size_t> home();
  /// Nothing if the node is lost or falls silent first.
  std::optional<MessageReader> await(size_t node);
  /// Asks that node, and failing that the home.
  Trial askAbout(const Script& script, const std::function<void(size_t)>& ask);
  void collect(size_t node, const std::vector<Script>& scripts);
  double scaleOf(size_t node) const;
  Trial converted(Trial trial, size_t node);

  NodePool& pool_;
  Assignment assignment_;
  std::filesystem::path upload_;  ///< The capture, if the nodes cannot read it.
  std::optional<int> jobs_;
  double deadline_;
  std::vector<Seat> seats_;
  std::string refusal_;
  Baseline baseline_;
  std::optional<size_t> first_, home_;
  std::optional<Script> reference_;
  double best_ = INFINITY;
  std::map<Script, size_t> builtOn_;
  std::map<Script, Trial> firstTrials_;  ///< From a batch, until they are asked for.
};

}  // namespace lw

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "search/proposal.h"

namespace lw {

/// What is known of a point before it is timed.
struct Traits {
  Decisions settings;   ///< The value of every knob that the point has.
  double estimate = 0;  ///< The logarithm of the analytic model's time, from any origin.
  double hearsay = 0;   ///< Its loss as guessed from the trials of another call.
};

/// A point's loss is the part of its time that the best point saves: 0 for the best, and 1 for one
/// that never ends. Unlike a time, it lets no disaster outweigh the differences among the leaders.
struct Example {
  Traits traits;
  double loss = 0;
};

struct Guess {
  double loss = 0, doubt = 0;  ///< A mean and a standard deviation.
};

/// Predicts losses from those seen so far.
class Learner {
 public:
  virtual ~Learner() = default;
  /// Replaces all that it knows. There is at least one example.
  virtual void fit(const std::vector<Example>& examples) = 0;
  virtual std::vector<Guess> guessAll(const std::vector<Traits>& points) const = 0;

  Guess guess(const Traits& traits) const { return guessAll({traits})[0]; }
};

/// Is given the untuned point.
using LearnerMaker = std::function<std::unique_ptr<Learner>(const Proposal&)>;

/// A Gaussian process whose prior mean follows the analytic model. It needs no warming up.
std::unique_ptr<Learner> makeGaussianProcess(const Proposal& untuned);

}  // namespace lw

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "search/learner.h"

namespace lw {
namespace {

// Prior variances of the loss, by cause.
constexpr double kOfLevel = 1, kOfKnobs = 0.02, kOfNests = 0.03, kOfNoise = 0.001;
// How far the analytic model and hearsay are believed, as a mean and a variance of their weights.
// The model is more often right about what is slower than about what is faster.
constexpr double kTrustInSlower = 0.6, kTrustInFaster = 0.3, kDoubtOfEstimate = 0.05;
constexpr double kTrustInHearsay = 0.7, kDoubtOfHearsay = 0.1;
/// Two points that differ wholly in one knob lose this much of their likeness.
constexpr double kPerKnob = 0.45;
/// Most turns away from the best point lose, so several are made at once only for a reason.
constexpr double kLossOfATurn = 0.07;
/// A nest matters by its share of the time, which is only a guess.
constexpr double kLeastWeight = 0.05;

/// Sizes count by their ratio, so that 4 is as far from 2 as 1 is from 0.
double placeOf(int64_t value) {
  return value >= 1 ? std::log2(static_cast<double>(value)) : static_cast<double>(value - 1);
}

/// A knob's name starts with its nest's, up to a dot. One without belongs to the whole region.
std::string nestOf(const std::string& knob) {
  const size_t dot = knob.find('.');
  return dot == std::string::npos ? "" : knob.substr(0, dot);
}

/// The loss is a sum of a term for each knob, and a term for each nest in which its knobs interact.
class GaussianProcess : public Learner {
 public:
  explicit GaussianProcess(const Proposal& untuned) : shares_(untuned.shares) {}

  void fit(const std::vector<Example>& examples) override {
    findKnobs(examples);
    best_ = std::ranges::min(examples, {}, &Example::loss).traits;
    points_.clear();
    for (const Example& example : examples) points_.push_back(encode(example.traits));

    const Eigen::Index count = std::ssize(points_);
    Eigen::MatrixXd covariances(count, count);
    Eigen::VectorXd residuals(count);
    for (Eigen::Index i = 0; i < count; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) covariances(i, j) = covariance(points_[i], points_[j]);
      covariances(i, i) += kOfNoise;
      residuals(i) = examples[i].loss - priorMean(points_[i]);
    }
    factor_.compute(covariances);
    whitened_ = factor_.matrixL().solve(residuals);
  }

  std::vector<Guess> guessAll(const std::vector<Traits>& points) const override {
    std::vector<Guess> guesses;
    guesses.reserve(points.size());
    for (const Traits& traits : points) guesses.push_back(guessAt(encode(traits)));
    return guesses;
  }

 private:
  struct Axis {
    std::string knob;
    bool endsNest = false;
    double least = INFINITY;
    double weight = 1;  ///< Its nest's.
  };

  struct Encoded {
    std::vector<double> places;  ///< By axis; NaN where the point has no such knob.
    double estimate = 0, hearsay = 0;
    int turns = 0;  ///< Of knobs, away from the best point.
  };

  void findKnobs(const std::vector<Example>& examples) {
    std::map<std::pair<std::string, std::string>, Axis> byNest;
    for (const Example& example : examples) {
      for (const auto& [knob, value] : example.traits.settings) {
        Axis& axis = byNest.try_emplace({nestOf(knob), knob}, knob).first->second;
        axis.least = std::min(axis.least, placeOf(value));
      }
    }
    axes_.clear();
    weightOfKnobs_ = weightOfNests_ = 0;
    for (auto at = byNest.begin(); at != byNest.end(); ++at) {
      const auto next = std::next(at);
      const std::string& nest = at->first.first;
      Axis& axis = axes_.emplace_back(at->second);
      axis.endsNest = next == byNest.end() || next->first.first != nest;
      if (shares_.contains(nest)) axis.weight = std::max(shares_.at(nest), kLeastWeight);
      weightOfKnobs_ += axis.weight;
      if (axis.endsNest) weightOfNests_ += axis.weight;
    }
  }

  Encoded encode(const Traits& traits) const {
    Encoded point{.estimate = std::tanh(traits.estimate - best_.estimate),
                  .hearsay = traits.hearsay};
    for (const Axis& axis : axes_) {
      const auto setting = traits.settings.find(axis.knob);
      const double reach = axis.least < 0 ? 1 : kReach;
      point.places.push_back(setting == traits.settings.end() ? NAN
                                                              : placeOf(setting->second) / reach);
    }
    for (const auto& [knob, value] : traits.settings)
      point.turns += best_.settings.contains(knob) && best_.settings.at(knob) != value;
    return point;
  }

  Guess guessAt(const Encoded& point) const {
    Eigen::VectorXd shared(std::ssize(points_));
    for (Eigen::Index i = 0; i < shared.size(); ++i) shared(i) = covariance(point, points_[i]);
    factor_.matrixL().solveInPlace(shared);
    return {priorMean(point) + shared.dot(whitened_),
            std::sqrt(std::max(covariance(point, point) - shared.squaredNorm(), 0.0))};
  }

  static double priorMean(const Encoded& point) {
    return (point.estimate > 0 ? kTrustInSlower : kTrustInFaster) * point.estimate +
           kTrustInHearsay * point.hearsay + kLossOfATurn * point.turns;
  }

  double covariance(const Encoded& a, const Encoded& b) const {
    double ofKnobs = 0, ofNests = 0, inNest = 1, inAll = 1;
    for (size_t i = 0; i < axes_.size(); ++i) {
      const double x = a.places[i], y = b.places[i];
      const double gap = std::isnan(x) || std::isnan(y) ? std::isnan(x) != std::isnan(y)
                                                        : std::min(std::abs(x - y), 1.0);
      ofKnobs += axes_[i].weight * (1 - gap);
      inNest *= 1 - kPerKnob * gap;
      if (!axes_[i].endsNest) continue;
      ofNests += axes_[i].weight * inNest;
      inAll *= 1 - axes_[i].weight * (1 - std::exchange(inNest, 1));
    }
    return kOfLevel + kOfKnobs * ofKnobs / std::max(weightOfKnobs_, 1.0) +
           kOfNests * (ofNests + inAll) / (weightOfNests_ + 1) +
           kDoubtOfEstimate * a.estimate * b.estimate + kDoubtOfHearsay * a.hearsay * b.hearsay;
  }

  /// Sizes that are this many doublings apart have nothing in common. Nor have any two answers to
  /// a question, which are numbered from 0 or -1.
  static constexpr double kReach = 2;

  std::map<std::string, double> shares_;
  std::vector<Axis> axes_;
  double weightOfKnobs_ = 0, weightOfNests_ = 0;
  Traits best_;
  std::vector<Encoded> points_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
  Eigen::VectorXd whitened_;
};

}  // namespace

std::unique_ptr<Learner> makeGaussianProcess(const Proposal& untuned) {
  return std::make_unique<GaussianProcess>(untuned);
}

}  // namespace lw

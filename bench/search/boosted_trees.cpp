#include "boosted_trees.h"

#include <dlfcn.h>

#include <cmath>
#include <random>
#include <set>

namespace lw {
namespace {

/// Each model sees the examples with other weights, and their spread stands for doubt.
constexpr int kModels = 3, kRounds = 20;
constexpr std::array<std::pair<const char*, const char*>, 7> kParameters = {
    {{"tree_method", "exact"},
     {"max_depth", "4"},
     {"eta", "0.3"},
     {"min_child_weight", "0"},
     {"lambda", "0.3"},
     {"nthread", "1"},
     {"verbosity", "0"}}};

using Handle = void*;

class BoostedTrees : public Learner {
 public:
  explicit BoostedTrees(void* library) : library_(library) {}

  void fit(const std::vector<Example>& examples) override {
    std::vector<Traits> points;
    std::vector<float> losses;
    knobs_.clear();
    for (const auto& [traits, loss] : examples) {
      points.push_back(traits);
      losses.push_back(static_cast<float>(loss));
      for (const auto& [knob, value] : traits.settings) knobs_.insert(knob);
    }
    const Owned matrix = matrixOf(points);
    Handle data = matrix.get();
    call("XGDMatrixSetFloatInfo", data, "label", losses.data(), losses.size());
    models_.clear();
    for (int model = 0; model < kModels; ++model) {
      std::vector<float> weights(losses.size());
      for (float& weight : weights) weight = std::exponential_distribution<float>()(random_);
      call("XGDMatrixSetFloatInfo", data, "weight", weights.data(), weights.size());
      Handle booster = nullptr;
      call("XGBoosterCreate", &data, uint64_t{1}, &booster);
      models_.push_back(owned(booster, "XGBoosterFree"));
      for (const auto& [name, value] : kParameters) call("XGBoosterSetParam", booster, name, value);
      for (int round = 0; round < kRounds; ++round)
        call("XGBoosterUpdateOneIter", booster, round, data);
    }
  }

  std::vector<Guess> guessAll(const std::vector<Traits>& points) const override {
    std::vector<Guess> guesses(points.size());
    if (points.empty()) return guesses;
    const Owned matrix = matrixOf(points);
    for (const Owned& model : models_) {
      uint64_t count = 0;
      const float* losses = nullptr;
      call("XGBoosterPredict", model.get(), matrix.get(), 0, 0U, 0, &count, &losses);
      for (size_t i = 0; i < count; ++i) {
        guesses[i].loss += losses[i] / kModels;
        guesses[i].doubt += losses[i] * losses[i] / kModels;
      }
    }
    for (auto& [loss, doubt] : guesses)
      doubt = std::sqrt(std::max(doubt - loss * loss, 0.0) + 1e-3);
    return guesses;
  }

 private:
  using Owned = std::shared_ptr<void>;

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    if (!function || function(arguments...) != 0) throw InputError(std::string(name) + " failed");
  }

  Owned owned(Handle handle, const char* release) const {
    return {handle, reinterpret_cast<int (*)(Handle)>(dlsym(library_, release))};
  }

  /// The same features as the Gaussian process has.
  Owned matrixOf(const std::vector<Traits>& points) const {
    std::vector<float> cells;
    for (const Traits& point : points) {
      cells.push_back(static_cast<float>(point.estimate));
      for (const std::string& knob : knobs_)
        cells.push_back(point.settings.contains(knob) ? static_cast<float>(point.settings.at(knob))
                                                      : NAN);
    }
    Handle matrix = nullptr;
    call("XGDMatrixCreateFromMat", cells.data(), points.size(), knobs_.size() + 1, NAN, &matrix);
    return owned(matrix, "XGDMatrixFree");
  }

  void* library_;
  std::set<std::string> knobs_;
  std::vector<Owned> models_;
  std::mt19937 random_;
};

}  // namespace

LearnerMaker boostedTreesFrom(const std::filesystem::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (!handle) throw InputError(dlerror());
  return [handle](const Proposal&) { return std::make_unique<BoostedTrees>(handle); };
}

}  // namespace lw

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "ir/serialise.h"
#include "measure/referee.h"
#include "plan/normal_form.h"

namespace lw {

/// A captured call to judge scripts on.
struct Assignment {
  Descriptor descriptor;
  std::filesystem::path capture;
  int threads = 1;
  Script untuned;       ///< The first to be timed, and the measure of the others.
  double seconds = 0;   ///< Until the deadline.
  double fraction = 1;  ///< See ReplaySetup.
  /// Hears what limits the checks.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  const NormalForm* form = nullptr;  ///< That of the region, if it is at hand.
};

/// Where candidates are built and run.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Waits for a machine to run on, or for an interrupt. Throws InputError if there will be none.
  virtual void start() {}

  /// The referee of an earlier call must be gone. Throws InputError if the loop as written cannot
  /// be built or replayed.
  virtual std::unique_ptr<CallReferee> open(const Assignment& assignment) = 0;

  /// How many scripts are worth preparing at once.
  virtual int batchSize() const = 0;

  /// Whether it has no machine left.
  virtual bool isLost() const { return false; }
};

class LocalRunner : public Runner {
 public:
  /// For `workerCommand`, see Workers. By default `jobs` follows the processors.
  LocalRunner(std::vector<std::string> workerCommand, std::optional<int> jobs);

  std::unique_ptr<CallReferee> open(const Assignment& assignment) override;
  int batchSize() const override;

 private:
  std::vector<std::string> workerCommand_;
  int jobs_;
};

}  // namespace lw

#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "schedule/script.h"

namespace lw {

/// Collects the steps that a tool cannot express, so that the user learns of them all at once.
class ExportObstacles {
 public:
  ExportObstacles(std::string tool, const Script& script)
      : tool_(std::move(tool)), script_(script) {}

  void add(const std::string& reason) { lines_.push_back(reason); }
  void add(size_t step, const std::string& reason) {
    add(fmt::format("step {}, '{}': {}", step + 1, toString(script_[step]), reason));
  }
  void addUnknown(size_t step) { add(step, "it has nothing like " + script_[step].primitive); }

  void throwIfAny() const {
    if (!lines_.empty())
      throw ScriptError(
          fmt::format("{} cannot express this script:\n  {}", tool_, fmt::join(lines_, "\n  ")));
  }

 private:
  std::string tool_;
  const Script& script_;
  std::vector<std::string> lines_;
};

}  // namespace lw

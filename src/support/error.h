#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace lw {

/// A problem with what the user gave us. Ends the tool with status 1.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A wrong call. Ends the tool with status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Why a region stays as written. Never fatal: it becomes a remark.
struct Refusal : std::runtime_error {
  Refusal(int line, const std::string& reason, std::string advice = "")
      : std::runtime_error(reason), line(line), advice(std::move(advice)) {}
  int line;            ///< Of the construct at fault; 0 for the region as a whole.
  std::string advice;  ///< What the user could change, in the imperative; may be empty.
};

}  // namespace lw

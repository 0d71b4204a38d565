#pragma once

#include <stdexcept>
#include <string>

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
  Refusal(int line, const std::string& reason) : std::runtime_error(reason), line(line) {}
  int line;  ///< Of the construct at fault; 0 for the region as a whole.
};

}  // namespace lw

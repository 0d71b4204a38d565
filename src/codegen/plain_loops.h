#pragma once

#include <string>

#include "codegen/code.h"
#include "codegen/loop_bounds.h"
#include "codegen/program.h"

namespace lw {

/// Writes loops that run one action at a time, whatever their mapping.
struct PlainLoops {
  Code& code;
  const ScalarText& text;

  void write(const Item& item, const Constraints& context) const;

  /// Whatever its domain.
  void writeAction(const Action& action) const;
  /// Each returns the number of braces that it opened.
  size_t openGuard(const Constraints& guard) const;
  size_t openLoop(const Item& loop, const Range& range) const;
  size_t openLoop(const std::string& variable, const std::string& first, const std::string& last,
                  int unrollFactor = 1) const;
};

}  // namespace lw

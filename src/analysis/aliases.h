#pragma once

#include <set>
#include <string>

#include "analysis/model.h"

// The survey shows most arrays to be apart. These are the exceptions, which dependences allow for.

namespace lw {

/// Whether a load may be from anywhere, as far as the survey tells.
bool roams(const Model& model, const Expr& access);

enum class Overlap {
  None,
  Aligned,  ///< Equal subscripts give one element, and others do not.
  Any,
};
Overlap overlapOf(const Model& model, const Expr& target, const Expr& access);

/// Whether some statement may write what a load reads.
bool mayChange(const Model& model, const Expr& load);

/// Whether no write to the buffer's memory is seen through another name.
bool isExclusive(const Model& model, const std::string& buffer);

/// Sets Model::twins. The arrays in `trusted` must not change.
void findTwins(Model& model, const std::set<std::string>& trusted);

/// Whether a capture can hold all that a call reads.
bool isReplayable(const Model& model);

}  // namespace lw

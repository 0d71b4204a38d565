#pragma once

#include <span>
#include <string>

#include "ir/region.h"

// What statements do with a scalar or an array.

namespace lw {

bool refersTo(const Expr& expr, const std::string& name);
const Expr& uncast(const Expr& expr);

/// Whether the block assigns to it, or counts a loop with it.
bool storesTo(const Block& block, const std::string& name);

/// Whether a loop in the block starts threads of its own.
bool forks(const Block& block);

bool hasErrorPath(const Block& block);
/// Whether it is `if (condition) fail`.
bool isCheck(const If& branch);

/// Whether all that the block does with it is to combine terms into it with one of OpenMP's
/// reduction operators.
bool isOnlyReduced(const Block& block, const std::string& name, const std::string& symbol);

enum class FirstUse {
  Read,  ///< The value that a scalar had before may be read.
  None,  ///< It is not read, and may survive.
  Set,   ///< It is not read, and is certainly replaced.
};
FirstUse firstUse(std::span<const Stmt> statements, const std::string& name);

}  // namespace lw

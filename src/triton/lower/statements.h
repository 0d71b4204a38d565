#pragma once

#include <functional>

#include "ir/region.h"

// Walks over the statements of a program instance.

namespace lw::triton {

using Rewriter = std::function<std::optional<Expr>(const Expr&)>;

/// Visits each Variable and Load, with whether it is stored to.
void forEachAccess(const Block& block, const std::function<void(const Expr&, bool)>& visit);

/// Applies rewrite() to conditions, values and the subscripts of targets.
void rewriteReads(Block& block, const Rewriter& replace);

void rename(Block& block, const std::string& from, const std::string& to);

/// Removes what is declared and never read, with the stores to it, and stores that change nothing.
void pruneUnread(Block& block);

}  // namespace lw::triton

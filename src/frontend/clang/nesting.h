#pragma once

#include <clang/AST/Stmt.h>

namespace lw {

/// How deep a statement's lowered form may get, with the `outer` levels around it. Throws Refusal
/// past the limit, which keeps every recursion over a region within the stack.
int checkedNesting(const clang::Stmt* stmt, int outer);

}  // namespace lw

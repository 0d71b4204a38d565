#pragma once

#include <clang/AST/Stmt.h>

#include <optional>

// Code that reports an error and stops. It need not be lowered, since the guard rules it out; so a
// wrong guess here costs speed, and never a result.

namespace lw {

/// Whether it throws or ends the program, whatever else it does, and no jump leads into it.
bool isErrorPath(const clang::Stmt* stmt, const clang::ASTContext& ast);

/// The first of those statements in a row that are an error path together.
std::optional<size_t> findErrorPath(llvm::ArrayRef<const clang::Stmt*> statements,
                                    const clang::ASTContext& ast);

}  // namespace lw

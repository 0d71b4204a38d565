#pragma once

#include <map>
#include <vector>

namespace clang {
class ForStmt;
class VarDecl;
}  // namespace clang

namespace lw {

/// The variables of which OpenMP gives a loop its own copies. The originals stay as they were.
struct Privates {
  bool counter = false;
  std::vector<const clang::VarDecl*> variables;  ///< To be declared at the top of its body.
};

/// Lowering gives each of these loops, and no other, an empty For::sharing.
using PrivateVariables = std::map<const clang::ForStmt*, Privates>;

}  // namespace lw

#pragma once

#include <isl/ast.h>
#include <isl/set.h>

#include <memory>

#include "analysis/sets.h"

// Conversions to and from isl, private to this folder.

namespace lw::isl {

template <class T, T* (*release)(T*)>
struct Release {
  void operator()(T* object) const { release(object); }
};
template <class T, T* (*release)(T*)>
using Owned = std::unique_ptr<T, Release<T, release>>;

using BasicSet = Owned<isl_basic_set, isl_basic_set_free>;
using AstExpr = Owned<isl_ast_expr, isl_ast_expr_free>;

[[noreturn]] void overQuota();
bool truth(isl_bool answer);
int64_t toInteger(isl_val* taken);

/// The names that `set` uses, other than `excluded`, sorted.
Names namesOf(const Constraints& set, const Names& excluded = {});

/// Starts a question: renews the quota.
isl_basic_set* toBasicSet(const Constraints& set, const Names& parameters, const Names& dimensions);
/// `set` has no parameters.
Constraints toConstraints(BasicSet set, const Names& dimensions);
Expr toExpr(const AstExpr& expr);

}  // namespace lw::isl

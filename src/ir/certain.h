#pragma once

#include <functional>

#include "ir/expr.h"

namespace lw {

/// Visits the parts that are evaluated whenever `expr` is, whatever its `?:`, `&&` and `||` decide;
/// parents first.
void forEachCertain(const Expr& expr, const std::function<void(const Expr&)>& visit);

/// Whether `part` is evaluated whenever `expr` is.
bool alwaysEvaluates(const Expr& expr, const Expr& part);

}  // namespace lw

#pragma once

#include "analysis/model.h"

namespace lw {

/// Sets Statement::reduction wherever a loop combines terms into one element, and writes the value
/// as `target OP term`. The operator is Op::Call for fmin and fmax.
void findReductions(Model& model);

/// The operands of a chain of one associative operator. `a - b` counts as `a + -b`.
std::vector<Expr> operandsOfChain(const Expr& expr, Op op);

/// `update` is the value of a reduction's statement. These are the term that changes nothing (for a
/// floating-point sum -0, which keeps a zero's sign), and its operator applied to other operands.
Expr identityOf(const Expr& update);
Expr combine(const Expr& update, Expr a, Expr b);

}  // namespace lw

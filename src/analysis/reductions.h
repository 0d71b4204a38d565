#pragma once

#include "analysis/model.h"

namespace lw {

/// Sets Statement::reduction wherever a loop combines terms into one element, and writes the value
/// as `target OP term`.
void findReductions(Model& model);

/// The operands of a chain of one associative operator. `a - b` counts as `a + -b`.
std::vector<Expr> operandsOfChain(const Expr& expr, Op op);

/// The value that changes nothing. For a floating-point sum it is -0, which keeps a zero's sign.
Expr identityOf(Op op, Type type);

}  // namespace lw

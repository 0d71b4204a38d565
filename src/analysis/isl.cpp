#include "analysis/isl.h"

#include <isl/id.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <set>

#include "support/error.h"

namespace lw::isl {
namespace {

constexpr unsigned long kOperationsPerQuestion = 500'000;

isl_ctx* context() {
  static thread_local isl_ctx* const kContext = [] {
    isl_ctx* ctx = isl_ctx_alloc();
    isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(ctx, kOperationsPerQuestion);
    return ctx;
  }();
  return kContext;
}

Constraints rowsOf(isl_mat* taken, const Names& dimensions) {
  const Owned<isl_mat, isl_mat_free> matrix(taken);
  if (!matrix) overQuota();
  Constraints rows;
  for (int row = 0; row < isl_mat_rows(taken); ++row) {
    int column = 0;
    Affine affine = toInteger(isl_mat_get_element_val(taken, row, column++));
    for (const std::string& name : dimensions)
      affine += Affine::of(name) * toInteger(isl_mat_get_element_val(taken, row, column++));
    rows.push_back(std::move(affine));
  }
  return rows;
}

Op toOp(isl_ast_expr_op_type type) {
  switch (type) {
    case isl_ast_expr_op_and:
    case isl_ast_expr_op_and_then: return Op::And;
    case isl_ast_expr_op_or:
    case isl_ast_expr_op_or_else: return Op::Or;
    case isl_ast_expr_op_max: return Op::Max;
    case isl_ast_expr_op_min: return Op::Min;
    case isl_ast_expr_op_minus: return Op::Negate;
    case isl_ast_expr_op_add: return Op::Add;
    case isl_ast_expr_op_sub: return Op::Subtract;
    case isl_ast_expr_op_mul: return Op::Multiply;
    case isl_ast_expr_op_div:
    case isl_ast_expr_op_pdiv_q: return Op::Divide;
    case isl_ast_expr_op_fdiv_q: return Op::FloorDivide;
    case isl_ast_expr_op_pdiv_r:
    case isl_ast_expr_op_zdiv_r: return Op::Remainder;
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select: return Op::Select;
    case isl_ast_expr_op_eq: return Op::Equal;
    case isl_ast_expr_op_le: return Op::LessEqual;
    case isl_ast_expr_op_lt: return Op::Less;
    case isl_ast_expr_op_ge: return Op::GreaterEqual;
    case isl_ast_expr_op_gt: return Op::Greater;
    default: overQuota();
  }
}

/// Keeps what is affine as one Index.
Expr fold(Op op, std::vector<Expr> operands) {
  if (std::ranges::all_of(operands, [](const Expr& e) { return e.op == Op::Index; })) {
    const Affine &a = operands.front().index, &b = operands.back().index;
    if (op == Op::Negate) return indexOf(-a);
    if (op == Op::Add) return indexOf(a + b);
    if (op == Op::Subtract) return indexOf(a - b);
    if (op == Op::Multiply && a.isConstant()) return indexOf(b * a.constant);
  }
  return op == Op::Min || op == Op::Max ? chain(op, operands) : make(op, std::move(operands));
}

}  // namespace

void overQuota() {
  throw Refusal(0, "its bounds and subscripts are too intricate to analyse",
                "mark a smaller part of the nest");
}

bool truth(isl_bool answer) {
  if (answer == isl_bool_error) overQuota();
  return answer == isl_bool_true;
}

int64_t toInteger(isl_val* taken) {
  const Owned<isl_val, isl_val_free> value(taken);
  if (!truth(isl_val_is_int(taken)) || isl_val_cmp_si(taken, INT64_MAX) > 0 ||
      isl_val_cmp_si(taken, -INT64_MAX) < 0)
    overQuota();
  return isl_val_get_num_si(taken);
}

Names namesOf(const Constraints& set, const Names& excluded) {
  std::set<std::string> names;
  for (const Affine& constraint : set)
    for (const auto& term : constraint.terms) names.insert(term.first);
  for (const std::string& name : excluded) names.erase(name);
  return {names.begin(), names.end()};
}

isl_basic_set* toBasicSet(const Constraints& set, const Names& parameters,
                          const Names& dimensions) {
  isl_ctx* ctx = context();
  isl_ctx_reset_error(ctx);
  isl_ctx_reset_operations(ctx);
  isl_space* space = isl_space_set_alloc(ctx, parameters.size(), dimensions.size());
  for (size_t i = 0; i < parameters.size(); ++i)
    space = isl_space_set_dim_name(space, isl_dim_param, i, parameters[i].c_str());

  const unsigned columns = 1 + parameters.size() + dimensions.size();
  isl_mat* matrix = isl_mat_alloc(ctx, set.size(), columns);
  for (size_t row = 0; row < set.size(); ++row) {
    int column = 0;
    const auto put = [&](int64_t value) {
      matrix =
          value == static_cast<int>(value)
              ? isl_mat_set_element_si(matrix, row, column++, value)
              : isl_mat_set_element_val(matrix, row, column++, isl_val_int_from_si(ctx, value));
    };
    put(set[row].constant);
    for (const std::string& name : parameters) put(set[row].coefficient(name));
    for (const std::string& name : dimensions) put(set[row].coefficient(name));
  }
  return isl_basic_set_from_constraint_matrices(space, isl_mat_alloc(ctx, 0, columns), matrix,
                                                isl_dim_cst, isl_dim_param, isl_dim_set,
                                                isl_dim_div);
}

Constraints toConstraints(BasicSet set, const Names& dimensions) {
  set.reset(isl_basic_set_remove_redundancies(isl_basic_set_remove_divs(set.release())));
  const auto read = [&](auto matrixOf) {
    return rowsOf(matrixOf(set.get(), isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div),
                  dimensions);
  };
  Constraints result = read(isl_basic_set_inequalities_matrix);
  for (const Affine& row : read(isl_basic_set_equalities_matrix))
    result = join(std::move(result), equal(row, 0));
  return result;
}

Expr toExpr(const AstExpr& expr) {
  switch (isl_ast_expr_get_type(expr.get())) {
    case isl_ast_expr_int: return indexOf(toInteger(isl_ast_expr_int_get_val(expr.get())));
    case isl_ast_expr_id: {
      const Owned<isl_id, isl_id_free> id(isl_ast_expr_id_get_id(expr.get()));
      return indexOf(Affine::of(isl_id_get_name(id.get())));
    }
    case isl_ast_expr_op: {
      std::vector<Expr> operands(isl_ast_expr_op_get_n_arg(expr.get()));
      for (size_t i = 0; i < operands.size(); ++i)
        operands[i] = toExpr(AstExpr(isl_ast_expr_op_get_arg(expr.get(), i)));
      return fold(toOp(isl_ast_expr_op_get_type(expr.get())), std::move(operands));
    }
    default: overQuota();
  }
}

}  // namespace lw::isl

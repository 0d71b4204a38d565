#include "frontend/clang/clauses.h"

#include <clang/AST/DeclCXX.h>

namespace lw {
namespace {

using llvm::dyn_cast;

/// The `x` of each `(void)x` in a chain of commas, in order.
void collectOperands(const clang::Expr* expr, std::vector<const clang::Expr*>& operands) {
  expr = expr->IgnoreImplicit();
  if (const auto* comma = dyn_cast<clang::BinaryOperator>(expr)) {
    collectOperands(comma->getLHS(), operands);
    collectOperands(comma->getRHS(), operands);
  } else if (const auto* dropped = dyn_cast<clang::CStyleCastExpr>(expr)) {
    operands.push_back(dropped->getSubExpr());
  }
}

const clang::Type* innermostElement(const clang::Type* type) {
  const clang::Type* element = type->getPointeeOrArrayElementType();
  return element == type ? type : innermostElement(element);
}

std::optional<MarkerFault> checkMembers(const Syntax& syntax, const Marker& marker,
                                        const ClauseItem& item, clang::QualType type) {
  for (const size_t token : item.members) {
    const clang::Type* owner = innermostElement(type.getNonReferenceType().getTypePtr());
    const std::string& name = syntax.log[marker.token].words[token];
    const clang::RecordDecl* record = owner->getAsRecordDecl();
    const auto* member =
        record ? record->lookup(&syntax.ast.Idents.get(name)).find_first<clang::ValueDecl>()
               : nullptr;
    // A class may get at members in ways of its own, such as through a base or an operator.
    if (!member && (owner->isDependentType() || owner->getAsCXXRecordDecl())) break;
    if (!member)
      return MarkerFault{
          marker.wordLocations[token],
          "no member named '" + name + "' in '" + clang::QualType(owner, 0).getAsString() + "'"};
    type = member->getType();
  }
  return std::nullopt;
}

}  // namespace

void resolveClauses(const Syntax& syntax, const clang::IfStmt& statement, Marker& marker,
                    std::vector<MarkerFault>& errors) {
  std::vector<const ClauseItem*> objects;
  for (const Clause& clause : marker.clauses)
    for (const ClauseItem& item : clause.items)
      if (!item.object.empty()) objects.push_back(&item);
  const std::vector<ClauseValue*> values = valuesOf(marker.clauses);
  std::vector<const clang::Expr*> operands;
  collectOperands(statement.getCond(), operands);
  if (operands.size() != objects.size() + values.size()) return;

  auto operand = operands.begin();
  for (const ClauseItem* item : objects)
    if (const auto fault = checkMembers(syntax, marker, *item, (*operand++)->getType()))
      errors.push_back(*fault);
  for (ClauseValue* value : values) {
    const clang::Expr* expr = *operand++;
    if (expr->isInstantiationDependent()) continue;
    clang::Expr::EvalResult result;
    if (!expr->getType()->isIntegralOrEnumerationType())
      errors.push_back({marker.wordLocations[value->tokens.begin], "expected an integer"});
    else if (expr->EvaluateAsInt(result, syntax.ast))
      value->constant = result.Val.getInt().tryExtValue();
  }
}

}  // namespace lw

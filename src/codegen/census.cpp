#include "codegen/census.h"

#include <algorithm>

#include "analysis/subscripts.h"
#include "ir/certain.h"

namespace lw {
namespace {

/// Whether a subscript before the last tells the two apart, whichever lanes are compared.
bool lieInOtherRows(const Expr& a, const Expr& b) {
  for (size_t d = 0; d + 1 < a.operands.size(); ++d) {
    const Affine gap = a[d].index - b[d].index;
    if (!varies(a[d]) && gap.isConstant() && gap.constant != 0) return true;
  }
  return false;
}

}  // namespace

Expr movedBy(Expr element, const Affine& distance) {
  element.operands.back().index += distance;
  return element;
}

int64_t rateOf(const Expr& element) { return element.operands.back().index.coefficient(kLane); }

Census::Census(const std::vector<Update>& updates) {
  for (const Update& update : updates) {
    const bool always = update.conditions.empty();
    for (const Expr& condition : update.conditions) note(condition, &Family::all);
    note(update.value, &Family::all);
    note(update.target, &Family::all);
    add(update.target, &Family::written);
    if (!always) continue;
    forEachCertain(update.value, [&](const Expr& e) { add(e, &Family::certain); });
    add(update.target, &Family::certain);
    add(update.target, &Family::overwritten);
  }
}

bool Census::isAlone(const Family& family) const {
  const auto mayMeet = [&](const Family& other) {
    return other.base.name == family.base.name && !lieInOtherRows(other.base, family.base);
  };
  return !irregular_.contains(family.base.name) && std::ranges::count_if(families_, mayMeet) == 1;
}

bool Census::isIsolated(const Family& family) const {
  if (!writes(family.base.name)) return true;
  const int64_t rate = std::abs(rateOf(family.base));
  return isAlone(family) && (rate == 0 || *family.all.rbegin() - *family.all.begin() < rate);
}

void Census::note(const Expr& expr, Columns columns) {
  forEach(expr, [&](const Expr& e) { add(e, columns); });
}

void Census::add(const Expr& access, Columns columns) {
  if (access.op != Op::Load) return;
  if (columns == &Family::written) written_.insert(access.name);
  if (access.operands.empty() || isIndirect(access)) {
    irregular_.insert(access.name);
    return;
  }
  const int64_t column = access.operands.back().index.constant;
  const Expr base = movedBy(access, -column);
  const auto found = std::ranges::find(families_, base, &Family::base);
  ((found == families_.end() ? families_.emplace_back(base) : *found).*columns).insert(column);
}

}  // namespace lw

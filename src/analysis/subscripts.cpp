#include "analysis/subscripts.h"

#include <algorithm>

namespace lw {

Expr indirect(Affine affine, std::optional<Expr> opaque, const std::optional<Span>& bounds) {
  Expr value = indexOf(std::move(affine));
  if (opaque) value = make(Op::Add, {std::move(value), std::move(*opaque)});
  if (!bounds) return make(Op::Indirect, {std::move(value)});
  return make(Op::Indirect, {std::move(value), indexOf(bounds->least), indexOf(bounds->most)});
}

const Affine& affinePartOf(const Expr& subscript) {
  return subscript.op == Op::Index ? subscript.index : affinePartOf(subscript[0]);
}

const Expr* opaquePartOf(const Expr& subscript) {
  return subscript.op == Op::Indirect && subscript[0].op == Op::Add ? &subscript[0][1] : nullptr;
}

std::optional<Span> boundsOf(const Expr& subscript) {
  if (subscript.op == Op::Index) return Span{subscript.index, subscript.index};
  if (subscript.operands.size() == 1) return std::nullopt;
  return Span{subscript[1].index, subscript[2].index};
}

Expr withoutBounds(const Expr& expr) {
  return rewrite(expr, [](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Indirect) return std::nullopt;
    return make(Op::Indirect, {withoutBounds(e[0])});
  });
}

Expr shifted(const Expr& subscript, const Affine& offset) {
  if (subscript.op == Op::Index) return indexOf(subscript.index + offset);
  std::optional<Span> bounds = boundsOf(subscript);
  if (bounds) bounds = {bounds->least + offset, bounds->most + offset};
  const Expr* opaque = opaquePartOf(subscript);
  return indirect(affinePartOf(subscript) + offset, opaque ? std::optional(*opaque) : std::nullopt,
                  bounds);
}

bool isIndirect(const Expr& access) {
  return std::ranges::count(access.operands, Op::Indirect, &Expr::op) > 0;
}

bool jumpsAlong(const Expr& access, const std::string& name) {
  return std::ranges::any_of(access.operands, [&](const Expr& subscript) {
    const Expr* opaque = opaquePartOf(subscript);
    return opaque && usesIndex(*opaque, name);
  });
}

}  // namespace lw

#pragma once

#include <optional>

#include "ir/expr.h"

// A subscript in a model is an Index, or an Indirect: an affine part plus an opaque one.

namespace lw {

/// Both ends belong to it.
struct Span {
  Affine least, most;

  bool operator==(const Span&) const = default;
};

Expr indirect(Affine affine, std::optional<Expr> opaque, const std::optional<Span>& bounds);

const Affine& affinePartOf(const Expr& subscript);
/// Null if there is none.
const Expr* opaquePartOf(const Expr& subscript);
std::optional<Span> boundsOf(const Expr& subscript);

/// With each Indirect in it stripped of its bounds.
Expr withoutBounds(const Expr& expr);
Expr shifted(const Expr& subscript, const Affine& offset);

/// Whether some subscript of a Load is not an Index.
bool isIndirect(const Expr& access);
/// Whether an opaque part of a Load's subscripts changes with that name.
bool jumpsAlong(const Expr& access, const std::string& name);

}  // namespace lw

#include "analysis/array_uses.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/integer_reader.h"
#include "analysis/parameters.h"
#include "analysis/subscripts.h"
#include "support/error.h"

namespace lw {
namespace {

Polynomial declaredStride(Model& model, const Expr& stride) {
  if (stride.op == Op::Constant) return stride.bits;
  return useParameter(model, *findScalar(model.region, stride.name));
}

Names variablesOf(const ArrayUses::Subscripts& subscripts) {
  Names names = subscripts.iterators;
  for (const auto& entry : subscripts.unknowns) names.push_back(entry.first);
  return names;
}

/// Takes away each fact that cancels all its unknowns. That can only make `value` smaller.
std::optional<Affine> lowerBound(Affine value, const Constraints& facts) {
  for (const Affine& fact : facts) {
    const Affine part = unknownPartOf(fact);
    if (part.isConstant()) continue;
    const auto& [name, rate] = *part.terms.begin();
    const int64_t multiple = value.coefficient(name) / rate;
    const Affine rest = value - fact * multiple;
    if (multiple > 0 &&
        std::ranges::none_of(part.terms, [&](auto& t) { return rest.uses(t.first); }))
      value = rest;
  }
  return unknownPartOf(value).isConstant() ? std::optional(value) : std::nullopt;
}

std::optional<Span> spanOf(const Affine& value, const Constraints& facts) {
  const std::optional<Affine> least = lowerBound(value, facts), most = lowerBound(-value, facts);
  return least && most ? std::optional(Span{*least, -*most}) : std::nullopt;
}

Expr subscriptFor(const Affine& value, const ArrayUses::Subscripts& use) {
  const Affine unknowns = unknownPartOf(value);
  if (unknowns.isConstant()) return indexOf(value);
  Affine affine = value - unknowns;
  std::vector<Expr> terms;
  for (const auto& [name, factor] : unknowns.terms) {
    const auto& [steps, opaque] = use.unknowns.at(name);
    affine += (steps + opaque.index) * factor;
    if (opaque.op != Op::Index)
      terms.push_back(factor == 1 ? opaque : make(Op::Multiply, {opaque, integer(factor)}));
  }
  return indirect(affine, terms.empty() ? std::nullopt : std::optional(chain(Op::Add, terms)),
                  spanOf(value, use.facts));
}

}  // namespace

Expr ArrayUses::add(const Expr& load, Subscripts subscripts, int line) {
  const Expr bare = lw::load(load.name, load.type, {});
  uses_.push_back({bare, std::move(subscripts), line});
  Expr standIn = bare;
  standIn.bits = static_cast<int64_t>(uses_.size());
  return standIn;
}

void ArrayUses::resolve(Model& model) {
  for (const Array& array : model.region.arrays) resolve(model, array);
  const auto fill = [&](Expr& expr) { expr = filledIn(expr); };
  for (Statement& statement : model.statements) forEachPart(statement, fill);
  for (Check& check : model.checks) forEachPart(check.scan, fill);
  for (Scan& scan : model.scans) forEachPart(scan, fill);
}

Expr ArrayUses::filledIn(const Expr& expr) const {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    if (e.op == Op::Load && e.bits > 0) return filledIn(uses_[e.bits - 1].load);
    return std::nullopt;
  });
}

void ArrayUses::resolve(Model& model, const Array& array) {
  std::vector<Use*> uses;
  for (Use& use : uses_)
    if (use.load.name == array.name) uses.push_back(&use);
  if (uses.empty()) return;
  Buffer& buffer = model.buffers[array.name];
  buffer = {Buffer::Kind::Array, array.element, {}, array.rowPointers};

  for (size_t declared = 0; declared < array.strides.size(); ++declared) {
    std::vector<FlatSubscript> flat(uses.size());
    for (size_t u = 0; u < uses.size(); ++u)
      flat[u] = {uses[u]->subscripts.values[declared], variablesOf(uses[u]->subscripts)};
    const bool picksRow = array.rowPointers && declared == 0;
    const std::vector<Polynomial> strides =
        picksRow ? std::vector<Polynomial>{1} : findStrides(flat);
    std::vector<std::vector<Polynomial>> split(uses.size());
    for (size_t u = 0; u < uses.size(); ++u) split[u] = delinearise(flat[u], strides);

    for (size_t d = 0; d < strides.size(); ++d) {
      const auto isZero = [&](const std::vector<Polynomial>& s) { return s[d] == 0; };
      if (strides.size() > 1 && std::ranges::all_of(split, isZero)) continue;
      const Polynomial stride = strides[d] * declaredStride(model, array.strides[declared]);
      buffer.strides.push_back(linearise(model, stride));
      for (size_t u = 0; u < uses.size(); ++u) {
        const Polynomial& subscript = split[u][d];
        if ((subscript - subscript.without(flat[u].iterators)).degree() > 1)
          throw Refusal(
              uses[u]->line, fmt::format("the subscripts of '{}' fit no one shape", array.name),
              "use one row length for the array throughout the nest, or a pointer for each shape");
        uses[u]->load.operands.push_back(
            subscriptFor(linearise(model, subscript), uses[u]->subscripts));
      }
    }
  }
}

}  // namespace lw

#include "analysis/array_uses.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/parameters.h"
#include "support/error.h"

namespace lw {
namespace {

Polynomial declaredStride(Model& model, const Expr& stride) {
  if (stride.op == Op::Constant) return stride.bits;
  return useParameter(model, *std::ranges::find(model.region.scalars, stride.name, &Scalar::name));
}

}  // namespace

Expr ArrayUses::add(const Expr& load, std::vector<Polynomial> subscripts, const Names& iterators,
                    int line) {
  const Expr bare = lw::load(load.name, load.type, {});
  uses_.push_back({bare, std::move(subscripts), iterators, line});
  Expr standIn = bare;
  standIn.bits = static_cast<int64_t>(uses_.size());
  return standIn;
}

void ArrayUses::resolve(Model& model) {
  for (const Array& array : model.region.arrays) resolve(model, array);
  const auto fill = [&](Expr& expr) {
    expr = rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      if (e.op == Op::Load && e.bits > 0) return uses_[e.bits - 1].load;
      return std::nullopt;
    });
  };
  for (Statement& statement : model.statements) {
    fill(statement.target);
    fill(statement.value);
    if (statement.guard) fill(*statement.guard);
  }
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
      flat[u] = {uses[u]->subscripts[declared], uses[u]->iterators};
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
        if ((subscript - subscript.without(uses[u]->iterators)).degree() > 1)
          throw Refusal(uses[u]->line,
                        fmt::format("a subscript of '{}' is not affine", array.name));
        uses[u]->load.operands.push_back(indexOf(linearise(model, subscript)));
      }
    }
  }
}

}  // namespace lw

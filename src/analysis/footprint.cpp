#include "analysis/footprint.h"

#include <algorithm>
#include <map>

#include "analysis/aliases.h"
#include "analysis/reach.h"
#include "analysis/sets.h"

namespace lw {
namespace {

constexpr int64_t kFarAway = int64_t{1} << 61;

/// Accesses that differ only by constants share a box.
class Stencils {
 public:
  void add(const std::vector<Span>& spans, const Constraints& domain) {
    std::vector<Affine> linearParts;
    for (const auto& [least, most] : spans)
      linearParts = join(linearParts, {least - least.constant, most - most.constant});
    std::vector<Span>& hull = hulls_.try_emplace({linearParts, domain}, spans).first->second;
    for (size_t d = 0; d < spans.size(); ++d)
      hull[d] = {std::min(hull[d].least, spans[d].least), std::max(hull[d].most, spans[d].most)};
  }

  void addBoxes(const Names& iterators, std::vector<Box>& boxes) const {
    for (const auto& [key, spans] : hulls_) {
      Box box = boxAround(spans, key.second, iterators);
      if (std::ranges::count(boxes, box) == 0) boxes.push_back(std::move(box));
    }
  }

 private:
  std::map<std::pair<std::vector<Affine>, Constraints>, std::vector<Span>> hulls_;
};

}  // namespace

std::optional<std::vector<Span>> spansOf(const Expr& access) {
  std::vector<Span> spans;
  for (const Expr& subscript : access.operands) {
    std::optional<Span> span = boundsOf(subscript);
    if (!span) return std::nullopt;
    spans.push_back(std::move(*span));
  }
  return spans;
}

std::vector<Box> footprintOf(const Model& model, const std::string& buffer, bool roaming) {
  std::vector<Box> boxes;
  for (const Statement& statement : model.statements) {
    Stencils stencils;
    if (!touches(statement, buffer)) continue;
    for (const auto& [access, domain] : reachesOf(model, statement))
      if (access.name == buffer && roams(model, access) == roaming)
        if (const auto spans = spansOf(access)) stencils.add(*spans, domain);
    stencils.addBoxes(statement.iterators, boxes);
  }
  for (const Check& check : model.checks) {
    Stencils stencils;
    for (const Expr& load : loadsOf(*check.scan.guard))
      if (load.name == buffer && !roaming) stencils.add(*spansOf(load), check.scan.domain);
    stencils.addBoxes(check.scan.iterators, boxes);
  }
  return boxes;
}

Box boxAround(const std::vector<Span>& subscripts, const Constraints& domain,
              const Names& iterators) {
  Constraints reached = domain;
  for (const auto& [least, most] : subscripts)
    if (!(most - least).isConstant()) reached.push_back(most - least);
  Box box{isOccupied(reached, iterators)};
  for (const auto& [least, most] : subscripts) {
    box.first.push_back(minimum(least, reached, iterators));
    box.last.push_back(maximum(most, reached, iterators));
  }
  return box;
}

Box hullOf(const std::vector<Box>& boxes) {
  std::vector<Expr> tests;
  for (const Box& box : boxes)
    if (std::ranges::count(tests, box.isOccupied) == 0) tests.push_back(box.isOccupied);
  const auto extreme = [&](Op op, std::vector<Expr> Box::* side, size_t d, int64_t ifEmpty) {
    const auto agrees = [&](const Box& box) { return (box.*side)[d] == (boxes[0].*side)[d]; };
    if (std::ranges::all_of(boxes, agrees)) return (boxes[0].*side)[d];
    std::vector<Expr> ends;
    for (const Box& box : boxes) {
      Expr end = (box.*side)[d];
      if (tests.size() > 1) end = make(Op::Select, {box.isOccupied, end, indexOf(ifEmpty)});
      if (std::ranges::count(ends, end) == 0) ends.push_back(std::move(end));
    }
    return chain(op, ends);
  };
  Box hull{chain(Op::Or, tests)};
  for (size_t d = 0; d < boxes[0].first.size(); ++d) {
    hull.first.push_back(extreme(Op::Min, &Box::first, d, kFarAway));
    hull.last.push_back(extreme(Op::Max, &Box::last, d, -kFarAway));
  }
  return hull;
}

Expr countFrom(const Expr& first, const Expr& last) {
  if (first.op == Op::Index && last.op == Op::Index) return indexOf(last.index - first.index + 1);
  return make(Op::Add,
              {first == indexOf(0) ? last : make(Op::Subtract, {last, first}), indexOf(1)});
}

Expr extentOf(const Box& box, size_t dimension) {
  return make(Op::Select,
              {box.isOccupied, countFrom(box.first[dimension], box.last[dimension]), indexOf(0)});
}

Box iterationBox(const Statement& statement) {
  std::vector<Span> iterators;
  iterators.reserve(statement.iterators.size());
  for (const std::string& name : statement.iterators)
    iterators.push_back({Affine::of(name), Affine::of(name)});
  return boxAround(iterators, likelyDomain(statement), statement.iterators);
}

}  // namespace lw

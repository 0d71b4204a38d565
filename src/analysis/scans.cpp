#include "analysis/scans.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/sets.h"

namespace lw {
namespace {

Expr wholeOf(const Scan& scan) {
  return make(Op::Select, {scan.guard.value_or(integer(1)), scan.low, scan.high});
}

bool usesResults(const Expr& expr, const Scan& scan) {
  return usesIndex(expr, scan.least) || usesIndex(expr, scan.most);
}

bool needs(const Scan& scan, const Scan& earlier) {
  return usesResults(wholeOf(scan), earlier) ||
         std::ranges::any_of(scan.domain,
                             [&](const Affine& c) { return usesResults(indexOf(c), earlier); });
}

bool findTheSame(const Scan& a, const Scan& b) {
  return a.iterators == b.iterators && a.domain == b.domain && a.forCaptures == b.forCaptures &&
         wholeOf(a) == wholeOf(b);
}

}  // namespace

Span addScan(Model& model, Scan scan) {
  scan.least = fmt::format("lw_least{}", model.scans.size());
  scan.most = fmt::format("lw_most{}", model.scans.size());
  const Scan& added = model.scans.emplace_back(std::move(scan));
  return {Affine::of(added.least), Affine::of(added.most)};
}

void dropIdleLoops(Scan& scan) {
  for (size_t d = scan.iterators.size(); d-- > 0;) {
    const std::string name = scan.iterators[d];
    if (usesIndex(wholeOf(scan), name) || !projectsExactly(scan.domain, {name})) continue;
    scan.domain = projectOut(scan.domain, {name});
    std::erase(scan.iterators, name);
  }
}

std::vector<const Scan*> scansBehind(const Model& model, const std::vector<Expr>& accesses) {
  std::vector<const Scan*> scans;
  for (const Scan& scan : std::views::reverse(model.scans)) {
    const auto isBounded = [&](const Expr& access) { return usesResults(access, scan); };
    const auto follows = [&](const Scan* later) { return needs(*later, scan); };
    if (std::ranges::any_of(accesses, isBounded) || std::ranges::any_of(scans, follows))
      scans.insert(scans.begin(), &scan);
  }
  return scans;
}

std::vector<const Scan*> scansBefore(const Model& model, const Scan& scan) {
  std::vector<const Scan*> scans;
  for (const Scan& other : model.scans)
    if (needs(scan, other)) scans.push_back(&other);
  return scans;
}

void mergeScans(Model& model) {
  if (model.scans.empty()) return;
  Substitution names;
  const auto rename = [&](Expr& expr) { expr = substitute(expr, names); };
  std::vector<Scan> all = std::exchange(model.scans, {});
  for (Scan& scan : all) {
    scan.domain = substitute(scan.domain, names);
    forEachPart(scan, rename);
    const auto twin =
        std::ranges::find_if(model.scans, [&](const Scan& s) { return findTheSame(s, scan); });
    const Span results = twin == model.scans.end()
                             ? addScan(model, scan)
                             : Span{Affine::of(twin->least), Affine::of(twin->most)};
    names[scan.least] = results.least;
    names[scan.most] = results.most;
  }
  std::vector<Expr> accesses;
  for (Statement& statement : model.statements) {
    forEachPart(statement, rename);
    std::ranges::copy(accessesOf(statement), std::back_inserter(accesses));
  }
  all.clear();
  for (const Scan* scan : scansBehind(model, accesses)) all.push_back(*scan);
  model.scans = std::move(all);
}

}  // namespace lw

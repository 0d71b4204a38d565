#include "analysis/dependences.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/aliases.h"
#include "analysis/sets.h"
#include "analysis/subscripts.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kMostDependences = 6000;

/// The pairs of instances that one loop puts in order, or else the text does.
struct Way {
  Constraints pairs;
  size_t tiedDepth = 0;              ///< They are in one iteration of this many loops.
  const Sharing* sharing = nullptr;  ///< Of the loop that orders them.
};

std::vector<Way> waysToPrecede(const Model& model, size_t source, size_t sink) {
  const Statement &first = model.statements[source], &second = model.statements[sink];
  const Substitution primed = asSink(second);
  const size_t shared = std::ranges::mismatch(first.loops, second.loops).in1 - first.loops.begin();
  std::vector<Way> ways;
  Constraints tied = join(first.domain, substitute(second.domain, primed));
  for (size_t depth = 0; depth < shared; ++depth) {
    const Affine distance = primed.at(second.iterators[depth]) - Affine::of(first.iterators[depth]);
    const auto sharing = model.sharedLoops.find(first.loops[depth]);
    ways.push_back({join(tied, {distance - 1}), depth,
                    sharing == model.sharedLoops.end() ? nullptr : &sharing->second});
    tied = join(tied, equal(distance, 0));
  }
  if (source < sink) ways.push_back({tied, shared});
  return ways;
}

/// Whether what a load reads is written at most once, and so before any use.
bool isSettled(const Model& model, const Expr& load) {
  const Buffer& buffer = model.buffers.at(load.name);
  if (buffer.kind != Buffer::Kind::Temporary) return !mayChange(model, load);
  size_t writes = 0;
  for (const Statement& statement : model.statements)
    if (statement.target.name == load.name)
      writes += statement.iterators.size() == load.operands.size() ? 1 : 2;
  return buffer.extents.empty() && writes == 1;
}

/// Whether two subscripts have the same opaque part in instances that share `depth` loops.
bool differAffinely(const Model& model, const Statement& statement, const Expr& a, const Expr& b,
                    size_t depth) {
  const Expr *opaque = opaquePartOf(a), *other = opaquePartOf(b);
  if (!opaque || !other) return opaque == other;
  const auto moves = [&](const std::string& name) { return usesIndex(*opaque, name); };
  return *opaque == *other && isRepeatable(*opaque, model.fp) &&
         std::none_of(statement.iterators.begin() + depth, statement.iterators.end(), moves) &&
         std::ranges::all_of(loadsOf(*opaque), [&](auto& e) { return isSettled(model, e); });
}

Constraints sameElement(const Model& model, const Statement& first, const Statement& second,
                        const Expr& earlier, const Expr& later, size_t tiedDepth) {
  const Expr primed = substitute(later, asSink(second));
  Constraints same;
  for (size_t d = 0; d < earlier.operands.size(); ++d) {
    if (differAffinely(model, first, earlier[d], later[d], tiedDepth)) {
      same = join(same, equal(affinePartOf(earlier[d]), affinePartOf(primed[d])));
    } else {
      const Span a = *boundsOf(earlier[d]), b = *boundsOf(primed[d]);
      same = join(same, {a.most - b.least, b.most - a.least});
    }
  }
  return same;
}

bool isRuledOut(const Model& model, const Way& way, const std::string& buffer) {
  return way.sharing && model.buffers.at(buffer).kind == Buffer::Kind::Array &&
         std::ranges::count(way.sharing->reductions, buffer) == 0;
}

/// Adds those that OpenMP rules out, or else the others.
void addDependences(const Model& model, const std::vector<std::vector<Expr>>& accesses,
                    bool ruledOut, size_t source, size_t sink, std::vector<Dependence>& out) {
  const Statement &first = model.statements[source], &second = model.statements[sink];
  std::optional<std::vector<Way>> ways;
  const auto add = [&](const Expr& earlier, const Expr& later, Dependence::Kind kind) {
    const Expr& written = kind == Dependence::Kind::Anti ? later : earlier;
    const Overlap overlap = overlapOf(model, written, &written == &later ? earlier : later);
    if (overlap == Overlap::None || (ruledOut && !findArray(model.region, written.name))) return;
    if (!ways) ways = waysToPrecede(model, source, sink);
    const bool reorderable =
        kind == Dependence::Kind::Output && first.reduction && first.reduction == second.reduction;
    for (const Way& way : *ways) {
      if (isRuledOut(model, way, written.name) != ruledOut) continue;
      Constraints pairs = way.pairs;
      if (overlap == Overlap::Aligned)
        pairs = join(sameElement(model, first, second, earlier, later, way.tiedDepth), pairs);
      if (!isEmpty(pairs))
        out.push_back({kind, source, sink, earlier, later, std::move(pairs), reorderable});
    }
  };
  add(first.target, second.target, Dependence::Kind::Output);
  for (const Expr& read : std::span(accesses[sink]).subspan(1))
    add(first.target, read, Dependence::Kind::Flow);
  for (const Expr& read : std::span(accesses[source]).subspan(1))
    add(read, second.target, Dependence::Kind::Anti);
}

/// Stops once there are more than `most`.
std::vector<Dependence> collect(const Model& model, bool ruledOut, size_t most) {
  std::vector<std::vector<Expr>> accesses(model.statements.size());
  std::ranges::transform(model.statements, accesses.begin(), accessesOf);
  std::vector<Dependence> dependences;
  for (size_t source = 0; source < model.statements.size(); ++source)
    for (size_t sink = 0; sink < model.statements.size() && dependences.size() <= most; ++sink)
      addDependences(model, accesses, ruledOut, source, sink, dependences);
  return dependences;
}

}  // namespace

std::vector<Dependence> findDependences(const Model& model) {
  std::vector<Dependence> dependences = collect(model, false, kMostDependences);
  if (dependences.size() > kMostDependences)
    throw Refusal(0, fmt::format("it has more than {} dependences", kMostDependences),
                  "mark the nests one by one, or only the hottest of them");
  return dependences;
}

bool reliesOnOpenMp(const Model& model) {
  return !model.sharedLoops.empty() && !collect(model, true, 0).empty();
}

Substitution asSink(const Statement& statement) {
  Substitution names;
  for (const std::string& iterator : statement.iterators)
    names[iterator] = Affine::of(iterator + "'");
  return names;
}

std::string describe(const Model& model, const Dependence& dependence) {
  return fmt::format("{} {} {} after {} {} {}", model.statements[dependence.sink].name,
                     dependence.kind == Dependence::Kind::Flow ? "reads" : "writes",
                     toString(dependence.sinkAccess), model.statements[dependence.source].name,
                     dependence.kind == Dependence::Kind::Anti ? "reads" : "writes",
                     toString(dependence.sourceAccess));
}

}  // namespace lw

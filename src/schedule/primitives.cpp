#include "schedule/primitives.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "schedule/affine_steps.h"
#include "schedule/cut.h"
#include "schedule/peel.h"
#include "schedule/privatize.h"
#include "schedule/settle.h"
#include "schedule/step_site.h"
#include "schedule/tree_steps.h"

namespace lw {
namespace {

constexpr int64_t kLargestUnrollFactor = 64;

void collapse(const StepSite& site, Arguments arguments) {
  const size_t outer = site.depthOf(arguments[0]);
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (site.depthOf(arguments[i]) != outer + i)
      reject("loop {} is not directly inside loop {}", arguments[i], arguments[i - 1]);
    requireUnmapped(*site.loops[outer + i]);
    site.loops[outer + i]->collapsed = true;
  }
}

Node& mapLoop(const StepSite& site, const std::string& name, Mapping mapping) {
  Node& loop = site.loop(name);
  requireUnmapped(loop);
  loop.mapping = mapping;
  return loop;
}

/// Whether the word follows the loop's name, as nothing else may.
bool hasWord(Arguments arguments, std::string_view word) {
  if (arguments.size() == 2 && arguments[1] != word)
    reject("expected '{}', not '{}'", word, arguments[1]);
  return arguments.size() == 2;
}

void parallel(const StepSite& site, Arguments arguments) {
  const bool dynamic = hasWord(arguments, "dynamic");
  mapLoop(site, arguments[0], Mapping::Parallel).dynamic = dynamic;
}

void vectorize(const StepSite& site, Arguments arguments) {
  const bool streaming = hasWord(arguments, "streaming");
  mapLoop(site, arguments[0], Mapping::Vector).streaming = streaming;
}

void unroll(const StepSite& site, Arguments arguments) {
  const bool inFull = arguments.size() == 1;
  Node& loop = mapLoop(site, arguments[0], inFull ? Mapping::Unrolled : Mapping::Sequential);
  if (!inFull) loop.unrollFactor = numberIn(arguments[1], 2, kLargestUnrollFactor);
}

void pack(const StepSite& site, Arguments arguments) {
  Node& at = site.loopAfterAt(arguments);
  std::optional<Expr> value;
  forEach(site.source().value, [&](const Expr& e) {
    if (!value && wordFor(e) == arguments[0]) value = e;
  });
  if (!value || loadsOf(*value).empty())
    reject("{} is not a part of {} that reads memory", arguments[0], wordFor(site.source().value));
  for (const Node* loop : site.loops)
    for (const Pack& other : loop->packs)
      if (other.statement == site.statement && other.value == *value)
        reject("{} is already packed at loop {}", arguments[0], loop->name);
  at.packs.push_back({site.statement, *value});
}

void accumulate(const StepSite& site, Arguments arguments) {
  Node& at = site.loopAfterAt(arguments);
  if (site.source().target.name != arguments[0])
    reject("{} does not write '{}'", site.source().name, arguments[0]);
  if (std::ranges::count(at.accumulators, arguments[0]) > 0)
    reject("'{}' is already in registers at loop {}", arguments[0], at.name);
  at.accumulators.push_back(arguments[0]);
}

void expand(Schedule& schedule, Arguments arguments) {
  if (arguments.size() != 1) reject("expected 'expand TEMPORARY'");
  const auto buffer = schedule.model->buffers.find(arguments[0]);
  if (buffer == schedule.model->buffers.end() || buffer->second.kind != Buffer::Kind::Temporary)
    reject("'{}' is not a temporary", arguments[0]);
  schedule.expanded.insert(arguments[0]);
}

/// A primitive whose first argument is a statement.
struct Primitive {
  std::string_view name, usage;
  size_t leastArguments, mostArguments;  ///< After the statement.
  void (*apply)(const StepSite&, Arguments);
  bool takesList = false;
};

constexpr size_t kAny = SIZE_MAX - 1;
constexpr bool kList = true;

constexpr auto kPrimitives = std::to_array<Primitive>({
    {"split", "LOOP", 1, 1, steps::split},
    {"distribute", "LOOP", 1, 1, steps::split},
    {"fuse", "LOOP...", 1, kDeepestTree, steps::fuse},
    {"reorder", "STATEMENT...", 1, kAny, steps::reorder},
    {"cut", "CONDITION", 1, kAny, steps::cut},
    {"embed", "", 0, 0, steps::embed, kList},
    {"unembed", "", 0, 0, steps::unembed, kList},
    {"interchange", "LOOP LOOP...", 2, kDeepestTree, steps::interchange, kList},
    {"reverse", "LOOP", 1, 1, steps::reverse, kList},
    {"shift", "LOOP AMOUNT", 2, kAny, steps::shift, kList},
    {"skew", "LOOP LOOP [FACTOR]", 2, 3, steps::skew, kList},
    {"reshape", "LOOP COUNTER [FACTOR]", 2, 3, steps::reshape, kList},
    {"grain", "LOOP FACTOR", 2, 2, steps::grain, kList},
    {"densify", "LOOP FACTOR", 2, 2, steps::densify, kList},
    {"tile", "LOOP SIZE...", 2, kDeepestTree, steps::tile, kList},
    {"stripmine", "LOOP SIZE", 2, 2, steps::stripmine, kList},
    {"linearize", "LOOP", 1, 1, steps::linearize, kList},
    {"peel", "LOOP <|> LOOP", 3, 3, steps::peel},
    {"parallel", "LOOP [dynamic]", 1, 2, parallel},
    {"collapse", "LOOP LOOP...", 2, kDeepestTree, collapse},
    {"vectorize", "LOOP [streaming]", 1, 2, vectorize},
    {"unroll", "LOOP [FACTOR]", 1, 2, unroll},
    {"pack", "EXPRESSION at LOOP", 3, 3, pack},
    {"accumulate", "ARRAY at LOOP", 3, 3, accumulate},
});

}  // namespace

void applyStep(Schedule& schedule, const Step& step) {
  if (step.primitive == "expand") return expand(schedule, step.arguments);
  if (step.primitive == "privatize") return steps::privatize(schedule, step.arguments);
  const auto* primitive = std::ranges::find(kPrimitives, step.primitive, &Primitive::name);
  if (primitive == kPrimitives.end()) reject("there is no primitive '{}'", step.primitive);
  const size_t count = step.arguments.size();
  if (count <= primitive->leastArguments || count > primitive->mostArguments + 1)
    reject("expected '{} STATEMENT{}{}'", primitive->name, primitive->usage.empty() ? "" : " ",
           primitive->usage);
  // These two speak of the loops' counters, as the loops are printed.
  if (step.primitive == "pack" || step.primitive == "peel") schedule = settled(std::move(schedule));
  const StepSite site(schedule, step.arguments[0]);
  if (!site.listed.empty() && !primitive->takesList)
    reject("{} takes one statement, not a list", primitive->name);
  primitive->apply(site, Arguments(step.arguments).subspan(1));
}

std::string wordFor(const Expr& expr) {
  std::string word = toString(expr);
  std::erase(word, ' ');
  return word;
}

}  // namespace lw

#include "analysis/loop_reader.h"

#include <fmt/core.h>

#include "analysis/parameters.h"
#include "support/error.h"

namespace lw {
namespace {

/// Reads `a != b` as an inequality, assuming that the counter starts on the right side and lands
/// on the bound.
std::optional<Constraints> untilEqual(Model& model, IntegerReader& reader, const Expr& condition,
                                      const Scope& outside, const std::string& iterator,
                                      const Affine& start) {
  auto distance = reader.difference(condition[0], condition[1]);
  if (distance && distance->rest.coefficient(iterator) > 0)
    distance = reader.difference(condition[1], condition[0]);
  if (!distance || distance->dividend.uses(iterator)) return std::nullopt;
  const int64_t step = -distance->rest.coefficient(iterator);
  if (step == 0 || !distance->isMultipleOf(step)) return std::nullopt;
  const std::optional<Affine> reaches = distance->atLeast(0), goesOn = distance->atLeast(1);
  if (!reaches || !goesOn) return std::nullopt;
  assumeFits(model, reaches->substitute({{iterator, start}}), Type::U64, outside.domain,
             outside.iterators);
  return Constraints{*goesOn};
}

/// The first iterator value, from the start on, that fails one of `limits`.
Expr iteratorAtExit(const std::string& iterator, const std::vector<Affine>& starts,
                    const Constraints& limits) {
  std::vector<Expr> ends, candidates;
  for (const Affine& limit : limits) {
    const int64_t rate = -limit.coefficient(iterator);
    const Expr end = indexOf(limit.without(iterator) + rate);
    ends.push_back(rate == 1 ? end : make(Op::FloorDivide, {end, indexOf(rate)}));
  }
  candidates.push_back(chain(Op::Min, ends));
  for (const Affine& start : starts) candidates.push_back(indexOf(start));
  return chain(Op::Max, candidates);
}

}  // namespace

LoopReading readLoop(Model& model, const Scope& outside, const For& loop, int id, int line) {
  const std::string& name = loop.counter.name;
  const Affine iterator = Affine::of(name);
  if (outside.counters.contains(name))
    throw Refusal(line, fmt::format("'{}' is already the counter of an outer loop", name));

  IntegerReader firstReader(model, outside);
  const auto firsts = firstReader.candidates(loop.first, true);
  if (!firsts || (loop.step != 1 && firsts->size() > 1))
    throw Refusal(line, fmt::format("the first value of '{}' is not affine", name));
  firstReader.assumeNoWrap(outside.domain);

  Scope inside = outside;
  inside.iterators.push_back(name);
  inside.loops.push_back(id);
  const Affine counter = loop.step == 1 ? iterator : firsts->front() + iterator * loop.step;
  inside.counters[name] = counter;
  const std::vector<Affine> starts = loop.step == 1 ? *firsts : std::vector<Affine>{0};

  IntegerReader reader(model, inside);
  const auto limits = loop.condition.op == Op::NotEqual && starts.size() == 1
                          ? untilEqual(model, reader, loop.condition, outside, name, starts[0])
                          : reader.condition(loop.condition, true);
  if (!limits)
    throw Refusal(line, fmt::format("the condition of loop '{}' is not an affine bound", name));
  for (const Affine& limit : *limits)
    if (limit.coefficient(name) >= 0)
      throw Refusal(line, fmt::format("'{}' does not move towards the loop's bound", name));
  for (const Affine& start : starts) inside.domain.push_back(iterator - start);
  inside.domain = join(inside.domain, *limits);

  // The condition is tested at the start and after each iteration.
  for (const Affine& start : starts) reader.assumeNoWrap(outside.domain, {{name, start}});
  reader.assumeNoWrap(inside.domain, {{name, iterator + 1}});
  const Type type = loop.counter.type;
  if (type != Type::I32 || model.region.signedWraps)
    assumeFits(model, counter + loop.step, type, inside.domain, inside.iterators);

  const Expr steps =
      make(Op::Multiply, {iteratorAtExit(name, starts, *limits), indexOf(loop.step)});
  return {std::move(inside), make(Op::Add, {indexOf(counter.without(name)), steps})};
}

}  // namespace lw

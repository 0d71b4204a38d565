#include "analysis/loop_reader.h"

#include <algorithm>

#include "analysis/nest_place.h"
#include "analysis/parameters.h"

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

/// `i < a && i < b` as `i < min(a, b)`, if working out `b` does no harm.
Expr withOneBound(const Expr& test, const Expr& counter) {
  if (test.op != Op::And) return test;
  const Expr first = withOneBound(test[0], counter), second = withOneBound(test[1], counter);
  if (first.op < Op::Less || first.op > Op::GreaterEqual || second.op != first.op ||
      first[0] != second[0] || !mentions(first[0], counter.name) || hasLoad(second) ||
      mayTrap(second))
    return test;
  const Expr &a = first[1], &b = second[1];
  return make(first.op, {first[0], make(Op::Select, {make(first.op, {a, b}), a, b})});
}

}  // namespace

std::optional<LoopReading> readLoop(Model& model, const Scope& outside, const For& loop, int id) {
  const std::string& name = loop.counter.name;
  const Affine iterator = Affine::of(name);
  IntegerReader firstReader(model, outside);
  const auto firsts = firstReader.candidates(loop.first, true);
  if (!firsts || (loop.step != 1 && firsts->size() > 1)) return std::nullopt;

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
  const auto recedes = [&](const Affine& limit) { return limit.coefficient(name) >= 0; };
  if (!limits || std::ranges::any_of(*limits, recedes)) return std::nullopt;
  firstReader.assumeNoWrap(outside.domain);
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
  return LoopReading{std::move(inside), make(Op::Add, {indexOf(counter.without(name)), steps})};
}

std::optional<LoopCount> countIterations(const For& loop, bool signedWraps) {
  const Expr test = withOneBound(loop.condition, loop.counter);
  if (test.op < Op::Less || test.op > Op::GreaterEqual || isFloat(test[0].type))
    return std::nullopt;
  const size_t side = mentions(test[0], loop.counter.name) ? 0 : 1;
  const Expr &moving = test[side], &bound = test[1 - side];
  const Type type = loop.counter.type;
  const bool rises = (test.op <= Op::LessEqual) == (side == 0);
  const int64_t gap = test.op == Op::Less || test.op == Op::Greater ? 1 : 0;
  const int64_t stride = std::abs(loop.step);
  if (moving != cast(moving.type, loop.counter) || bytesOf(moving.type) < bytesOf(type) ||
      mentions(bound, loop.counter.name) || stride == 0 || rises != (loop.step > 0))
    return std::nullopt;
  const bool lands = gap == 1 && stride == 1 && moving.type == type;
  const bool cannotPass = bytesOf(type) >= 4 && !isUnsigned(type) && !signedWraps &&
                          (!isUnsigned(moving.type) || (gap == 1 && stride == 1));
  if (!lands && !cannotPass) return std::nullopt;

  const Expr start = cast(moving.type, cast(type, loop.first));
  LoopCount count{bound, replaced(test, moving, start), rises ? start : bound,
                  rises ? bound : start, gap};
  const Expr distance =
      make(Op::Subtract, {cast(Type::I64, count.to), cast(Type::I64, count.from)});
  Expr steps = gap == 0 ? distance : make(Op::Subtract, {distance, integer(gap)});
  if (stride > 1) steps = make(Op::Divide, {steps, integer(stride)});
  const Expr trips = gap == 1 && stride == 1 ? distance : make(Op::Add, {steps, integer(1)});
  count.trips = make(Op::Select, {count.enters, trips, integer(0)});
  count.last = make(Op::Add, {cast(Type::I64, cast(type, loop.first)),
                              make(Op::Multiply, {steps, integer(loop.step)})});
  return count;
}

std::optional<Affine> affineRoom(Model& model, const Scope& scope, const LoopCount& count) {
  if (isUnsigned(count.to.type) || model.region.signedWraps) return std::nullopt;
  Unknowns unknowns;
  IntegerReader reader(model, scope, &unknowns);
  const std::optional<Affine> room = reader.affine(make(Op::Subtract, {count.to, count.from}));
  if (!room || !unknownPartOf(*room).isConstant() || !reader.cannotWrap(scope.domain))
    return std::nullopt;
  return *room - count.gap;
}

Scope withLoop(Scope scope, const std::string& iterator, int id, const Affine& bound) {
  scope.iterators.push_back(iterator);
  scope.loops.push_back(id);
  scope.domain = join(std::move(scope.domain), {Affine::of(iterator), bound});
  return scope;
}

}  // namespace lw

#include "analysis/exit_values.h"

#include <algorithm>

#include "analysis/parameters.h"

namespace lw {
namespace {

/// The last time that a loop is reached.
struct LastVisit {
  const Scope* scope;
  Expr happens;
  Substitution iterators;
};

/// Whether `first`, which stands earlier in the text, is reached after `second` all the same.
Expr comesLater(const LastVisit& first, const LastVisit& second) {
  const auto& loops = first.scope->loops;
  const size_t shared = std::ranges::mismatch(loops, second.scope->loops).in1 - loops.begin();
  Expr later = integer(0, Type::I32);
  for (size_t depth = shared; depth-- > 0;) {
    const std::string& name = first.scope->iterators[depth];
    const Expr a = indexOf(first.iterators.at(name)), b = indexOf(second.iterators.at(name));
    later = make(Op::Select, {make(Op::Equal, {a, b}), later, make(Op::Greater, {a, b})});
  }
  return make(Op::And, {first.happens, later});
}

}  // namespace

void defineExitValues(Model& model, const std::vector<CounterExit>& exits) {
  std::map<std::string, std::vector<LastVisit>> visits;
  std::map<std::string, Expr> values;
  for (const auto& [counter, outside, exitValue] : exits) {
    const LastVisit visit{&outside, isOccupied(outside.domain, outside.iterators),
                          lastIteration(model, outside.domain, outside.iterators)};
    Expr isLatest = visit.happens;
    for (const LastVisit& earlier : visits[counter.name])
      isLatest = make(Op::And, {isLatest, make(Op::Not, {comesLater(earlier, visit)})});
    visits[counter.name].push_back(visit);
    Expr& value = values.try_emplace(counter.name, counter).first->second;
    value = make(Op::Select,
                 {isLatest, cast(counter.type, substitute(exitValue, visit.iterators)), value});
  }
  for (auto& [name, value] : values) model.exitValues.push_back({name, std::move(value)});
}

}  // namespace lw

#include "search/workload.h"

#include <algorithm>
#include <random>

#include "analysis/extents.h"

namespace lw {
namespace {

double operationsIn(const Expr& expr) {
  if (expr.op == Op::Load) return 0;
  const bool counts = (expr.op >= Op::Add && expr.op <= Op::NotEqual) || expr.op == Op::Call ||
                      expr.op == Op::Min || expr.op == Op::Max;
  double operations = counts && hasLoad(expr) ? 1 : 0;
  for (const Expr& operand : expr.operands) operations += operationsIn(operand);
  return operations;
}

/// The first and last value of a statement's iterator, given those of the loops around it.
std::optional<std::pair<int64_t, int64_t>> rangeAt(const Statement& statement, size_t depth,
                                                   const Substitution& values) {
  const std::string& iterator = statement.iterators[depth];
  int64_t first = -kEndless, last = kEndless;
  for (const Affine& bound : substitute(statement.domain, values)) {
    const int64_t rate = bound.coefficient(iterator);
    if (bound.terms.size() != 1 || rate == 0) continue;
    if (rate > 0) first = std::max(first, -floorDivide(bound.constant, rate));
    if (rate < 0) last = std::min(last, floorDivide(bound.constant, -rate));
  }
  if (last - first >= kEndless / 2) return std::nullopt;
  return std::pair(first, last);
}

/// Walks down the loops to a random instance. The product of their lengths on the way has the
/// number of instances as its mean.
double instancesOf(const Statement& statement, const Sizes& sizes) {
  constexpr int kWalks = 200;
  std::mt19937_64 random;
  double total = 0;
  for (int walk = 0; walk < kWalks; ++walk) {
    Substitution values(sizes.begin(), sizes.end());
    double product = 1;
    for (size_t depth = 0; depth < statement.iterators.size() && product > 0; ++depth) {
      const std::string& iterator = statement.iterators[depth];
      const auto range = rangeAt(statement, depth, values);
      const int64_t length = range ? std::max<int64_t>(range->second - range->first + 1, 0)
                                   : estimateExtent(statement, iterator, sizes).values;
      product *= length;
      if (length > 0) values[iterator] = (range ? range->first : 0) + random() % length;
    }
    total += product;
  }
  return total / kWalks;
}

}  // namespace

double workAt(const Model& model, const Sizes& sizes) {
  double work = 0;
  for (const Statement& statement : model.statements) work += instancesOf(statement, sizes);
  return work;
}

Workload workloadOf(const Model& model, const Capture& capture) {
  Workload workload{.bytes = bytesReached(capture) + bytesReached(capture, LW_WRITTEN)};
  const Sizes sizes = sizesOf(model.region, capture.slots);
  double most = 0, instances = 0;
  for (const Statement& statement : model.statements) {
    const double count = instancesOf(statement, sizes);
    const double operations = count * operationsIn(statement.value);
    instances += count;
    workload.operations += operations;
    if (operations > most) workload.elementBytes = bytesOf(statement.value.type);
    most = std::max(most, operations);
  }
  // The guard's count is of boxes and so never too low, but it knows the derived sizes.
  if (instances > capture.work) workload.operations *= capture.work / instances;
  return workload;
}

}  // namespace lw

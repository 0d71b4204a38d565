#include "plan/polyhedral/slp_trace.h"

#include <algorithm>

#include "analysis/sets.h"
#include "analysis/subscripts.h"
#include "plan/polyhedral/slp_sizes.h"
#include "schedule/times.h"

namespace lw {
namespace {

/// Of iterations and accesses. A count, unlike a timer, gives the same build on every machine.
constexpr int64_t kTraceQuota = 120'000;

using Iteration = std::vector<int64_t>;

/// A name with no value counts as 0: it can only shift an array or a loop.
int64_t valueAt(const Affine& affine, const Sizes& values, const Quotients& quotients = {}) {
  int64_t sum = affine.constant;
  for (const auto& [name, factor] : affine.terms) {
    int64_t value = 0;
    if (const auto known = values.find(name); known != values.end())
      value = known->second;
    else if (const auto found = quotients.find(name); found != quotients.end())
      value =
          floorDivide(valueAt(found->second.dividend, values, quotients), found->second.divisor);
    sum = checkedAdd(sum, checkedMultiply(value, factor));
  }
  return sum;
}

/// Lists the first iterations of the loops around one statement.
class IterationLister {
 public:
  IterationLister(const Statement& statement, const Sizes& sizes, int64_t size, int64_t& quota)
      : iterators_(statement.iterators),
        accesses_(std::ssize(readsOf(statement)) + 1),
        size_(size),
        quota_(quota),
        shadows_(iterators_.size() + 1) {
    shadows_.back() = substitute(statement.domain, {sizes.begin(), sizes.end()});
    for (size_t depth = iterators_.size(); depth-- > 0;)
      shadows_[depth] = projectOut(shadows_[depth + 1], {iterators_[depth]});
  }

  /// Stops short if the quota falls below 0.
  std::vector<Iteration> list() && {
    if (!isEmpty(shadows_.back())) descend();
    return std::move(listed_);
  }

 private:
  void descend() {
    if (current_.size() == iterators_.size()) {
      quota_ -= accesses_;
      listed_.push_back(current_);
      return;
    }
    const std::string& iterator = iterators_[current_.size()];
    const auto [first, last] = rangeOf(iterator, shadows_[current_.size() + 1]);
    for (int64_t value = first; value <= last && --quota_ >= 0; ++value) {
      values_[iterator] = value;
      current_.push_back(value);
      descend();
      current_.pop_back();
    }
    values_.erase(iterator);
  }

  std::pair<int64_t, int64_t> rangeOf(const std::string& iterator,
                                      const Constraints& bounds) const {
    std::optional<int64_t> first, last;
    for (const Affine& bound : bounds) {
      const int64_t rate = bound.coefficient(iterator), rest = valueAt(bound, values_);
      if (rate > 0) first = std::max(first.value_or(INT64_MIN), -floorDivide(rest, rate));
      if (rate < 0) last = std::min(last.value_or(INT64_MAX), floorDivide(rest, -rate));
      if (rate == 0 && rest < 0) return {0, -1};
    }
    if (!first) first = checkedAdd(last.value_or(size_ - 1), 1 - size_);
    return {*first, std::min(last.value_or(INT64_MAX), checkedAdd(*first, size_) - 1)};
  }

  const Names& iterators_;
  int64_t accesses_, size_;
  int64_t& quota_;
  std::vector<Constraints> shadows_;  ///< The domain over each number of outer iterators.
  Sizes values_;
  Iteration current_;
  std::vector<Iteration> listed_;
};

/// Numbers the elements that accesses reach.
class ElementTable {
 public:
  ElementTable(const Schedule& schedule, std::vector<TracedElement>& elements)
      : model_(*schedule.model), quotients_(schedule.quotients), elements_(elements) {}

  size_t elementOf(const Expr& access, const Names& iterators, const Sizes& values) {
    Iteration subscripts;
    for (const Expr& subscript : access.operands) {
      subscripts.push_back(valueAt(affinePartOf(subscript), values, quotients_));
      // What data decides is taken to lie anywhere, but in the same place for the same iterators.
      if (const Expr* opaque = opaquePartOf(subscript))
        for (const std::string& iterator : iterators)
          if (usesIndex(*opaque, iterator))
            subscripts.insert(subscripts.begin(), values.at(iterator));
    }
    TracedElement element;
    if (!subscripts.empty() && hasUnitStride(model_.buffers.at(access.name))) {
      element.column = subscripts.back();
      subscripts.pop_back();
    }
    element.row = rows_.try_emplace({access.name, subscripts}, rows_.size()).first->second;
    const auto [entry, isNew] = numbers_.try_emplace(element, elements_.size());
    if (isNew) elements_.push_back(element);
    return entry->second;
  }

 private:
  static bool hasUnitStride(const Buffer& buffer) {
    return buffer.strides.empty() ||
           (buffer.strides.back() == 1 && !(buffer.rowPointers && buffer.strides.size() == 1));
  }

  const Model& model_;
  const Quotients& quotients_;
  std::vector<TracedElement>& elements_;
  std::map<std::pair<std::string, Iteration>, size_t> rows_;
  std::map<TracedElement, size_t> numbers_;
};

/// Points each read at the instance that last wrote its element.
void linkProducers(SlpTrace& trace) {
  std::vector<std::optional<size_t>> writers(trace.elements.size());
  for (size_t i = 0; i < trace.instances.size(); ++i) {
    for (TracedRead& read : trace.instances[i].reads) read.producer = writers[read.element];
    writers[trace.instances[i].target] = i;
  }
}

/// `iterations` are by statement.
SlpTrace traceOf(const Schedule& schedule, const std::vector<std::vector<Iteration>>& iterations,
                 const Sizes& sizes) {
  const Model& model = *schedule.model;
  Quotients quotients = schedule.quotients;
  const std::vector<Time> times = timesOf(schedule, quotients);
  SlpTrace trace;
  ElementTable table(schedule, trace.elements);
  std::multimap<Iteration, TracedInstance> byTime;
  for (size_t s = 0; s < model.statements.size(); ++s) {
    const Statement& statement = model.statements[s];
    const Names& iterators = statement.iterators;
    const std::vector<Expr> reads = readsOf(statement);
    Sizes values = sizes;
    for (const Iteration& iteration : iterations[s]) {
      for (size_t d = 0; d < iteration.size(); ++d) values[iterators[d]] = iteration[d];
      TracedInstance instance{s, iteration, table.elementOf(statement.target, iterators, values)};
      for (const Expr& read : reads)
        instance.reads.push_back({table.elementOf(read, iterators, values)});
      Iteration time;
      for (const Affine& row : times[s].rows) time.push_back(valueAt(row, values, quotients));
      byTime.emplace(std::move(time), std::move(instance));
    }
  }
  for (auto& entry : byTime) trace.instances.push_back(std::move(entry.second));
  linkProducers(trace);
  return trace;
}

}  // namespace

SlpTrace traceSmallRun(const Schedule& schedule, int64_t size) {
  for (; size >= 2; size = size * 3 / 4) {
    const Sizes sizes = smallSizes(*schedule.model, size);
    int64_t quota = kTraceQuota;
    std::vector<std::vector<Iteration>> iterations;
    for (const Statement& statement : schedule.model->statements)
      if (quota >= 0) iterations.push_back(IterationLister(statement, sizes, size, quota).list());
    if (quota < 0) continue;
    SlpTrace trace = traceOf(schedule, iterations, sizes);
    trace.size = size;
    return trace;
  }
  return {};
}

}  // namespace lw

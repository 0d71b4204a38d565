#include "search/budget.h"

#include <algorithm>
#include <numeric>

namespace lw {

std::vector<double> shareBudget(double seconds, const std::vector<double>& hotness) {
  constexpr double kLeastSeconds = 2, kLeastFraction = 0.01;
  std::vector<size_t> order(hotness.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return hotness[i]; });

  // Each share starts at the least, and the rest is spread over them.
  const double total = std::accumulate(hotness.begin(), hotness.end(), 0.0);
  size_t count = std::min<size_t>(order.size(), 1);
  while (count < order.size() && (count + 1) * kLeastSeconds <= seconds &&
         hotness[order[count]] > kLeastFraction * total)
    ++count;
  order.resize(count);

  double served = 0;
  for (const size_t i : order) served += hotness[i];
  std::vector<double> shares(hotness.size(), 0);
  for (const size_t i : order)
    shares[i] = count == 1
                    ? seconds
                    : kLeastSeconds + (seconds - count * kLeastSeconds) * hotness[i] / served;
  return shares;
}

}  // namespace lw

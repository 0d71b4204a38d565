#include "recover/row_search.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "ir/affine.h"

namespace lw {
namespace {

using Kind = RowStep::Kind;
using Row = std::span<const int64_t>;

/// Among equally many steps, skews read better than reshapes, and few loops should move.
constexpr size_t kStepPrice = 1 << 12, kReshapePrice = 1 << 6;

size_t priceOf(const RowStep& step) {
  return kStepPrice + (step.kind == Kind::Reshape ? kReshapePrice : 0) + step.moved.size();
}

/// The reshapes and the shift that it takes to give the first `variables` columns, and the rest,
/// the values of `goal`.
template <class CellAt>
size_t gapTo(Row goal, size_t variables, const CellAt& cellAt) {
  size_t gap = 0;
  for (size_t c = 0; c < goal.size(); ++c) {
    if (cellAt(c) == goal[c]) continue;
    ++gap;
    if (c >= variables) break;
  }
  return gap;
}

size_t gapBetween(Row row, Row goal, size_t variables) {
  return gapTo(goal, variables, [&](size_t c) { return row[c]; });
}

/// Reshapes and a shift can mend any row, a column at a time. This is a branch-and-bound search
/// for the skews and scalings that mend several at once. It tries the most promising step first,
/// so it may stop at any time.
class Mender {
 public:
  Mender(RowMatrix from, const RowMatrix& to, size_t priceToBeat)
      : now_(std::move(from)), goal_(to), bestPrice_(priceToBeat) {
    explore(0);
  }

  size_t price() const { return bestPrice_; }
  RowSteps& steps() { return best_; }
  size_t visits() const { return visits_; }

 private:
  /// A visit costs more in a tall matrix, where the first descent is seldom bettered.
  size_t mostVisits() const { return now_.rows() <= 3 ? 48 : 4 * now_.rows(); }
  /// Products of two numbers up to this cannot overflow.
  static constexpr int64_t kLargestCell = 1 << 30;

  /// One skew or scaling; or, as a Shift, all that mends the row directly.
  struct Option {
    int loss = 0;  ///< Its steps, less those that it saves.
    Kind kind = Kind::Shift;
    size_t row = 0, other = 0;
    int64_t factor = 1;

    auto operator<=>(const Option&) const = default;
  };

  size_t gapOf(size_t row) const { return gapBetween(now_[row], goal_[row], now_.variables); }

  void explore(size_t price) {
    size_t wrongRows = 0;
    for (size_t row = 0; row < now_.rows(); ++row) wrongRows += gapOf(row) > 0 ? 1 : 0;
    const auto isHopeless = [&] { return price + wrongRows * kStepPrice >= bestPrice_; };
    if (isHopeless()) return;
    ++visits_;
    if (wrongRows == 0) {
      std::tie(best_, bestPrice_) = std::pair(path_, price);
      return;
    }
    const std::vector<int64_t> before = now_.cells;
    const size_t length = path_.size();
    for (const Option& option : options()) {
      addSteps(option);
      size_t added = 0;
      for (const RowStep& step : std::span(path_).subspan(length)) {
        applyTo(now_, step);
        added += priceOf(step);
      }
      explore(price + added);
      path_.resize(length);
      now_.cells = before;
      if (visits_ >= mostVisits() || isHopeless()) return;
    }
  }

  void addSteps(const Option& option) {
    if (option.kind != Kind::Shift)
      return path_.push_back({option.kind, option.row, option.other, option.factor});
    const Row row = now_[option.row], goal = goal_[option.row];
    // A row is given its new terms before it loses its old ones, as Clay demands.
    for (const bool removes : {false, true})
      for (size_t c = 0; c < now_.variables; ++c)
        if (row[c] != goal[c] && (goal[c] == 0) == removes)
          path_.push_back({Kind::Reshape, option.row, c, checkedAdd(goal[c], -row[c])});
    RowStep shift{Kind::Shift, option.row};
    for (size_t c = now_.variables; c < row.size(); ++c)
      shift.amount.push_back(checkedAdd(goal[c], -row[c]));
    if (std::ranges::any_of(shift.amount, std::identity())) path_.push_back(std::move(shift));
  }

  std::vector<Option> options() const {
    const bool isSmall = std::ranges::all_of(now_.cells, isSmallCell) &&
                         std::ranges::all_of(goal_.cells, isSmallCell);
    std::vector<Option> options;
    for (size_t row = 0; row < now_.rows(); ++row) {
      if (gapOf(row) == 0) continue;
      options.push_back({0, Kind::Shift, row});
      if (!isSmall || visits_ >= mostVisits()) continue;
      addScalings(row, options);
      for (size_t other = 0; other < now_.rows(); ++other)
        if (other != row) addSkews(row, other, options);
    }
    std::ranges::sort(options);
    options.erase(std::unique(options.begin(), options.end()), options.end());
    return options;
  }

  static bool isSmallCell(int64_t cell) { return std::abs(cell) <= kLargestCell; }

  template <class CellAt>
  void offer(Option option, const CellAt& cellAt, std::vector<Option>& options) const {
    option.loss = 1 + static_cast<int>(gapTo(goal_[option.row], now_.variables, cellAt)) -
                  static_cast<int>(gapOf(option.row));
    if (option.loss <= 1) options.push_back(option);
  }

  void addScalings(size_t r, std::vector<Option>& options) const {
    const Row row = now_[r], goal = goal_[r];
    const int64_t common =
        std::accumulate(row.begin(), row.end(), int64_t{0}, std::gcd<int64_t, int64_t>);
    if (common == 0) return;
    offer({0, Kind::Reverse, r}, [&](size_t c) { return -row[c]; }, options);
    for (size_t v = 0; v < now_.variables; ++v) {
      if (row[v] == 0) continue;
      if (const int64_t k = std::abs(goal[v] / row[v]); k > 1 && goal[v] % row[v] == 0)
        offer({0, Kind::Grain, r, 0, k}, [&](size_t c) { return row[c] * k; }, options);
      for (const int64_t k : {common, goal[v] == 0 ? 1 : std::abs(row[v] / goal[v])})
        if (k > 1 && common % k == 0)
          offer({0, Kind::Densify, r, 0, k}, [&](size_t c) { return row[c] / k; }, options);
    }
  }

  /// Those that mend a column, or shrink it as Euclid's algorithm would.
  void addSkews(size_t r, size_t other, std::vector<Option>& options) const {
    const Row row = now_[r], goal = goal_[r], added = now_[other];
    for (size_t v = 0; v < now_.variables; ++v) {
      if (added[v] == 0) continue;
      for (const int64_t k : {(goal[v] - row[v]) / added[v], -row[v] / added[v]})
        if (k != 0)
          offer(
              {0, Kind::Skew, r, other, k}, [&](size_t c) { return row[c] + k * added[c]; },
              options);
    }
  }

  RowMatrix now_;
  const RowMatrix& goal_;
  RowSteps path_, best_;
  size_t bestPrice_, visits_ = 0;
};

/// For each row of `to`, the row of `from` that it is made of.
using Matching = std::vector<size_t>;

/// Pairs the most similar rows first.
Matching greedyMatching(const RowMatrix& from, const RowMatrix& to) {
  const size_t rows = from.rows();
  std::vector<std::tuple<size_t, bool, size_t, size_t>> pairs;
  for (size_t a = 0; a < rows; ++a)
    for (size_t b = 0; b < rows; ++b)
      pairs.emplace_back(gapBetween(from[a], to[b], from.variables), a != b, a, b);
  std::ranges::sort(pairs);
  Matching sources(rows, rows);
  for (const auto& [gap, moves, a, b] : pairs)
    if (sources[b] == rows && std::ranges::count(sources, a) == 0) sources[b] = a;
  return sources;
}

/// The interchanges that leave least to mend, and the one that moves nothing.
RowSteps likelyInterchanges(const RowMatrix& from, const RowMatrix& to) {
  constexpr size_t kMostRowsPermuted = 4, kMostTried = 3, kSlack = 2;
  std::vector<std::pair<size_t, RowStep>> ranked;
  const auto add = [&](const Matching& sources) {
    RowStep step = interchangeFor(sources);
    size_t price = step.moved.empty() ? 0 : priceOf(step);
    for (size_t row = 0; row < sources.size(); ++row)
      price += kStepPrice * gapBetween(from[sources[row]], to[row], from.variables);
    ranked.emplace_back(price, std::move(step));
  };
  Matching sources(from.rows());
  std::iota(sources.begin(), sources.end(), 0);
  add(sources);
  if (sources.size() > kMostRowsPermuted)
    add(greedyMatching(from, to));
  else
    while (std::ranges::next_permutation(sources).found) add(sources);
  std::ranges::sort(ranked);
  RowSteps likely;
  for (auto& [price, step] : ranked)
    if (step.moved.empty() ||
        (likely.size() < kMostTried && price / kStepPrice <= ranked[0].first / kStepPrice + kSlack))
      likely.push_back(std::move(step));
  return likely;
}

}  // namespace

const RowSteps& RowSearch::between(const RowMatrix& from, const RowMatrix& to) {
  const auto [entry, isNew] = known_.try_emplace({from, to});
  RowSteps& best = entry->second;
  if (!isNew || from == to) return best;
  size_t bestPrice = SIZE_MAX;
  for (const RowStep& interchange : likelyInterchanges(from, to)) {
    const size_t price = interchange.moved.empty() ? 0 : priceOf(interchange);
    RowMatrix moved = from;
    applyTo(moved, interchange);
    for (const bool backwards : {false, true}) {
      if (price >= bestPrice) break;
      Mender mender(backwards ? to : moved, backwards ? moved : to, bestPrice - price);
      effort_ += mender.visits() + 1;
      if (price + mender.price() >= bestPrice) continue;
      bestPrice = price + mender.price();
      best = backwards ? inverseOf(mender.steps()) : std::move(mender.steps());
      if (price > 0) best.insert(best.begin(), interchange);
    }
  }
  return best;
}

}  // namespace lw

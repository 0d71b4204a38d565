// Containers, iterators and accessors lead to members that the loop's own code may not name.
// expect: every region optimised
// flags: -std=c++20 -Wall -Wextra -Wno-unknown-pragmas -Werror
#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <span>
#include <valarray>
#include <vector>

namespace units {
namespace {
long scale = 3;
}
inline long scaled(long x) { return x * scale; }
}  // namespace units

struct Padding {
  char unused[24];
};
class Extent {
  short columns_;

 public:
  explicit Extent(int columns) : columns_(static_cast<short>(columns)) {}
  int columns() const { return columns_; }
};
class Grid final : Padding, public Extent {
  std::unique_ptr<long[]> cells_;
  const long &bias_;
  static constexpr int kWeights[3] = {1, 2, 5};

 public:
  Grid(int rows, int columns, const long &bias)
      : Extent(columns), cells_(new long[rows * columns]()), bias_(bias) {}
  long &operator()(int i, int j) { return cells_[i * columns() + j]; }
  long weighed(int i, int j) { return (*this)(i, j) * kWeights[j % 3] + bias_; }
  void operator&() const = delete;
};
struct Body {
  int position, speed;
};

template <class Numbers>
void show(const char *tag, const Numbers &numbers) {
  long sum = 0, weight = 0;
  for (const auto number : numbers) sum += static_cast<long>(number) * (++weight % 101);
  std::printf("%s %ld\n", tag, sum);
}

int main(int argc, char **) {
  const int n = 40 + argc;
  long bias = 7, scale = 100;
  auto grid = std::make_unique<Grid>(n, n + 2, bias);
  std::vector<long> sums(n), none;
  std::array<int, 64> table{};
  std::valarray<int> wave(n);
  std::vector<Body> bodies(n);
  const std::span<long> tail(sums.data() + 5, n - 5);
  int step = argc + 1;
  const auto mixed = [&bias, step](int i, int j) { return i * step - j + bias; };

#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < grid->columns(); j++) (*grid)(i, j) = units::scaled(mixed(i, j)) + scale;
  bias++;
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sums[i] = std::max(sums[i], grid->weighed(i, j) - 9 * j);
  show("sums", sums);
#pragma loopwright
  for (std::size_t i = 0; i < std::min(wave.size(), table.size()); i++) {
    wave[i] = std::clamp(static_cast<int>(sums[i]), 500, 900);
    table[i] = wave[i] / 2;
  }
  show("table", table);
#pragma loopwright
  for (long &x : tail) x -= 11;
  show("tail", tail);
#pragma loopwright
  for (auto item = sums.begin() + 1; item != sums.end(); ++item) *item += none.empty() ? 1 : 2;
  show("sums", sums);
#pragma loopwright
  for (std::size_t i = 0; i < bodies.size(); i++) bodies[i] = {wave[i], table[i]};
  std::printf("%d\n", bodies.back().speed);
  long total = 0;
#pragma loopwright
  for (const auto [position, speed] : bodies) total += position - speed;
  std::printf("total %ld\n", total);
}

// A row's pointer may be a member of a struct, as in a vector of vectors. Such rows may be shared
// too. expect: every region optimised tolerance: 0
#include <cstdio>
#include <valarray>
#include <vector>
using Matrix = std::vector<std::vector<double>>;
static unsigned seed = 1;
static int next() { return int((seed = seed * 1664525u + 1013904223u) >> 20) % 19 - 9; }
static Matrix made(int rows, int columns, bool isRagged = false) {
  Matrix m(rows);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns + (isRagged ? i % 5 : 0); j++) m[i].push_back(next());
  return m;
}
template <class Rows>
static void show(const char* tag, const Rows& m) {
  double sum = 0, weight = 0;
  for (const auto& row : m)
    for (const auto x : row) sum += x * (weight = weight > 100 ? 1 : weight + 1);
  std::printf("%s %.17g\n", tag, sum);
}
__attribute__((noinline)) void multiply(Matrix& c, const Matrix& a, const Matrix& b,
                                        std::size_t n) {
#pragma loopwright
  for (std::size_t i = 0; i < a.size(); i++)
    for (std::size_t j = 0; j < n; j++)
      for (std::size_t k = 0; k < b.size(); k++) c[i][j] += a[i][k] * b[k][j];
}
class Grid {
 public:
  explicit Grid(int n) : n(n), u(made(n, n, true)), v(u) {}
  __attribute__((noinline)) void smooth(int steps) {
#pragma loopwright
    for (int t = 0; t < steps; t++) {
      for (int i = 1; i < n - 1; i++) {
        const std::vector<double>&above = u[i - 1], &below = u[i + 1];
        for (int j = 1; j < n - 1; j++)
          v[i][j] = (above[j] + below[j] + u[i][j - 1] + u[i][j + 1]) / 4;
      }
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) u[i][j] = v[j][i];
    }
  }
  const Matrix& values() const { return u; }

 private:
  int n;
  Matrix u, v;
};
struct Track {
  int weight;
  const short* from;
  char flag;
  int* to;
};
__attribute__((noinline)) void carry(Track* last, int count, int n) {
#pragma loopwright
  for (int i = 0; i < count; i++)
    for (int j = 0; j < n; j++)
      last[-i].to[j] = 3 * last[-i].to[j] % 1001 + last[-i].weight * last[-i].from[j];
}
__attribute__((noinline)) void pick(std::vector<std::valarray<float>>& to, const Matrix& from,
                                    const int* at, int n) {
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) to[i][j] = float(from[at[i]][j] - from[j][0]);
}
int main() {
  volatile int size = 83;
  const int n = size;
  Matrix a = made(n, n + 4), b = made(n + 4, n + 9, true), c = made(n, n + 9), none;
  multiply(c, a, b, n + 9), show("product", c);
  multiply(none, none, none, 5);
  multiply(c, a, none, 5), show("no terms", c);
  Matrix small = made(3, 3), other = made(3, 3);
  multiply(small, small, other, 3), show("in place", small);
  Grid grid(n);
  grid.smooth(5), show("smoothed", grid.values());

  std::vector<std::vector<int>> sums(n, std::vector<int>(3 * n, 1));
  std::vector<short> terms(4 * n);
  for (short& term : terms) term = short(next());
  std::vector<Track> tracks;
  for (int i = 0; i < n; i++) tracks.push_back({next(), &terms[i], 0, sums[i].data()});
  carry(&tracks.back(), n, 3 * n), show("tracks", sums);
  tracks[n / 2].to = tracks[n / 3].to + 1;
  carry(&tracks.back(), n, 3 * n - 1), show("shared", sums);
  carry(nullptr, 0, n);

  std::vector<std::valarray<float>> picked(n, std::valarray<float>(n));
  std::vector<int> at;
  for (int i = 0; i < n; i++) at.push_back(i * 7 % n);
  pick(picked, a, at.data(), n), show("picked", picked);
}

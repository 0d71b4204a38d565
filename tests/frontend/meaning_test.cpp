// Each piece of code here is both compiled into the test and lowered. The interpreter must make of
// the region what the compiler made of the code.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "frontend/clang/parse.h"
#include "ir/interpreter.h"

namespace lw {
namespace {

/// Code that works on `int *a, int *b, int n`.
struct Sample {
  void (*run)(int* a, int* b, int n);
  const char* text;
};

#define SAMPLE(...)                                                                               \
  Sample {                                                                                        \
    []([[maybe_unused]] int* a, [[maybe_unused]] int* b, [[maybe_unused]] int n) { __VA_ARGS__ }, \
        #__VA_ARGS__                                                                              \
  }

#define SHARED(name, ...) \
  __VA_ARGS__             \
  constexpr const char* name = #__VA_ARGS__;

void expectSameResults(const Sample& sample, const BoundRegion& bound) {
  for (const int n : {0, 1, 7, 12}) {
    std::array<std::array<int, 200>, 2> wanted;
    for (int i = 0; i < 200; ++i) {
      wanted[0][i] = (i * 7 + n) % 11 - 3;
      wanted[1][i] = (i * 5 + 1) % 13 - 4;
    }
    auto got = wanted;
    sample.run(wanted[0].data(), wanted[1].data(), n);
    const std::map<std::string, Value> values = {{"n", {.i = n}},
                                                 {"!!b", {.i = 1}},
                                                 {"&a[0]", {.p = got[0].data()}},
                                                 {"&b[0]", {.p = got[1].data()}}};
    std::vector<Value> slots(bound.region.slotCount());
    for (size_t i = 0; i < bound.region.cellSlot(0); ++i) slots[i] = values.at(bound.arguments[i]);
    interpret(bound.region, slots);
    ASSERT_EQ(got, wanted) << "n = " << n;
  }
}

void expectSameMeaning(std::string text, const std::vector<Sample>& samples) {
  for (size_t i = 0; i < samples.size(); ++i)
    text += fmt::format("\nvoid f{}(int *a, int *b, int n) {{\n#pragma loopwright\n{{ {} }} }}", i,
                        samples[i].text);
  const MarkedSource source = parseSource("input.cpp", text, {.flags = {"-xc++", "-std=c++20"}});
  ASSERT_EQ(source.parseError, std::nullopt);
  ASSERT_EQ(source.regions.size(), samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    const MarkedRegion& marked = source.regions[i];
    SCOPED_TRACE(fmt::format("{}\n{}", samples[i].text, toString(marked.bound.region)));
    if (getenv("SHOW")) fmt::print("{}\n{}\n", samples[i].text, toString(marked.bound.region));
    if (marked.refusal)
      ADD_FAILURE() << marked.refusal->what();
    else
      expectSameResults(samples[i], marked.bound);
  }
}

// clang-format off
TEST(Meaning, Jumps) {
  expectSameMeaning("", {
    SAMPLE(for (int i = 0; i < n; i++) { if (a[i] > 0) { if (b[i] > 0) continue; a[i] = 9; } b[i]++; }),
    SAMPLE(int i; for (i = 0; i < n; i++) if (a[i] > 5) break; b[0] = i;),
    SAMPLE(for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
      if (a[j] == i) break;
      if (b[j] < 0) continue;
      b[20 + i] += j; }),
    SAMPLE(for (int i = 0; i < n; i++) while (a[i] > 1) { a[i] = a[i] % 2 ? a[i] - 3 : a[i] / 2; b[i]++; }),
    SAMPLE(int i = 0; do { if (a[i] < 0) continue; b[i] = i; } while (++i < n);),
    SAMPLE(int i = n; while (i--) a[i] += a[i + 1]; b[0] = i;),
    SAMPLE(for (int i = 0;; i++) { if (i >= n) break; do { if (a[i] < 0) break; b[i] = 1; } while (0); a[i]++; }),
    SAMPLE(for (int i = 0; i < n; i++) {
      switch (a[i]) {
        case 0: case 1: b[i] = 50; [[fallthrough]];
        default: b[i]++; break;
        case 2: continue;
        case 3: { int t = b[i]; if (t > 0) break; b[i] = -t; } [[fallthrough]];
        case 4 ... 6: b[i] *= 2;
      }
      a[i] = 77; }),
    SAMPLE(for (int i = 0; i < n; i++) { if (a[i] > 4) i++; b[i] = i; }),
    // NOLINTNEXTLINE(bugprone-infinite-loop): each test declares `left` anew.
    SAMPLE(for (int i = 0; int left = n - i; i++) if (int t = a[i]; t > 0) b[i] = left * t;),
  });
}

TEST(Meaning, SideEffectsAndSteps) {
  expectSameMeaning("", {
    SAMPLE(int k = 0; for (int i = 0; i < n; i++) if (a[i] > 0) b[k++] = a[i]; a[0] = k;),
    SAMPLE(int k = 3; for (int i = 0; i < n; i++) for (int j = 2; j < n; j++) b[k++] = i - j; a[0] = k;),
    SAMPLE(for (int i = 0, j = n - 1; i < j; i++, j--) a[i] = b[j];),
    SAMPLE(for (int i = 0; i < 40; i += n + 1) for (int j = i; j < i + n; j++) a[j] += i;),
    SAMPLE(int i = 50; for (; i > 0; i -= n + 2) a[i] = i; b[0] = i;),
    SAMPLE(for (int i = 1; i < n; i *= 2) a[i] = 0;),
    SAMPLE(for (int i = 0; i < n; i++) if (a[i] > 0 && b[i]++ > 0) a[i] = b[i] > 3 ? b[i]-- : (b[i] = 5, 6);),
    SAMPLE(for (int i = 0; i < n; i++) { a[i] < 0 || (b[i] = 3); a[i] = b[i + 1] = i; }),
    SAMPLE(a[0] = 0; b[0] = a[a[0]] = n; a[20] = 20; b[1] = ++a[a[20]];),
    SAMPLE(unsigned char c = 250; for (int i = 0; i < n; i++) { c += 3; a[i] = c; }),
    SAMPLE(unsigned long s = n; for (int i = 0; i < n; i++) { s += 0x9e3779b97f4a7c15; a[i] = s >> 40; }),
    SAMPLE(for (int i = 2; i <= 30; i += n + 1) a[i] = i; for (long i = 41; i >= n; i -= n + 3) b[i] = 0;),
    SAMPLE(while (n-- > 2) *a++ = *b++ + n; *a = n;),
    SAMPLE(while (n--) { if (a[n] > 5) break; b[n] = 1; } b[20] = n;),
    SAMPLE(for (; n < 9; n++) a[n] = n;),
    SAMPLE(for (int i = 0; i < 5; i++) { n += 2; a[n] = i; } b[0] = n;),
    SAMPLE(int i = 0, k = 4; while (i < n) { if (a[i] > 5) break; b[k] = i++; k += 2; b[k - 1] = i; } a[i] = k;),
    SAMPLE(int z = n, turns = 0; while (z < 90 && turns < 5) { z *= 2; turns++; } a[turns] = z;),
    SAMPLE(bool any = false; for (int i = 0; i < n; i++) { any |= a[i] & 4; b[i] = any; }),
  });
}

TEST(Meaning, Pointers) {
  expectSameMeaning("", {
    SAMPLE(for (int *p = a, *end = a + n; p != end; ++p) *p *= 2;),
    SAMPLE(for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) *b++ = *a++ + j;),
    // NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): as users write it.
    SAMPLE(int *p; for (int i = 0; i < n; i++) { p = a + i * n; for (int j = 0; j < i; j++) *p++ = j; }),
    SAMPLE(for (int i = 0; i < n; i++) { int *p = i % 2 ? a + i : &b[2 * i]; p[1] += *p; }),
    // NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
    SAMPLE(int *best = a; for (int i = 0; i < n; i++) if (a[i] > *best) best = a + i; *best = n;),
    SAMPLE(for (int i = 0; i < n; i++) { int *p = nullptr; if (a[i] > 0) p = &b[a[i]]; if (p) ++*p; }),
    SAMPLE(int *p = a; while (*p < 5) p++; b[0] = p - a; int &r = *p; p += 2; r = *p;),
    SAMPLE(for (int i = 0; i < n; i++) (a[i] > b[i] ? a[i] : b[i]) += 100;),
    SAMPLE(int x = 1, y = 2; for (int i = 0; i < n; i++) { int *p = a[i] > 0 ? &x : &y; *p += i; } b[0] = x; b[1] = y;),
    SAMPLE(int *p = a + 1; if (n > 1) p++; if (n > 2) p++; if (n > 7) p += 2; if (n > 8) p++; if (n) --p; *p = 99;),
  });
}

SHARED(kFunctions,
  int clip(int v, int low, int high = 4) { if (v < low) return low; if (v > high) return high; return v; }
  int find(const int *p, int n, int x) { for (int i = 0; i < n; i++) if (p[i] == x) return i; return -1; }
  void split(int v, int *high, int &low) { *high = v / 4; v %= 4; low = v; }
  int next(int &state) { return state = (state * 5 + 1) % 16; }
  int &smaller(int &x, int &y) { if (y < x) return y; return x; }
  int weight(int i) { static const int table[2][3] = {{1, 4}, {6, 4, 1}}; return table[i % 2][i % 3]; }
  template <class F> void times(int n, F f) { for (int i = 0; i < n; i++) f(i); }

  struct Point { int x, y; };
  Point operator+(Point p, const Point &q) { p.x += q.x; return {p.x, p.y + q.y}; }
  class Rows {
    int *data_;
    int width_ = 3;
   public:
    explicit Rows(int *data) : data_(data) {}
    int &operator()(int i, int j) const { return data_[i * width_ + j]; }
    Rows &widen() { ++width_; return *this; }
  };
  struct Tagged : Point { int tags[3]; };
)

TEST(Meaning, Calls) {
  expectSameMeaning(kFunctions, {
    SAMPLE(for (int i = 0; i < n; i++) b[i] = clip(a[i], 0) + clip(i, 2, 5);),
    SAMPLE(for (int i = 0; i < n; i++) b[i] = a[i] > 0 ? find(a + 1, n, i) : 50;),
    SAMPLE(for (int i = 0; i < clip(n, 1); i++) { int low; split(a[i], &b[i], low); a[i] = low; }),
    SAMPLE(int state = n; for (int i = 0; next(state) != 3 && i < 20; i++) a[i] = state > 8 && next(state) > 4;),
    SAMPLE(for (int i = 0; i < n; i++) { b[i + 20] = smaller(a[i], a[i + 1]); smaller(a[i], b[i]) = 40; }),
    SAMPLE(for (int i = 0; i < n; i++) a[i] = weight(i);),
    SAMPLE(int sum = 0, k = 2; auto add = [&sum, k, a](int i) { sum += k * a[i]; }; k = 5; times(n, add); b[k] = sum;),
    SAMPLE(times(n, [&](auto i) { times(i, [=](int j) { a[i] += b[j]; }); });),
  });
}

TEST(Meaning, StructsAndArrays) {
  expectSameMeaning(kFunctions, {
    SAMPLE(Point sum{}; for (int i = 0; i < n; i++) sum = Point{a[i], i} + sum; b[0] = sum.x; b[1] = sum.y;),
    SAMPLE(Point p{1, 2}; for (int i = 0; i < n; i++) { p = {p.y, p.x + a[i]}; auto [x, y] = p; b[i] = x - y; }),
    SAMPLE(Rows rows(a); const Rows narrow = rows; rows.widen().widen(); for (int i = 0; i < n; i++) rows(i, 1) += narrow(i, 0);),
    SAMPLE(for (int i = 0; i < n; i++) { int t[2][3] = {{i}, {1, 2, 3}}; t[0][i % 3] += 5; for (auto &row : t) for (int v : row) b[i] = b[i] * 2 + v; }),
    SAMPLE(Tagged t[2] = {{{1, 2}, {3, 4}}}; t[1] = t[0]; t[n % 2].tags[2] = n; Point p = n > 1 ? t[1] : Point{7, 8};
           a[0] = p.y; for (int i = 0; i < 3; i++) b[i] = t[1].tags[i];),
  });
}

TEST(Meaning, StandardLibrary) {
  expectSameMeaning("#include <algorithm>\n#include <array>\n#include <cstring>\n#include <numeric>", {
    SAMPLE(for (int i = 0; i < n; i++) b[i] = std::min(b[i], a[i] + 1) + std::clamp(a[i], 0, 3) + std::abs(a[i]);),
    SAMPLE(for (int i = 0; i < std::max(n - 3, 2); i++) { std::swap(a[i], b[i]); a[i] = i > 2 ? std::max(a[i], i + 1) : 0; }),
    SAMPLE(std::fill(a + 1, a + 1 + n, 7); std::fill_n(b, n, a[0]); std::copy(b, b + n + 2, a + 30);),
    SAMPLE(b[0] = std::accumulate(a, a + n, 5);),
    SAMPLE(std::array<int, 4> t{1, n}; for (int &v : t) v += 2; for (size_t i = 0; i < t.size(); i++) a[i] = t[i];),
    SAMPLE(memset(a, 0, n * sizeof *a); memset(b + 2, 0xfe, sizeof(int) * n * 2); memcpy(a + 50, b, 12);),
    SAMPLE(memmove(a + n, a + 5, 9 * sizeof(int)); int t[3]; memcpy(t, a, sizeof t); memmove(b, t, sizeof t);),
  });
}
// clang-format on

}  // namespace
}  // namespace lw

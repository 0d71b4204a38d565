// std::min and std::max of a list take the first of equals, and keep a NaN only if it comes first.
// tolerance: 0
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>
__attribute__((noinline)) int align(const char* a, const char* b, int n, int* h) {
  int best = 0;
#pragma loopwright
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      h[i * n + j] = std::max({0, h[(i - 1) * n + j - 1] + (a[i] == b[j] ? 2 : -1),
                               h[(i - 1) * n + j] - 1, h[i * n + j - 1] - 1});
      best = std::max(best, h[i * n + j]);
    }
  return best;
}
template <class T>
__attribute__((noinline)) void bound(int n, const T* x, T* low, T* high) {
#pragma loopwright
  for (int i = 0; i < n; i++) {
    low[i] = std::min({x[3 * i], x[3 * i + 1], x[3 * i + 2]});
    high[i] = std::max<T>({x[3 * i], x[3 * i + 1], std::max({x[3 * i + 2]})});
  }
}
template <class T>
void showBounds(const std::vector<T>& values) {
  std::vector<T> x;
  for (int copy = 0; copy < 3; copy++)
    for (T a : values)
      for (T b : values)
        for (T c : values) x.insert(x.end(), {a, b, c});
  const int n = int(x.size() / 3);
  std::vector<T> low(n), high(n);
  bound(n, x.data(), low.data(), high.data());
  for (int i = 0; i < n; i++) std::printf("[%g,%g]\n", double(low[i]), double(high[i]));
}
int main() {
  volatile int size = 150;
  const int n = size;
  std::vector<char> a, b;
  for (int i = 0; i < n; i++) a.push_back(char(i * i % 7 % 4)), b.push_back(char(i * 5 % 11 % 4));
  std::vector<int> h(n * n);
  std::printf("%d\n", align(a.data(), b.data(), n, h.data()));
  showBounds<double>({0.0, -0.0, NAN, 1, -2});
  showBounds<unsigned char>({0, 1, 127, 128, 255});
  showBounds<short>({-32768, -1, 0, 1, 32767});
}

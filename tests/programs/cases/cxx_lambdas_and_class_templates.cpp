// Regions in lambdas and in members of templates; an instantiation that is refused runs as written.
// expect: optimised
// tolerance: 0
#include <complex>
#include <cstdio>
namespace grid {
struct Twice { static const int factor = 2; };
struct Thrice { static const int factor = 3; };
template <class T, class Policy> class Line {
 public:
  T cell[500];
  template <bool Negate> void scale(int n, T offset);
};
template <class U, class P> template <bool Negate> void Line<U, P>::scale(int n, U offset) {
#pragma omp autotune for
  for (int i = 0; i < n; i++) cell[i] = cell[i] * U(Negate ? -P::factor : P::factor) + offset;
}
}  // namespace grid
struct Late { static const int factor = 5; };
template <class T, class P> void run(int n) {
  static grid::Line<T, P> line;
  for (int i = 0; i < n; i++) line.cell[i] = T(i % 7);
  line.template scale<false>(n, T(1));
  line.template scale<true>(n - 1, T(2));
  T sum = 0;
  for (int i = 0; i < n; i++) sum += line.cell[i] * T(i % 5);
  std::printf("%.17g\n", double(std::real(sum)));
}
static double x[500];
static int y[500];
int main() {
  volatile int size = 500;
  int n = size, step = 3;
  run<int, grid::Twice>(n), run<int, grid::Thrice>(n), run<int, Late>(n);
  run<double, grid::Twice>(n), run<std::complex<double>, grid::Twice>(n);
  long sum = 0;
  auto byValue = [=](int *out) {
#pragma omp autotune for
    for (int i = 0; i < n; i++) out[i] = i * step;
  };
  auto byReference = [&] {
#pragma omp autotune for
    for (int i = 0; i < n; i++) sum += y[i] * step;
  };
  auto generic = [&](auto *out, auto divisor) {
#pragma omp autotune for
    for (int i = 0; i < n; i++) out[i] += (i + step) / divisor;
  };
  step = 4;
  byValue(y), generic(y, 4), generic(x, 4), generic(x, 4.0), byReference();
  std::printf("%ld %.17g %.17g\n", sum, x[1], x[n - 1]);
}

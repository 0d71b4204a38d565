#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "codegen/random_nests.h"

namespace lw {

/// Makes up nests with conditions, extremes, mixed types and indirect subscripts. A vector has `m`
/// elements, a matrix `n * m` and `rgb` has `4 * m`; only conditions keep some accesses inside
/// them. `none` and `never` may not be touched at all. The elements of `near` mostly count up,
/// those of `far` do not; both lie in [0, m), whereas those of `k` lie in [-3, 36].
class MaskedNestInventor : public Inventor {
 public:
  MaskedNestInventor(uint64_t seed, bool indirect) : Inventor(seed), indirect_(indirect) {}

  std::string function() {
    std::string body;
    for (int count = 1 + below(3); count > 0; --count) body += statement(2);
    return functionAround(body);
  }

  static std::string functionAround(const std::string& body) {
    const std::string rows = "for (int i = 0; i < n; i++)", columns = "for (int j = 0; j < m; j++)";
    return fmt::format(
        "long f(int n, int m, int step, int s, float *x, double *d, unsigned char *rgb, short *h,\n"
        "       int *k, long *w, int *near, int *far, float *X, float *Y, double *D,\n"
        "       unsigned char *U, int *K, int *sums, int *bins, float *none, int *never) {{\n"
        "#pragma loopwright\n{} {} {{\n{}}}\nreturn s; }}\n",
        rows, columns, body);
  }

 private:
  std::string pick(const std::vector<std::string>& options) { return oneOf(options); }

  std::string column() {
    if (!indirect_ || below(2)) return pick({"j", "j", "j", "m - 1 - j"});
    return pick({"near[j]", "far[j]", "(j + 3) % m", "j / 2", "(j + 1 < m ? j + 1 : m - 1)",
                 "(j < 2 ? 0 : j - 2)", "(j - 3 < 0 ? 0 : j - 3 > m - 9 ? m / 2 : j - 3)",
                 "far[near[j]]", "far[0]", "(j > 0 && x[j] > 0 ? j - 1 : j)",
                 "(unsigned char)(j + 250) % m"});
  }

  /// Small enough that no arithmetic on it overflows.
  std::string integer(int depth) {
    const int kind = below(depth > 0 ? 16 : 7);
    if (kind == 0) return pick({"j", "i", "3", "step", "(j - i)"});
    if (kind == 1) return fmt::format("rgb[{} * ({}) + 1]", 2 + below(3), column());
    if (kind == 2) return pick({"U[i * m + j]", "K[i * m + j]", "(int)w[j]"});
    if (kind == 3 && !locals_.empty()) return "(int)" + oneOf(locals_) + " % 99";
    if (kind < 7) return pick({"h[", "k["}) + column() + "]";
    if (kind == 7) return "(" + condition(depth - 1) + ")";
    const std::string a = integer(depth - 1), b = integer(depth - 1);
    if (kind == 8) return fmt::format("({1} != 0 ? {0} {2} {1} : 7)", a, b, pick({"/", "%"}));
    if (kind == 9) return fmt::format("({0} {2} {1} ? {0} : {1})", a, b, pick({"<", ">="}));
    if (kind == 10) return fmt::format("({} ? {} : {})", condition(depth - 1), a, b);
    if (kind == 11) return fmt::format("({}){}", pick({"signed char", "unsigned short"}), a);
    if (kind == 12) return fmt::format("({} >> ({} & 3))", a, b);
    if (kind == 13) return fmt::format("(int){}", pick({"x[j]", "d[j]", "(x[j] * 2.5)"}));
    return fmt::format("({} {} {})", a, pick({"+", "-", "^", "/ 3 +", "% 5 *"}), b);
  }

  std::string real(int depth) {
    const int kind = below(depth > 0 ? 13 : 6);
    if (kind == 0) return pick({"0.5f", "1.25", "X[i * m + j]", "X[i * m]"});
    if (kind == 1)
      return pick({"(j + 2 < m ? x[j + 2] : 1)", "(j > 0 ? d[j - 1] : 0)",
                   "(k[j] > 99 ? none[j] : 2)", "(step > 9 ? none[j] : x[j])",
                   "(h[j] > 999 ? none[0] * x[j] : 0)", "(2 * j < m ? x[2 * j] : 0)",
                   "(i > 0 ? X[(i - 1) * m + j] : 0)"});
    if (kind == 2 && indirect_)
      return pick({"(k[j] >= 0 && k[j] < m ? x[k[j]] : 0)",
                   "(j * step - 1 < m && j > 0 ? x[j * step - 1] : 0)", "X[i * m + near[j]]",
                   "X[far[0] % n * m + j]", "d[w[j] > 0 && w[j] < m ? w[j] : 0]"});
    if (kind < 5) return pick({"x[", "d["}) + column() + "]";
    if (kind == 5) return "(float)" + integer(depth);
    const std::string a = real(depth - 1), b = real(depth - 1);
    if (kind == 6) return fmt::format("({} ? {} : {})", condition(depth - 1), a, b);
    if (kind == 7) return fmt::format("({0} {2} {1} ? {0} : {1})", a, b, pick({"<", ">", "<="}));
    if (kind == 8)
      return fmt::format("__builtin_{}({})",
                         pick({"fabsf", "floor", "ceilf", "roundf", "round", "trunc"}), a);
    if (kind == 9) return fmt::format("__builtin_copysign({}, {})", a, b);
    return fmt::format("({} {} {})", a, pick({"+", "-", "/ 4 -", "/ (d[j] + 99) +"}), b);
  }

  std::string condition(int depth) {
    const int kind = below(depth > 0 ? 9 : 6);
    if (kind < 2)
      return pick({"j == 0", "j == m - 1", "j > 0", "j <= i", "j != i", "i == 0", "i < 2",
                   "j + 1 < m", "j % 3 == 1", "step == 2"});
    if (kind == 2) return integer(0) + " & 1";
    if (kind < 5) return integer(depth) + pick({" < ", " == ", " >= "}) + integer(0);
    if (kind == 5) return real(depth) + pick({" < ", " != ", " >= "}) + real(0);
    const std::string a = condition(depth - 1), b = condition(depth - 1);
    return kind == 6 ? "!(" + a + ")" : fmt::format("({}) {} ({})", a, pick({"&&", "||"}), b);
  }

  std::string statement(int depth) {
    const int kind = below(depth > 0 ? 16 : 10);
    const std::string total = pick({"s", "sums[i]", "bins[j]"});
    if (kind < 2) return fmt::format("{}[i * m + j] = {};\n", pick({"Y", "D"}), real(2));
    if (kind == 2) return fmt::format("{}[i * m + j] = {} % 200;\n", pick({"U", "K"}), integer(2));
    if (kind == 3) return fmt::format("Y[i * m + {}] = {};\n", column(), real(1));
    if (kind == 8 && indirect_)
      return fmt::format(
          "{{ int from = j > 0 && {} ? j - 1 : {}; K[i * m + j] = 1; Y[i * m + j] += x[from]; }}\n",
          pick({"K[i * m + j] > 9", "d[j] < 0"}), pick({"j", "0"}));
    if (kind == 4) return fmt::format("bins[{}] += {};\n", column(), integer(1));
    if (kind == 5) return fmt::format("{} {} {};\n", total, pick({"+=", "^=", "|="}), integer(2));
    if (kind == 6)
      return fmt::format(
          fmt::runtime(pick({"if ({1} > {0}) {0} = {1};\n", "{0} = {0} < {1} ? {0} : {1};\n",
                             "{0} = {1} >= {0} ? {1} : {0};\n"})),
          total, integer(1));
    if (kind == 7)
      return pick({"if (k[j] > 99) none[j] = 1;\n", "if (k[j] > 99) never[i] += k[j];\n"});
    if (kind < 10)
      return fmt::format("D[i * m + j] += {};\n", locals_.empty() ? real(1) : oneOf(locals_));
    const std::string test = condition(1);
    if (kind < 12) {
      const std::string name = fmt::format("t{}", localCount_++), a = real(1), b = real(1);
      locals_.push_back(name);
      const std::string use = statement(depth - 1);
      locals_.pop_back();
      return fmt::format(
          "float {0}; if ({1}) {0} = {2}; else {0} = {3};\n{4}Y[i * m + j] -= {0};\n", name, test,
          a, b, use);
    }
    const std::string then = statement(depth - 1);
    if (kind < 14) return fmt::format("if ({}) {{\n{}}}\n", test, then);
    return fmt::format("if ({}) {{\n{}}} else {{\n{}}}\n", test, then, statement(depth - 1));
  }

  bool indirect_;
  std::vector<std::string> locals_;
  int localCount_ = 0;
};

}  // namespace lw

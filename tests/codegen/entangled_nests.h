#pragma once

#include "analysis/sets.h"
#include "codegen/random_nests.h"

namespace lw {

/// Makes up nests whose outer loop runs in order: stencils, factorisations and recurrences.
class EntangledInventor {
 public:
  explicit EntangledInventor(Inventor& inventor) : inventor_(inventor) {}

  /// Over the parameters of Inventor::function().
  std::string body(int kind) {
    switch (kind % 8) {
      case 0: return sweeps({"i"}, "x", "y");
      case 1: return sweeps({"i", "j"}, "A", inventor_.oneOf<std::string>({"B", "R"}));
      case 2: return sweeps({"i", "j"}, "A", "A");
      case 3: return factorisation();
      case 4: return triangularProduct();
      case 5: return inventor_.below(2) ? pivots() : intervals();
      case 6: return rowRecurrence();
      default: return records();
    }
  }

 private:
  std::string either(const std::string& a, const std::string& b) {
    return inventor_.below(2) ? a : b;
  }

  std::string neighbour(const std::string& array, const Names& counters) {
    std::string text = array;
    for (const std::string& counter : counters)
      text += fmt::format("[{} + {}]", counter, inventor_.below(3) - 1);
    return text;
  }

  std::string sweep(const Names& counters, const std::string& to, const std::string& from) {
    std::string loops, target = to;
    for (const std::string& counter : counters) {
      loops += fmt::format("for (int {0} = {1}; {0} < n; {0}++) ", counter, 1 + inventor_.below(2));
      target += "[" + counter + "]";
    }
    const std::string sum = neighbour(from, counters) + " - " + neighbour(from, counters);
    const std::string third = neighbour(from, counters);
    if (inventor_.below(4) > 0)
      return fmt::format("{}{} = ({}) * a + {};\n", loops, target, sum, third);
    return fmt::format("{0}{{ __typeof__(a) q = ({2}) / 3; {1} = q + q * a + {3}; }}\n", loops,
                       target, sum, third);
  }

  std::string sweeps(const Names& counters, const std::string& a, const std::string& b) {
    const std::string first = sweep(counters, b, a);
    return "for (int t = 0; t < m; t++) {\n" + first + (a == b ? "" : sweep(counters, a, b)) +
           "}\n";
  }

  std::string factorisation() {
    const std::string other = either("A[k][j]", "A[j][k]");
    const std::string lower = either(
        fmt::format("for (int k = 0; k < j; k++) A[i][j] -= A[i][k] * {}; A[i][j] *= A[j][j];",
                    other),
        fmt::format(
            "s = A[i][j]; for (int k = 0; k < j; k++) s -= A[i][k] * {}; A[i][j] = s * A[j][j];",
            other));
    return fmt::format(
        "for (int i = 0; i < n; i++) {{\nfor (int j = 0; j < i; j++) {{ {} }}\n"
        "for (int j = i; j {}; j++) for (int k = 0; k < i; k++) A[i][j] -= A[i][k] * {};\n}}\n",
        lower, other == "A[k][j]" ? "< n" : "<= i", other);
  }

  std::string triangularProduct() {
    const std::string rows = either("int i = 0; i < n; i++", "int i = n - 1; i >= 0; i--");
    const std::string terms = either("int k = i + 1; k < n; k++", "int k = 0; k < i; k++");
    return fmt::format("for ({}) for (int j = 0; j < m; j++) {{\nfor ({}) {} B[i][j] *= a; }}\n",
                       rows, terms,
                       either("B[i][j] -= A[i][k] * B[k][j];",
                              "{ B[k][j] += A[i][k] * R[i][j]; B[i][j] += A[k][i]; }"));
  }

  std::string pivots() {
    return fmt::format(
        "for (int k = 0; k < m; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)\n"
        "A[i][j] = A[i][j] * a - A[i][k] * {};\n",
        either("A[k][j]", "x[j]"));
  }

  std::string intervals() {
    return fmt::format(
        "for (int i = n - 2; i >= 0; i--) for (int j = i + 1; j < n; j++) {{\n"
        "A[i][j] {} A[i + 1][j] * A[i][j - 1];\n"
        "for (int k = i + 1; k < j; k++) A[i][j] += A[i][k] * A[k + 1][j]; }}\n",
        either("=", "+="));
  }

  std::string rowRecurrence() {
    return "for (int i = 1; i < n; i++) " +
           either("for (int j = 1; j < m; j++) A[i][j] = A[i][j - 1] * a + ",
                  "for (int j = m; j > 0; j--) R[i][j] -= R[i][j + 1] * a + ") +
           neighbour("B", {either("i", "j"), either("i", "j")}) + ";\n";
  }

  /// Each iteration has eight neighbouring elements, and may reach into the next one's.
  std::string records() {
    std::string text = "for (int i = 0; i < n; i++) {\n";
    const int reach = 8 + inventor_.below(2);
    for (int field = 0; field < 8; ++field)
      text += fmt::format("{}F[8 * i + {}] = F[8 * i + {}] * a + x[8 * i + {}];\n",
                          inventor_.below(12) == 0 ? "if (y[i] * 2 > 1) " : "", field,
                          inventor_.below(reach), 7 - field);
    return text + "}\n";
  }

  Inventor& inventor_;
};

}  // namespace lw

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lw {

/// A constant plus multiples of named integers. Arithmetic that overflows throws Refusal.
struct Affine {
  std::map<std::string, int64_t> terms;  ///< Holds no zero.
  int64_t constant = 0;

  Affine() = default;
  Affine(int64_t constant) : constant(constant) {}
  static Affine of(const std::string& name);

  bool isConstant() const { return terms.empty(); }
  bool uses(const std::string& name) const { return terms.contains(name); }
  int64_t coefficient(const std::string& name) const;
  Affine without(const std::string& name) const;
  /// Replaces all the given names at once.
  Affine substitute(const std::map<std::string, Affine>& values) const;

  Affine& operator+=(const Affine& other);
  friend Affine operator+(Affine a, const Affine& b) { return a += b; }
  friend Affine operator*(const Affine& a, int64_t factor);
  friend Affine operator-(const Affine& a) { return a * -1; }
  friend Affine operator-(const Affine& a, const Affine& b) { return a + -b; }
  auto operator<=>(const Affine&) const = default;
};

using Substitution = std::map<std::string, Affine>;

/// The integer points at which every element is at least zero.
using Constraints = std::vector<Affine>;

Constraints join(Constraints a, const Constraints& b);
Constraints substitute(Constraints constraints, const Substitution& values);
inline Constraints equal(const Affine& a, const Affine& b) { return {a - b, b - a}; }

/// Valid C, such as "2 * i - j + 1".
std::string toString(const Affine& affine);

/// Valid C, such as "0 <= i && i + 1 <= n".
std::string conditionText(const Constraints& constraints);

int64_t checkedAdd(int64_t a, int64_t b);
int64_t checkedMultiply(int64_t a, int64_t b);
/// Rounds towards minus infinity; `b` is positive.
constexpr int64_t floorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace lw

#pragma once

#include <optional>

#include "ir/affine.h"

namespace lw::triton {

/// The integers of a kernel, over all its programs, turns and lanes, as sums of multiples of
/// unknowns. Each unknown counts from 0, and the first letter of its name tells its kind.
class Unknowns {
 public:
  enum class Kind : char {
    Lane = '@',  ///< The place along an axis of a tensor. The axis's number follows.
    Program = 'p',
    Turn = 't',
    RaggedTurn = 'r',  ///< Of a loop whose length differs from one entry to the next.
    Number = 'n',      ///< Any other that all lanes share.
    Tangle = '?',      ///< Differs among the lanes, in some other way.
  };

  static Affine lane(size_t axis);
  static bool isUniform(const Affine& sum);
  /// The factor of the only lane of a sum that has no tangle.
  static std::optional<int64_t> slopeOf(const Affine& sum);

  Affine fresh(Kind kind, std::optional<int64_t> count = std::nullopt);
  /// The turn of a loop that goes on while it is short of all the `distances`.
  Affine turn(const std::vector<Affine>& distances, int64_t step);
  /// The result of an operation such as "addi", if anything can be said of it.
  std::optional<Affine> combine(const std::string& name, const Affine& a, const Affine& b);

  /// How many values each takes at most, unless data says.
  const std::map<std::string, int64_t>& counts() const { return counts_; }

 private:
  struct Interval {
    int64_t low, high;
  };

  std::optional<Interval> intervalOf(const Affine& sum) const;
  std::optional<Affine> between(const std::string& name, const Affine& a, const Affine& b);

  std::map<std::string, int64_t> counts_;
  int named_ = 0;
};

/// Whether a divisor goes into all of a sum's factors.
bool dividesTerms(int64_t divisor, const Affine& sum);

}  // namespace lw::triton

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/scalar_text.h"

// How an expression, and above all an address, changes from one lane of a vector to the next.

namespace lw {

/// The name that stands for the number of a lane, in the Indexes of a vector's expression.
inline const std::string kLane = "#lane";

/// The C variable `name`, which is a vector.
Expr vectorRegister(std::string name, Type type);
/// Whether the lanes may differ.
bool varies(const Expr& expr);
/// What one lane computes.
Expr inLane(const Expr& expr, const Affine& lane);

/// An I64 that is `start + lane * step`, plus each irregular `value * scale`.
struct Progression {
  struct Term {
    Expr value;  ///< Of any integer type.
    Expr scale;
  };
  Expr start = indexOf(0), step = indexOf(0);
  std::vector<Term> irregular;  ///< Only their values vary.
};

/// Where the lanes of a Load lie, in elements from `origin`; the progression's start is 0.
struct Address {
  Expr origin;  ///< A Load that does not vary. It need not be an element that exists.
  Progression offsets;

  /// The distance between neighbouring lanes, if it is a constant.
  std::optional<int64_t> stride() const;
  /// The offsets as one expression: I32 if they fit, else I64.
  Expr offsetsInLanes() const;
};

/// Nothing if the lanes go through different row pointers. Unless `signedWraps`, arithmetic on ints
/// is taken not to overflow in the lanes that matter.
std::optional<Address> addressOf(const Expr& load, const ScalarText& text, bool signedWraps);

/// A Load as it is where its subscripts reach none of their clamps, and the truth value that says
/// so for all the lanes at once.
struct Unclamped {
  Expr load, condition;
};
std::optional<Unclamped> withoutClamps(const Expr& load, int lanes, bool signedWraps);

/// A guess at how an irregular integer mostly moves: a table is taken to list neighbours, and a
/// clamp not to be reached.
std::optional<int64_t> likelyStep(const Expr& value);

}  // namespace lw

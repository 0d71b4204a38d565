#pragma once

#include <string>
#include <vector>

#include "analysis/sets.h"

// Systems of linear equations over the integers. An equation is an Affine that equals zero.

namespace lw {

/// Divides by the common factor of the coefficients, if that divides the constant too.
Affine inLowestTerms(Affine equation);
/// A positive multiple of `row`, less one of `equation`, that does not use `name`.
Affine cancel(const Affine& row, const Affine& equation, const std::string& name);

/// Those of `counters` that must follow `rows`, in order, for the whole to tell points apart. Only
/// `counters` and `others` vary.
Names missingCounters(const std::vector<Affine>& rows, const Names& counters, const Names& others);

/// All the integer solutions of a system.
struct Solutions {
  Substitution values;           ///< Of each unknown, over the known names and `free`.
  Names free;                    ///< New names, which start with '#'.
  std::vector<Affine> leftover;  ///< Equations over the same, which no substitution could meet.
};
Solutions solve(std::vector<Affine> equations, const Names& unknowns);

}  // namespace lw

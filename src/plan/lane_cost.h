#pragma once

#include <string>

#include "plan/band.h"

// Rough cycles for one iteration of a leaf, which tell whether vectors pay and along which loop.

namespace lw {

/// Vectors must take less than this share of the time, to make up for what is not counted.
constexpr double kWorthwhile = 0.7;

/// Whether some lanes store and others do not, on a target that has to branch for each.
bool emulatesMasks(const Band& leaf, const std::string& loop, const Target& target);

double scalarCycles(const Band& leaf);

/// `loop` is any loop around the leaf's statements.
/// `withSquares` says that the innermost loop may be jammed, so that transposed accesses make
/// squares.
double vectorCycles(const Band& leaf, const std::string& loop, const Target& target,
                    bool withSquares = false);

}  // namespace lw

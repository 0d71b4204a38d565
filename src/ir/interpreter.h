#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "ir/region.h"

namespace lw {

/// An argument slot, laid out as generated code's lw_value. An integer of any type is in `i`,
/// extended as its type says.
union Value {
  int64_t i;
  double f64;
  float f32;
  void* p;
};

/// The region did something that C leaves undefined and that has no natural result.
struct UndefinedBehaviour : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs a region as C would with -ffp-contract=off, and leaves written scalars in their slots.
/// Signed overflow wraps. Memory is not checked. Throws UndefinedBehaviour for an integer division
/// by zero, or a shift or a conversion out of range.
void interpret(const Region& region, std::span<Value> slots);

}  // namespace lw

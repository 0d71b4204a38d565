#pragma once

#include <string>
#include <string_view>

#include "schedule/schedule.h"

// How a step spells an affine sum: `2*n-1`, `floor((i+j)/4)`, `i>=j+1`.

namespace lw {

constexpr int64_t kLargestNumber = int64_t{1} << 48;

/// What a sum may name beside numbers and the model's parameters.
struct SumScope {
  const Model& model;
  const Statement* statement = nullptr;  ///< Its counters.
  Quotients* quotients = nullptr;        ///< Allows `floor`, and gains those that are met.
};

/// These throw ScriptError.
Affine parseSum(std::string_view text, const SumScope& scope);
/// Two sums with `<`, `<=`, `>` or `>=` between them. It holds where the result is at least 0.
Affine parseCondition(std::string_view text, const SumScope& scope);

std::string wordFor(const Affine& sum);
std::string wordForCondition(const Affine& atLeastZero);

}  // namespace lw

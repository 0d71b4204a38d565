#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "measure/capture.h"

// Smaller calls like a captured one, on made-up data.

namespace lw {

/// The slots with each of the model's parameters brought down to about its `exponent`th power, and
/// made odd. What a model may assume of them is kept where that can be seen: their order, small
/// differences, and products. Those at the ranks set in `spared` keep their values.
std::vector<Value> shrinkSizes(const Model& model, std::vector<Value> slots, double exponent,
                               uint64_t spared = 0);

/// Sets a capture's work and ranges from its slots, or returns false.
using Survey = std::function<bool(Capture&)>;

/// Writes the capture of a call with these scalars, unless the survey fails or finds no work or too
/// much. With an even seed, values are positive and arrays end at the end of a page; with an odd
/// one, values have both signs and arrays start at the start of one.
bool synthesiseCapture(const Region& region, const std::vector<Value>& slots, const Survey& survey,
                       double maxWork, uint64_t seed, const std::filesystem::path& path);

}  // namespace lw

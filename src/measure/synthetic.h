#pragma once

#include <filesystem>
#include <functional>
#include <set>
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

/// The slots of the arrays whose values decide where a call reaches. Made-up indices would break
/// what the program sees to, such as that they ascend or never repeat.
std::set<size_t> indexSlotsOf(const Model& model);

struct SampleRequest {
  std::vector<Value> slots;  ///< Of these, the scalars and the `kept` ones count.
  std::set<size_t> kept;     ///< Arrays that lie in this process, and keep their values.
  double maxWork = 0;
  /// If it is even, values are positive and arrays end at the end of a page; if odd, values have
  /// both signs and arrays start at the start of one.
  uint64_t seed = 0;
};

/// Writes the capture of such a call, unless the survey fails or finds no work or too much.
bool synthesiseCapture(const Region& region, const SampleRequest& request, const Survey& survey,
                       const std::filesystem::path& path);

}  // namespace lw

#pragma once

#include <optional>
#include <string>

#include "analysis/model.h"

namespace lw {

/// An array of the caller's that each iteration of some outer loops fills anew before it uses it.
struct WorkArray {
  std::string name;
  size_t filler = 0;  ///< The statement that fills it.
  size_t depth =
      0;  ///< The number of those loops. They come first in every statement that uses it.
};

/// Goes by the model's dependences, so the statements need not be in source order.
std::optional<WorkArray> asWorkArray(const Model& model, const std::string& array);

/// Gives each iteration its own elements, in a temporary whose name it returns. Adds a last
/// statement, with the filler's iterators, that leaves the last iteration's values in the array.
std::string giveOwnElements(Model& model, const WorkArray& work);

}  // namespace lw

#pragma once

#include <optional>

#include "measure/synthetic.h"

namespace lw {

/// The call with a count cut, such as that of its time steps, so that it does about that part of
/// the work on all the same memory. It then meets the caches as the whole call does. None if no
/// count is like that.
std::optional<Capture> shortenCapture(const Region& region, const Capture& capture, double fraction,
                                      const Survey& survey);

}  // namespace lw

#pragma once

#include <string>
#include <string_view>

#include "ir/region.h"
#include "support/toolchain.h"

namespace lw {

/// What a binary carries of each region, so that it can be tuned with no source at hand.
struct Descriptor {
  Region region;
  Toolchain toolchain;
};

/// Versioned JSON on one line. Constants keep every bit.
std::string serialise(const Descriptor& descriptor);

/// Throws InputError for damaged text or another version.
Descriptor parseDescriptor(std::string_view text);

}  // namespace lw

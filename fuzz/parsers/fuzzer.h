#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "support/error.h"

namespace lw {

/// Each fuzzer defines this. It may reject its input with InputError or Refusal; any other
/// exception is a finding.
void fuzz(std::string_view input);

inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

/// For reading what we wrote ourselves, where a rejection is a finding.
template <class Read>
auto mustAccept(const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

}  // namespace lw

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    lw::fuzz({reinterpret_cast<const char*>(bytes), size});
  } catch (const lw::InputError& error) {
    lw::require(*error.what() != 0, "an error names its cause");
  } catch (const lw::Refusal& refusal) {
    lw::require(*refusal.what() != 0, "a refusal names its cause");
  }
  return 0;
}

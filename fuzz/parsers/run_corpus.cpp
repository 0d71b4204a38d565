// Stands in for libFuzzer: runs each file that is named, once.

#include <fmt/core.h>

#include <cstdint>
#include <span>

#include "support/files.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size);

int main(int argc, char** argv) {
  for (const char* path : std::span(argv + 1, argv + argc)) {
    try {
      const std::string input = lw::readFile(path);
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
    } catch (const std::exception& finding) {
      fmt::print(stderr, "{}: {}\n", path, finding.what());
      return 1;
    }
  }
  return argc > 1 ? 0 : 2;
}

#include "measure/builder.h"

#include <fmt/format.h>

#include "measure/library.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/interrupt.h"

namespace lw {

LibraryBuilder::LibraryBuilder(std::filesystem::path folder, int jobs)
    : folder_(std::move(folder)), freeJobs_(jobs) {}

LibraryBuilder::Build LibraryBuilder::start(const std::string& source, const Toolchain& toolchain,
                                            double deadline) {
  const std::string name =
      stableHash(fmt::format("{}\n{}", fmt::join(toolchain.flags, "\n"), source));
  if (builds_.contains(name)) return builds_[name];
  return builds_[name] = std::async(std::launch::async, [=, this] {
           Built built{folder_ / (name + ".so"), "there was no time left"};
           if (std::filesystem::exists(built.library)) return Built{built.library};
           freeJobs_.acquire();
           if (now() < deadline && !pendingInterrupt())
             built.failure = buildLibrary(source, toolchain, built.library, deadline - now());
           freeJobs_.release();
           built.isLate = built.failure && (now() >= deadline || pendingInterrupt());
           return built;
         });
}

void LibraryBuilder::finish() const {
  for (const auto& [name, build] : builds_) build.wait();
}

}  // namespace lw

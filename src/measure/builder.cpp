#include "measure/builder.h"

#include <fmt/format.h>

#include "measure/library.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/interrupt.h"

namespace lw {

LibraryBuilder::LibraryBuilder(std::filesystem::path folder, int jobs)
    : folder_(std::move(folder)), freeJobs_(jobs) {}

LibraryBuilder::Build LibraryBuilder::start(const std::string& source, Toolchain toolchain,
                                            double deadline, int processorSeconds) {
  const std::string name =
      stableHash(fmt::format("{}\n{}", fmt::join(toolchain.flags, "\n"), source));
  if (builds_.contains(name)) return builds_[name];
  if (processorSeconds)
    toolchain.compiler.insert(
        toolchain.compiler.begin(),
        {"/bin/sh", "-c", R"(ulimit -t "$0"; exec "$@")", std::to_string(processorSeconds)});
  const auto build = [=, this] {
    Built built{folder_ / (name + ".so")};
    if (std::filesystem::exists(built.library)) return built;
    freeJobs_.acquire();
    const double start = now();
    built.failure = start < deadline && !pendingInterrupt()
                        ? buildLibrary(source, toolchain, built.library, deadline - start)
                        : "there was no time left";
    built.seconds = now() - start;
    freeJobs_.release();
    if (now() >= deadline || pendingInterrupt())
      built.verdict = Trial::Verdict::Unfinished;
    else if (processorSeconds && built.seconds > 0.9 * processorSeconds)
      built.verdict = Trial::Verdict::TooSlow;
    return built;
  };
  return builds_[name] = std::async(std::launch::async, build);
}

LibraryBuilder::Build LibraryBuilder::failed(std::string failure, Trial::Verdict verdict) {
  std::promise<Built> built;
  built.set_value({.failure = std::move(failure), .verdict = verdict});
  return built.get_future();
}

void LibraryBuilder::finish() const {
  for (const auto& [name, build] : builds_) build.wait();
}

}  // namespace lw

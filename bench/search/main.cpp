#include <fmt/format.h>

#include <fstream>

#include "boosted_trees.h"
#include "measure/worker.h"
#include "record.h"
#include "replay.h"

namespace lw {
namespace {

constexpr const char* kUsage = R"(usage: search_bench build FOLDER POINTS
       search_bench time FOLDER
       search_bench replay|replay-cold RECORDING SEEDS TRIALS [LIBXGBOOST])";

/// Prints a line of points for each seed.
void replay(const std::vector<std::string>& words) {
  std::ifstream file(words[1]);
  const Recording recording(file);
  const LearnerMaker makeLearner =
      words.size() > 4 ? boostedTreesFrom(words[4]) : makeGaussianProcess;
  for (uint64_t seed = 1; seed <= std::stoul(words[2]); ++seed)
    fmt::print("{}\n", fmt::join(replaySearch(recording, makeLearner, seed, std::stoul(words[3]),
                                              words[0] == "replay-cold"),
                                 " "));
}

int runBench(const std::vector<std::string>& words) {
  if (words.size() < 2) throw UsageError(kUsage);
  if (words[0] == "worker") return workerMain({words.begin() + 1, words.end()});
  if (words[0] == "build" && words.size() == 3)
    buildSubspace(words[1], std::stoul(words[2]));
  else if (words[0] == "time")
    fmt::print("{}", timeSubspace(words[1]));
  else if (words[0].starts_with("replay") && words.size() >= 4)
    replay(words);
  else
    throw UsageError(kUsage);
  return 0;
}

}  // namespace
}  // namespace lw

int main(int argc, char** argv) {
  try {
    return lw::runBench({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

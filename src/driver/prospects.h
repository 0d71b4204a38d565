#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/translation.h"

namespace lw {

/// An unmarked loop that is worth marking, or a deep one that would be refused.
struct Prospect {
  std::string file, function;
  int line = 0;
  int depth = 0;
  double work = 0;    ///< Statements that a call runs, with unknown sizes taken to be large.
  double saving = 0;  ///< By the cost model, for ranking only.
  std::vector<std::string> plan;  ///< Such as "threads over i".
  std::optional<Refusal> refusal;
};

/// In source order. The source was parsed with every loop adopted.
std::vector<Prospect> prospectsIn(const Options& options, const Translation& translation);

}  // namespace lw

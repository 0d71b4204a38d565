#include "cluster/allocation.h"

#include <fstream>

namespace lw {

std::string shellWord(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string lastLineOf(const std::filesystem::path& file) {
  std::ifstream lines(file);
  std::string last;
  for (std::string line; std::getline(lines, line);)
    if (const size_t end = line.find_last_not_of(" \r"); end != std::string::npos)
      last = line.substr(0, end + 1);
  return last;
}

}  // namespace lw

#include "driver/attribution.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/words.h"

namespace lw {
namespace {

/// `#line` numbers only the next line, and the count goes on from there, so each needs its own.
std::string allAtLine(std::string_view code, const std::string& file, int number) {
  std::string text = fmt::format("#line {} {}\n", number, stringLiteral(file));
  const std::string again = fmt::format("#line {}\n", number);
  while (!code.empty()) {
    const std::string_view line = code.substr(0, code.find('\n'));
    if (!line.empty() && !line.starts_with('#') && !text.ends_with("\\\n")) text += again;
    text.append(line).append("\n");
    code.remove_prefix(std::min(line.size() + 1, code.size()));
  }
  return text;
}

}  // namespace

std::string attributed(std::string_view code, const Translation& translation) {
  const MarkedSource& source = translation.source;
  std::string text;
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    const std::string& own = translation.plans[i].code;
    const size_t at = own.empty() ? std::string::npos : code.find(own);
    if (at == std::string::npos) continue;
    text += allAtLine(code.substr(0, at), source.path, 1);
    text += allAtLine(own, source.regions[i].file, source.regions[i].line);
    code.remove_prefix(at + own.size());
  }
  return text + allAtLine(code, source.path, 1);
}

}  // namespace lw

#include "driver/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

#include "codegen/targets.h"
#include "support/error.h"

namespace lw {
namespace {

/// Whether `name` is the path, or its last components.
bool namesFile(std::string_view name, std::string_view file) {
  const auto normal = [](std::string_view path) {
    return "/" + std::filesystem::path(path).lexically_normal().string();
  };
  return normal(file).ends_with(normal(name));
}

bool namesRegion(std::string_view name, std::string_view file, int line,
                 std::string_view function) {
  const std::string suffix = fmt::format(":{}", line);
  return name == function || namesFile(name, file) ||
         (name.ends_with(suffix) && namesFile(name.substr(0, name.size() - suffix.size()), file));
}

}  // namespace

bool isSelected(const Options& options, std::string_view file, int line,
                std::string_view function) {
  const auto matches = [&](const std::string& name) {
    return namesRegion(name, file, line, function);
  };
  return (options.only.empty() || std::ranges::any_of(options.only, matches)) &&
         std::ranges::none_of(options.skip, matches);
}

Pick parsePick(std::string_view text) {
  constexpr std::string_view kRandom = "random:";
  if (text == "best") return {Pick::Kind::Best};
  if (text == "original") return {Pick::Kind::Original};
  if (text.starts_with(kRandom)) {
    Pick pick{Pick::Kind::Random};
    const auto [end, error] = std::from_chars(text.begin() + kRandom.size(), text.end(), pick.seed);
    if (error == std::errc() && end == text.end()) return pick;
  }
  throw UsageError(fmt::format("unknown pick '{}'; use best, original or random:SEED", text));
}

void parseTargets(const std::string& text, Options& options) {
  std::vector<std::string> names;
  std::istringstream list(text + ",");
  for (std::string name; std::getline(list, name, ',');)
    if (std::ranges::count(names, name) == 0) names.push_back(Target::named(name).name);
  if (names.size() > 1) names = widestFirst(names);
  options.target = names[0];
  options.narrowerTargets.assign(names.begin() + 1, names.end());
}

double parseDuration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                                                            {"m", 60}, {"min", 60},  {"h", 3600}};
  double count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  const auto unit = kUnits.find({end, text.end()});
  if (error != std::errc() || unit == kUnits.end() || count < 0 ||
      !std::isfinite(count * unit->second))
    throw UsageError(fmt::format("'{}' is not a duration such as 45s, 2m or 1.5h", text));
  return count * unit->second;
}

}  // namespace lw

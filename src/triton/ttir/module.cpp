#include "triton/ttir/module.h"

#include <fmt/core.h>

#include <cstdlib>

#include "support/error.h"

namespace lw::triton {
namespace {

std::string unquoted(std::string_view quoted) {
  std::string text;
  for (size_t at = 1; at < quoted.size() && quoted[at] != '"'; ++at) {
    if (quoted[at] != '\\') {
      text += quoted[at];
    } else if (const char next = quoted.at(++at); next == '\\' || next == '"') {
      text += next;
    } else {
      text += static_cast<char>(std::stoi(std::string(quoted.substr(at++, 2)), nullptr, 16));
    }
  }
  return text;
}

/// The first place that a location names outside Triton's own library. A call's comes after its
/// callee's.
std::string firstPlaceIn(std::string_view location, const TtirModule& module) {
  for (size_t at = 0; at < location.size(); ++at) {
    if (location[at] == '#') {
      const std::string alias(location.substr(at, location.find_first_of(" ,)]", at) - at));
      const auto found = module.locations.find(alias);
      std::string place =
          found == module.locations.end() ? "" : firstPlaceIn(found->second, module);
      if (!place.empty()) return place;
    } else if (location[at] == '"') {
      const std::string file = unquoted(location.substr(at));
      at = location.find('"', at + 1);
      if (location.substr(at).starts_with("\":") && file.find("/triton/language/") == file.npos)
        return fmt::format("{}:{}", file, std::stol(std::string(location.substr(at + 2))));
    }
  }
  return "";
}

}  // namespace

const std::string& Operation::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  if (found == attributes.end()) throw InputError(fmt::format("{} has no '{}'", name, key));
  return found->second;
}

int64_t Operation::number(const std::string& key) const {
  const std::string& value = attribute(key);
  return value == "true" ? 1 : std::strtoll(value.c_str(), nullptr, 10);
}

std::vector<int64_t> Operation::numbers(const std::string& key) const {
  const std::string& list = attribute(key);
  std::vector<int64_t> values;
  for (size_t at = list.find(':'); at != std::string::npos; at = list.find(',', at + 1))
    values.push_back(std::strtoll(&list[at + 1], nullptr, 10));
  return values;
}

std::string Operation::text(const std::string& key) const {
  std::string_view value = attribute(key);
  if (value.starts_with('@')) value.remove_prefix(1);
  return value.starts_with('"') ? unquoted(value) : std::string(value);
}

std::string TtirModule::placeOf(const Operation& operation) const {
  const std::string place = firstPlaceIn(operation.location, *this);
  return place.empty() ? firstPlaceIn(entry().location, *this) : place;
}

}  // namespace lw::triton

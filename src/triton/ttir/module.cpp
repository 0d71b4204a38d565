#include "triton/ttir/module.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <set>

#include "support/error.h"

namespace lw::triton {
namespace {

std::string unquoted(std::string_view quoted) {
  std::string text;
  for (size_t at = 1; at < quoted.size() && quoted[at] != '"'; ++at) {
    if (quoted[at] != '\\' || at + 1 == quoted.size()) {
      text += quoted[at];
    } else if (const char next = quoted[++at]; next == '\\' || next == '"') {
      text += next;
    } else {
      std::string_view digits = quoted.substr(at++, 2);
      text += static_cast<char>(takeNumber(digits, 16));
    }
  }
  return text;
}

/// The first place that a location names outside Triton's own library. A call's comes after its
/// callee's.
std::string firstPlaceIn(std::string_view location, const TtirModule& module,
                         std::set<std::string>& seen) {
  for (size_t at = 0; at < location.size(); ++at) {
    if (location[at] == '#') {
      const std::string alias(location.substr(at, location.find_first_of(" ,)]", at) - at));
      const auto found = module.locations.find(alias);
      std::string place = found == module.locations.end() || !seen.insert(alias).second
                              ? ""
                              : firstPlaceIn(found->second, module, seen);
      if (!place.empty()) return place;
    } else if (location[at] == '"') {
      const std::string file = unquoted(location.substr(at));
      at = location.find('"', at + 1);
      if (at == location.npos) break;
      if (location.substr(at).starts_with("\":") && file.find("/triton/language/") == file.npos) {
        location.remove_prefix(at + 2);
        return fmt::format("{}:{}", file, takeNumber(location));
      }
    }
  }
  return "";
}

}  // namespace

const std::string& Operation::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  if (found == attributes.end())
    throw InputError(fmt::format("the kernel's TTIR has no '{}' in {}", key, name));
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
  std::set<std::string> seen;
  const std::string place = firstPlaceIn(operation.location, *this, seen);
  return place.empty() ? firstPlaceIn(entry().location, *this, seen) : place;
}

int64_t takeNumber(std::string_view& text, int base) {
  int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (fault != std::errc())
    throw InputError(fmt::format("the kernel's TTIR has '{:.20}' for a number", text));
  text.remove_prefix(end - text.data());
  return number;
}

}  // namespace lw::triton

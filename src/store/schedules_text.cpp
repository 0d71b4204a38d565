#include "store/schedules_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

#include "support/text.h"

namespace lw {
namespace {

constexpr int kVersion = 1;

/// Every line has the shape of a script's step: a word, then arguments, then a comment.
std::optional<Step> wordsOf(const std::string& line) {
  Script steps = parseScript(line);
  if (steps.empty()) return std::nullopt;
  return std::move(steps[0]);
}

template <class Number>
Number parseNumber(std::string_view text, Number least, Number most, std::string_view what) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(value >= least && value <= most))
    throw InputError(fmt::format("'{}' is not {}", text, what));
  return value;
}

bool isConflictMark(const std::string& line) {
  return std::ranges::any_of(std::array{"<<<<<<<", "|||||||", "=======", ">>>>>>>"},
                             [&](const char* mark) { return line.starts_with(mark); });
}

void checkIsText(const std::string& line) {
  if (isConflictMark(line)) throw InputError("unresolved merge conflict");
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; }))
    throw InputError("this line is not text");
}

void checkVersion(const Step& words) {
  if (words.primitive != "version" || words.arguments.size() != 1)
    throw InputError(fmt::format("not a schedules file: expected 'version {}'", kVersion));
  const int version = parseNumber(words.arguments[0], 1, INT32_MAX, "a version");
  if (version > kVersion)
    throw InputError(fmt::format("version {} needs a newer loopwright; this one reads version {}",
                                 version, kVersion));
}

EntryKey parseKey(const std::vector<std::string>& words) {
  const std::string form = words.empty() ? "" : words[0];
  if (form.size() != 16 || form.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError("expected sixteen hexadecimal digits after 'region'");
  std::map<std::string, std::string> fields;
  for (size_t i = 1; i < words.size(); ++i) {
    const size_t sign = words[i].find('=');
    if (sign == std::string::npos || sign + 1 == words[i].size())
      throw InputError(fmt::format("expected NAME=VALUE, found '{}'", words[i]));
    if (!fields.emplace(words[i].substr(0, sign), words[i].substr(sign + 1)).second)
      throw InputError(fmt::format("'{}' is given twice", words[i].substr(0, sign)));
  }
  const auto take = [&](const char* name) {
    const auto field = fields.extract(name);
    if (!field) throw InputError(fmt::format("the key lacks '{}='", name));
    return field.mapped();
  };
  EntryKey key{form,
               Target::named(take("target")).name,
               take("compiler"),
               parseFpMode(take("fp")),
               parseNumber(take("threads"), 1, 1 << 20, "a number of threads"),
               parseNumber(take("size"), 0, 99, "a size class")};
  if (!fields.empty()) throw InputError(fmt::format("unknown field '{}'", fields.begin()->first));
  return key;
}

void addLine(Entry& entry, const Step& words) {
  const std::vector<std::string>& rest = words.arguments;
  if (words.primitive == "origin") {
    entry.origin = fmt::to_string(fmt::join(rest, " "));
  } else if (words.primitive == "team") {
    if (rest.size() != 1) throw InputError("expected 'team NUMBER'");
    entry.team = parseNumber(rest[0], 1, 1 << 20, "a number of threads");
  } else if (words.primitive == "gain") {
    entry.gainEstimated = rest.size() == 2 && rest[1] == "estimated";
    if (rest.size() != 1 && !entry.gainEstimated) throw InputError("expected 'gain NUMBER'");
    entry.gain = parseNumber(rest[0], 0.0, 1e300, "a gain");
  } else if (words.primitive.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") ==
                 std::string::npos &&
             words.primitive != "version") {
    entry.script.push_back(words);
  } else {
    throw InputError(fmt::format("'{}' is not a step of a script", words.primitive));
  }
}

/// A file's name must not start a comment or a line.
std::string asWords(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '#'; }, '?');
  return text;
}

}  // namespace

std::string originOf(const std::filesystem::path& source, const std::string& function) {
  std::istringstream words(asWords(source.filename().string() + " " + function));
  return fmt::to_string(
      fmt::join(std::vector<std::string>(std::istream_iterator<std::string>(words), {}), " "));
}

// A conflict spoils each entry that has a line in it, or that one of its sides would continue.
std::string withoutConflicts(std::string_view text, std::vector<int>& conflicts) {
  std::vector<std::string> lines;
  std::set<std::string> versions;
  std::istringstream stream{std::string(text)};
  std::optional<size_t> entry;  // The first line of the last entry before a conflict.
  bool isInside = false, isSpoiled = false;
  bool mayContinue = false;   // Whether a step here may belong to that entry,
  bool hasEmptySide = false;  // or one that follows the conflict.
  for (std::string line; std::getline(stream, line);) {
    const bool isMark = isConflictMark(line);
    if (isMark) {
      if (!isInside) conflicts.push_back(static_cast<int>(lines.size()) + 1);
      hasEmptySide = isInside && (hasEmptySide || mayContinue);
      isInside = !line.starts_with('>');
      mayContinue = isInside || hasEmptySide;
      isSpoiled = true;
    }
    const std::string first = isMark ? "" : wordsOf(line).value_or(Step()).primitive;
    if (first == "region" && !isInside) {
      entry = lines.size();
      isSpoiled = false;
    }
    if (!first.empty() && first != "region" && mayContinue && entry)
      std::fill(lines.begin() + std::exchange(*entry, lines.size()), lines.end(), "");
    if (!first.empty()) mayContinue = false;
    const bool isVersion = first == "version" && !entry && versions.insert(line).second;
    lines.push_back(isSpoiled && !isVersion ? "" : line);
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

SchedulesText::SchedulesText(std::string_view text, const std::string& fileName) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::istringstream stream{std::string(text)};
  Section* current = nullptr;
  Lines comments;  // Whose owner is not known yet.
  int number = 0;
  try {
    for (std::string line; std::getline(stream, line);) {
      ++number;
      line.erase(line.find_last_not_of(" \t\r") + 1);
      if (line.empty()) continue;
      checkIsText(line);
      const std::optional<Step> words = wordsOf(line);
      if (!words) {
        const bool inEntry = current && comments.empty() && line[0] != '#';
        (inEntry ? current->lines : comments).push_back(line);
      } else if (head_.empty()) {
        checkVersion(*words);
        head_ = std::exchange(comments, {});
        head_.push_back(line);
      } else if (words->primitive == "region") {
        const EntryKey key = parseKey(words->arguments);
        current = &sections_[key];
        if (current->entry.line)
          throw InputError(fmt::format("the entry at line {} has the same key; keep one of the two",
                                       current->entry.line));
        *current = {{.key = key, .line = number}, std::exchange(comments, {}), {line}};
      } else if (current) {
        addLine(current->entry, *words);
        for (std::string& comment : std::exchange(comments, {}))
          current->lines.push_back(std::move(comment));
        current->lines.push_back(line);
      } else {
        throw InputError(fmt::format("expected 'region', found '{}'", words->primitive));
      }
    }
  } catch (const std::runtime_error& damage) {
    throw InputError(fmt::format("{}:{}: {}", fileName, number, damage.what()));
  }
  tail_ = std::move(comments);
  if (head_.empty())
    head_ = {"# Scripts for marked loops, written by `loopwright tune`. Commit it; edit it freely.",
             fmt::format("version {}", kVersion)};
}

std::vector<Entry> SchedulesText::entries() const {
  std::vector<Entry> entries;
  entries.reserve(sections_.size());
  for (const auto& [key, section] : sections_) entries.push_back(section.entry);
  return entries;
}

void SchedulesText::set(const Entry& entry) {
  Section& section = sections_[entry.key];
  Lines lines = {toString(entry.key)};
  if (!entry.origin.empty()) lines.push_back("  origin " + asWords(entry.origin));
  if (entry.gain > 0 && std::isfinite(entry.gain))
    lines.push_back(
        fmt::format("  gain {:.2f}{}", entry.gain, entry.gainEstimated ? " estimated" : ""));
  if (entry.team) lines.push_back(fmt::format("  team {}", entry.team));

  // A script that stays keeps its lines. Comments on lines that go move above the entry.
  const bool sameScript = section.entry.script == entry.script;
  for (const std::string& line : section.lines) {
    const std::string first = wordsOf(line).value_or(Step()).primitive;
    if (sameScript && first != "region" && first != "origin" && first != "gain" && first != "team")
      lines.push_back(line);
    else if (const size_t comment = line.find('#'); comment != std::string::npos)
      section.above.push_back(line.substr(comment));
  }
  if (!sameScript)
    for (const Step& step : entry.script) lines.push_back("  " + toString(step));
  section.entry = entry;
  section.lines = std::move(lines);
}

std::string SchedulesText::print() const {
  std::string text;
  const auto append = [&](const Lines& lines) {
    for (const std::string& line : lines) text += line + "\n";
  };
  append(head_);
  for (const auto& [key, section] : sections_) {
    text += "\n";
    append(section.above);
    append(section.lines);
  }
  if (!tail_.empty()) text += "\n";
  append(tail_);
  return text;
}

}  // namespace lw

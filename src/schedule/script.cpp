#include "schedule/script.h"

#include <algorithm>
#include <sstream>

namespace lw {
namespace {

bool isOpenList(const std::string& word) { return word.starts_with('{') && !word.ends_with('}'); }

}  // namespace

Script parseScript(std::string_view text) {
  Script script;
  std::string whole(text);
  std::ranges::replace(whole, '\r', '\n');
  std::istringstream lines(whole);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    Step step;
    if (!(words >> step.primitive)) continue;
    for (std::string word; words >> word;) {
      if (!step.arguments.empty() && isOpenList(step.arguments.back()))
        step.arguments.back() += word;
      else
        step.arguments.push_back(word);
    }
    script.push_back(std::move(step));
  }
  return script;
}

std::string toString(const Step& step) {
  std::string text = step.primitive;
  for (const std::string& argument : step.arguments) text += " " + argument;
  return text;
}

std::string toString(const Script& script) {
  std::string text;
  for (const Step& step : script) text += toString(step) + "\n";
  return text;
}

}  // namespace lw

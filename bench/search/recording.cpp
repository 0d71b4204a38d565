#include "recording.h"

#include <fmt/format.h>

#include <sstream>

namespace lw {
namespace {

std::istringstream nextLine(std::istream& text) {
  std::string line;
  while (std::getline(text, line) && line.starts_with('#')) continue;
  return std::istringstream(line);
}

DecisionTree readTree(std::istream& text) {
  DecisionTree tree;
  std::istringstream line = nextLine(text);
  std::string kind;
  line >> kind;
  if (kind == "point" && line >> tree.point >> tree.estimatedSeconds) return tree;
  if (kind != "knob" || !(line >> tree.knob.name >> tree.knob.chosen))
    throw InputError("not a knob or a point: " + line.str());
  for (int64_t option = 0; line >> option;) {
    tree.knob.options.push_back(option);
    tree.children[option] = readTree(text);
  }
  return tree;
}

}  // namespace

std::string toText(const DecisionTree& tree) {
  if (tree.children.empty())
    return fmt::format("point {} {:.4g}\n", tree.point, tree.estimatedSeconds);
  std::string line = fmt::format("knob {} {}", tree.knob.name, tree.knob.chosen), below;
  for (const auto& [option, child] : tree.children) {
    line += fmt::format(" {}", option);
    below += toText(child);
  }
  return line + "\n" + below;
}

Script scriptOfPoint(int point) { return {{"point", {std::to_string(point)}}}; }

int pointOf(const Script& script) { return std::stoi(script.at(0).arguments.at(0)); }

Recording::Recording(std::istream& text) {
  if (nextLine(text).str() != "version 1") throw InputError("not a recording of version 1");
  tree = readTree(text);
  std::string word;
  int point = 0;
  for (std::istringstream line = nextLine(text); line >> word >> point; line = nextLine(text))
    while (line >> word) times[point].push_back(std::stod(word));
}

Proposal Recording::resolve(const Decisions& decisions) const {
  Proposal point{decisions};
  const DecisionTree* node = &tree;
  while (!node->children.empty()) {
    Knob knob = node->knob;
    if (decisions.contains(knob.name) && node->children.contains(decisions.at(knob.name)))
      knob.chosen = decisions.at(knob.name);
    node = &node->children.at(knob.chosen);
    if (knob.options.size() > 1) point.knobs.push_back(std::move(knob));
  }
  point.script = scriptOfPoint(node->point);
  point.estimatedSeconds = node->estimatedSeconds;
  return point;
}

}  // namespace lw

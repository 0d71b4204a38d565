#include "schedule/step_site.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

namespace lw {
namespace {

bool hasLoopNamed(const Node& node, const std::string& name) {
  return node.name == name ||
         std::ranges::any_of(node.children, [&](const Node& n) { return hasLoopNamed(n, name); });
}

std::vector<size_t> listIn(const Model& model, const std::string& word) {
  if (!word.starts_with('{')) return {};
  if (!word.ends_with('}') || word.size() == 2)
    reject("'{}' is not a list such as {{S0,S2}}", word);
  std::vector<size_t> listed;
  std::istringstream names(word.substr(1, word.size() - 2));
  for (std::string name; std::getline(names, name, ',');) {
    listed.push_back(statementNamed(model, name));
    if (std::ranges::count(listed, listed.back()) > 1) reject("{} is named twice", name);
  }
  return listed;
}

}  // namespace

int64_t numberIn(const std::string& word, int64_t least, int64_t most) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || value < least || value > most)
    reject("'{}' is not a number from {} to {}", word, least, most);
  return value;
}

size_t statementNamed(const Model& model, std::string_view name) {
  const auto found = std::ranges::find(model.statements, name, &Statement::name);
  if (found == model.statements.end()) reject("there is no statement {}", name);
  return found - model.statements.begin();
}

StepSite::StepSite(Schedule& schedule, const std::string& word)
    : schedule(schedule),
      listed(listIn(*schedule.model, word)),
      statement(listed.empty() ? statementNamed(*schedule.model, word) : listed[0]),
      loops(loopsToChange(schedule, statement)) {}

StepSite::StepSite(Schedule& schedule, size_t statement)
    : schedule(schedule), statement(statement), loops(loopsToChange(schedule, statement)) {}

size_t StepSite::depthOf(const std::string& word) const {
  std::vector<std::string> names;
  for (const Node* loop : loops) {
    if (loop->name == word || std::to_string(names.size() + 1) == word) return names.size();
    names.push_back(loop->name);
  }
  if (names.empty()) reject("there is no loop around {}", source().name);
  reject("there is no loop {} around {}, whose loops are: {}", word, source().name,
         fmt::join(names, " "));
}

Node& StepSite::loopAt(size_t depth) const {
  if (depth >= loops.size()) reject("{} has no loop at depth {}", source().name, depth + 1);
  return *loops[depth];
}

Node& StepSite::loopAfterAt(Arguments arguments) const {
  if (arguments[1] != "at") reject("expected 'at', not '{}'", arguments[1]);
  return loop(arguments[2]);
}

std::vector<Node>& StepSite::siblingsAt(size_t depth) const {
  return depth == 0 ? schedule.roots : loops[depth - 1]->children;
}

std::vector<Node>::iterator StepSite::placeAt(size_t depth) const {
  return std::ranges::find_if(siblingsAt(depth), [&](const Node& node) {
    return node.statement == statement || node.rows.contains(statement);
  });
}

std::vector<size_t> StepSite::scopeAt(size_t depth) const {
  return listed.empty() ? statementsIn(*loops[depth]) : listed;
}

std::vector<size_t> StepSite::oneOfEachLoopAt(size_t depth) const {
  if (listed.empty()) return {statement};
  std::set<const Node*> seen;
  std::vector<size_t> chosen;
  for (const size_t s : listed) {
    const Node& loop = StepSite(schedule, s).loopAt(depth);
    if (!seen.insert(&loop).second) continue;
    chosen.push_back(s);
    for (const auto& entry : loop.rows)
      if (std::ranges::count(listed, entry.first) == 0)
        reject("loop {} also holds {}; list it too, or split the loop", loop.name,
               schedule.model->statements[entry.first].name);
  }
  return chosen;
}

std::string StepSite::freeName(const Node& node, std::string name) const {
  while (hasLoopNamed(node, name) || std::ranges::count(loops, name, &Node::name) > 0 ||
         schedule.model->parameters.contains(name))
    name += '\'';
  return name;
}

void requireUnmapped(const Node& loop) {
  if (loop.mapping != Mapping::Sequential || loop.collapsed || loop.unrollFactor > 1)
    reject("loop {} is already parallel, collapsed, vectorised or unrolled", loop.name);
}

void requirePlain(const Node& loop) {
  requireUnmapped(loop);
  if (!loop.packs.empty() || !loop.accumulators.empty())
    reject("loop {} holds a pack or an accumulator; that step must come later", loop.name);
}

}  // namespace lw

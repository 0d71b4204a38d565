#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <vector>

#include "schedule/schedule.h"
#include "schedule/script.h"

// What the primitives share: reading a step's arguments, and finding the loops that they name.

namespace lw {

using Arguments = std::span<const std::string>;

constexpr size_t kDeepestTree = 40;

template <class... Values>
[[noreturn]] void reject(fmt::format_string<Values...> format, Values&&... values) {
  throw ScriptError(fmt::format(format, std::forward<Values>(values)...));
}

int64_t numberIn(const std::string& word, int64_t least, int64_t most);
size_t statementNamed(const Model& model, std::string_view name);

/// The statement that a step names, or the first of its list, and the loops around that.
struct StepSite {
  Schedule& schedule;
  std::vector<size_t> listed;  ///< Empty unless the step has a list in braces.
  size_t statement = 0;
  std::vector<Node*> loops;

  StepSite(Schedule& schedule, const std::string& word);
  StepSite(Schedule& schedule, size_t statement);

  const Statement& source() const { return schedule.model->statements[statement]; }

  /// Counts from 0. A step gives a loop's name, or its depth counting from 1.
  size_t depthOf(const std::string& word) const;
  Node& loop(const std::string& word) const { return *loops[depthOf(word)]; }
  Node& loopAt(size_t depth) const;
  /// The loop named by the last two of three arguments.
  Node& loopAfterAt(Arguments arguments) const;
  std::vector<Node>& siblingsAt(size_t depth) const;
  /// Where the loop at `depth` stands among them; past the last loop, the statement.
  std::vector<Node>::iterator placeAt(size_t depth) const;

  /// The statements for which a step changes the loop at `depth`: the list, or all that it holds.
  std::vector<size_t> scopeAt(size_t depth) const;
  /// One statement from each loop at `depth` that the step changes. A list must fill those loops.
  std::vector<size_t> oneOfEachLoopAt(size_t depth) const;

  /// `name`, with primes until no parameter has it, and no loop around or inside `node`.
  std::string freeName(const Node& node, std::string name) const;
};

void requireUnmapped(const Node& loop);
/// Nor does it hold a pack or an accumulator.
void requirePlain(const Node& loop);

}  // namespace lw

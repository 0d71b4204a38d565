#include <fmt/format.h>

#include <algorithm>

#include "openscop/relations.h"
#include "openscop/scop_program.h"
#include "schedule/quotients.h"
#include "schedule/times.h"
#include "support/text.h"

namespace lw {
namespace {

/// What confines a piece, beyond its member's domain.
Constraints boundsOf(const Statement& piece, const ScopMember& member) {
  Constraints bounds = piece.domain;
  if (member.domain.size() == 1)
    std::erase_if(bounds, [&](const Affine& bound) {
      return std::ranges::count(member.domain[0], bound) > 0;
    });
  return bounds;
}

ScopPart scatteringOf(const ScopProgram& program, const Schedule& schedule, size_t s,
                      const Time& time, const Quotients& quotients) {
  const Statement& piece = schedule.model->statements[s];
  const Path loops = loopsAround(schedule, s);
  const Names outputs = numbered("%t", time.rows.size());
  Constraints constraints, embeddings;
  for (size_t t = 0; t < outputs.size(); ++t) {
    const Node* loop = t % 2 == 1 ? loops[t / 2] : nullptr;
    const int64_t tile = loop ? loop->tile : 1;
    Affine counted = loop ? loop->rows.at(s) : time.rows[t];
    // Clay knows a tile loop only by its bounds on another dimension.
    for (size_t d = 0; d < loops.size() && tile > 1; ++d)
      if (loops[d]->tile == 1 && loops[d]->rows.at(s) == counted)
        counted = Affine::of(outputs[2 * d + 1]);
    const Affine offset = counted - Affine::of(outputs[t]) * tile;
    constraints.push_back(offset);
    // As Clay has it, a loop of one iteration is two inequalities, and not an equation.
    (loop && time.rows[t].isConstant() ? embeddings : constraints).push_back(tile - 1 - offset);
  }
  constraints = join(join(constraints, boundsOf(piece, program.members[program.memberOf(piece)])),
                     embeddings);
  return partOf(withDefinitions(constraints, quotients), outputs, piece.iterators,
                program.parameters);
}

/// As in Pluto's output, a loop's counter is called after its depth.
std::string counterAt(size_t depth, const std::string& stem) {
  return stem + std::to_string(depth + 1);
}

/// A name for each of `width` dimensions, which nothing in the scop has already.
Names dimensionNames(const ScopProgram& program, size_t width) {
  std::string words = fmt::to_string(fmt::join(program.parameters, " "));
  for (const ScopMember& member : program.members)
    words += member.body ? " " + member.body->text : "";
  Names names;
  for (std::string stem = "t"; names.size() < width;) {
    const size_t depth = names.size() / 2;
    if (words.find(counterAt(depth, stem)) == std::string::npos) {
      names.push_back(counterAt(depth, names.size() % 2 == 0 ? "lw_b" : stem));
    } else {
      names.clear();
      stem += "_";
    }
  }
  return names;
}

size_t widthOf(const std::vector<Time>& times) {
  size_t width = 1;
  for (const Time& time : times) width = std::max(width, time.rows.size());
  return width;
}

/// The text of `<loop>`, or nothing.
std::string directivesOf(const ScopProgram& program, const Schedule& schedule,
                         const Names& dimensions) {
  constexpr int kParallel = 1, kVector = 4;
  std::vector<std::string> entries;
  forEachLoop(schedule, [&](const Path& path) {
    const Node& loop = *path.back();
    if (loop.mapping != Mapping::Parallel && loop.mapping != Mapping::Vector) return;
    std::set<size_t> members;
    for (const auto& entry : loop.rows)
      members.insert(program.memberOf(schedule.model->statements[entry.first]) + 1);
    Names inner;
    for (size_t t = 2 * path.size() + 1; t < dimensions.size(); t += 2)
      inner.push_back(dimensions[t]);
    entries.push_back(
        fmt::format("# Counter, statements, private variables, directive\n{}\n{}\n{}\n{}\n{}",
                    dimensions[2 * path.size() - 1], members.size(), fmt::join(members, "\n"),
                    inner.empty() ? "(null)" : fmt::to_string(fmt::join(inner, ",")),
                    loop.mapping == Mapping::Parallel ? kParallel : kVector));
  });
  return entries.empty() ? "" : fmt::format("{}\n{}", entries.size(), fmt::join(entries, "\n"));
}

void requireOwnIterators(const ScopProgram& program, const Schedule& schedule) {
  const bool isChanged =
      std::ranges::any_of(schedule.model->statements, [&](const Statement& piece) {
        return piece.iterators != program.members[program.memberOf(piece)].iterators;
      });
  if (isChanged || schedule.original)
    throw InputError("the script changes the statements' own iterators, which OpenScop keeps");
}

/// The body, with each iterator replaced by its value. Members of structures and literals stay.
std::string instanceOf(const ScopMember& member, const Names& values) {
  if (!member.body) return fmt::format("{}({});", member.name, fmt::join(values, ", "));
  const std::string& text = member.body->text;
  const Names& names = member.body->iterators;
  std::string result;
  for (size_t start = 0, end = 1; start < text.size(); start = end++) {
    if (text[start] == '"' || text[start] == '\'') {
      while (end < text.size() && text[end] != text[start]) end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    while (isWordCharacter(text[start]) && end < text.size() && isWordCharacter(text[end])) ++end;
    const std::string token = text.substr(start, end - start);
    const size_t iterator = std::ranges::find(names, token) - names.begin();
    const std::string_view before =
        std::string_view(result).substr(0, result.find_last_not_of(' ') + 1);
    if (iterator >= std::min(names.size(), values.size()) || before.ends_with('.') ||
        before.ends_with("->")) {
      result += token;
      continue;
    }
    const bool isAlone = before.ends_with('[') && text.substr(end).starts_with(']');
    result += isAlone || std::ranges::all_of(values[iterator], isWordCharacter)
                  ? values[iterator]
                  : "(" + values[iterator] + ")";
  }
  return result;
}

}  // namespace

Scop rescheduled(const ScopProgram& program, const Schedule& schedule) {
  requireOwnIterators(program, schedule);
  Quotients quotients;
  const std::vector<Time> times = timesOf(schedule, quotients);
  std::vector<ScopRelation> scatterings(program.members.size(), {"SCATTERING"});
  for (size_t s = 0; s < times.size(); ++s)
    scatterings[program.memberOf(schedule.model->statements[s])].parts.push_back(
        scatteringOf(program, schedule, s, times[s], quotients));

  Scop scop = program.scop;
  for (size_t m = 0; m < scatterings.size(); ++m) {
    std::vector<ScopRelation>& relations = scop.statements[m].relations;
    std::erase_if(relations, [](const ScopRelation& old) { return old.kind == "SCATTERING"; });
    relations.insert(
        relations.begin() + (!relations.empty() && relations[0].kind == "DOMAIN" ? 1 : 0),
        scatterings[m]);
  }
  const Names outdated = {"scatnames", "loop", "pluto_unroll", "clay", "dependence"};
  std::erase_if(scop.extensions, [&](const ScopExtension& old) {
    return std::ranges::count(outdated, old.name) > 0;
  });
  const Names dimensions = dimensionNames(program, widthOf(times));
  scop.extensions.push_back({"scatnames", fmt::to_string(fmt::join(dimensions, " "))});
  if (const std::string text = directivesOf(program, schedule, dimensions); !text.empty())
    scop.extensions.push_back({"loop", text});
  return scop;
}

std::string loopsInC(const ScopProgram& program, const Schedule& schedule) {
  requireOwnIterators(program, schedule);
  Quotients quotients;
  const std::vector<Time> times = timesOf(schedule, quotients);
  std::vector<TimedInstances> statements;
  for (size_t s = 0; s < times.size(); ++s) {
    const Statement& piece = schedule.model->statements[s];
    const ScopMember& member = program.members[program.memberOf(piece)];
    TimedInstances timed{{}, member.iterators, times[s].rows, [&](const Names& values) {
                           return instanceOf(member, values);
                         }};
    for (const Constraints& part : member.domain)
      timed.points.push_back(withDefinitions(join(part, piece.domain), quotients, timed.time));
    const Path loops = loopsAround(schedule, s);
    for (size_t d = 0; d < loops.size(); ++d)
      if (loops[d]->mapping == Mapping::Parallel) timed.parallel.push_back(2 * d + 1);
    statements.push_back(std::move(timed));
  }
  try {
    return scanningLoops(statements, program.parameters, dimensionNames(program, widthOf(times)));
  } catch (const Refusal& refusal) {
    throw InputError(
        fmt::format("{}: it cannot be written as C: {}", program.scop.file, refusal.what()));
  }
}

}  // namespace lw

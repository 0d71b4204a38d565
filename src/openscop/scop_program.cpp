#include "openscop/scop_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "openscop/relations.h"
#include "schedule/cut.h"
#include "schedule/times.h"

namespace lw {
namespace {

bool isLetter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool isDigit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

bool isIdentifier(std::string_view word) {
  return !word.empty() && isLetter(word[0]) &&
         std::ranges::all_of(word, [](char c) { return isLetter(c) || isDigit(c); });
}

/// The file's own names where a script can spell them, and none twice.
Names usableNames(const Names& given, Names fallbacks, const Names& taken) {
  for (size_t i = 0; i < fallbacks.size(); ++i) {
    std::string& name = fallbacks[i];
    if (given.size() == fallbacks.size() && isIdentifier(given[i])) name = given[i];
    while (std::count(fallbacks.begin(), fallbacks.begin() + i, name) +
               std::ranges::count(taken, name) >
           0)
      name += '_';
  }
  return fallbacks;
}

Names usualIterators(size_t count) {
  Names names = numbered("i", count);
  for (size_t d = 0; d < std::min<size_t>(count, 4); ++d) names[d] = std::string(1, "ijkl"[d]);
  return names;
}

/// Such as S1 in `S1(i, j);`, or nothing.
std::string calledBy(const std::optional<ScopBody>& body) {
  if (!body || !body->text.ends_with(");") || std::ranges::count(body->text, ';') > 1) return "";
  const std::string name = body->text.substr(0, body->text.find('('));
  return isIdentifier(name) && isDigit(name.back()) ? name : "";
}

void nameMembers(std::vector<ScopMember>& members) {
  std::set<std::string> called;
  for (const ScopMember& member : members) called.insert(calledBy(member.body));
  const bool usesCalls = called.size() == members.size() && !called.contains("");
  for (size_t m = 0; m < members.size(); ++m)
    members[m].name = usesCalls ? calledBy(members[m].body) : fmt::format("S{}", m);
}

ScopMember memberFor(const ScopStatement& statement, const Names& parameters) {
  ScopMember member{.body = bodyOf(statement)};
  const ScopRelation* domain = statement.relation("DOMAIN");
  size_t depth = statement.relations.empty() ? 0 : statement.relations[0].parts[0].inputs;
  if (domain) depth = domain->parts[0].outputs;
  member.iterators = usableNames(member.body ? member.body->iterators : Names(),
                                 usualIterators(depth), parameters);
  if (!domain) member.domain.emplace_back();
  for (size_t p = 0; domain && p < domain->parts.size(); ++p)
    member.domain.push_back(
        constraintsOf(domain->parts[p], member.iterators, {}, parameters, "%d"));
  return member;
}

class ScatteringReader {
 public:
  explicit ScatteringReader(const ScopProgram& program) : program_(program) {
    model_.parameters.insert(program.parameters.begin(), program.parameters.end());
  }

  Schedule run() && {
    for (size_t m = 0; m < program_.members.size(); ++m)
      addPieces(program_.members[m], program_.scop.statements[m].relation("SCATTERING"));
    markEmbeddedLoops();
    return scheduleFromTimes(std::make_shared<const Model>(std::move(model_)), std::move(times_),
                             std::move(quotients_));
  }

 private:
  [[noreturn]] void fail(const ScopRelation& scattering, const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", program_.scop.file, scattering.line, cause));
  }

  void addPiece(const ScopMember& member, size_t first, Constraints where, Time time) {
    const std::string name =
        times_.size() == first ? member.name : nameForPiece(model_, member.name);
    model_.statements.push_back(
        {.name = name, .iterators = member.iterators, .domain = std::move(where)});
    times_.push_back(std::move(time));
  }

  void addPieces(const ScopMember& member, const ScopRelation* scattering) {
    const size_t first = times_.size();
    if (!scattering) return addPiece(member, first, {}, {});
    for (size_t p = 0; p < scattering->parts.size(); ++p) {
      PartFunction function =
          functionOf(scattering->parts[p], member.iterators, program_.parameters,
                     p == 0 ? "%" : fmt::format("%{}.", p), quotients_);
      if (function.open)
        fail(*scattering,
             fmt::format(
                 "the scattering of {} does not give dimension {} one value for each instance",
                 member.name, *function.open + 1));
      Time time{std::move(function.outputs)};
      // Clay writes a loop of one iteration as two inequalities, and a place as an equation.
      for (size_t t = 0; t < time.rows.size(); ++t)
        if (!function.isPlain[t]) time.loops.insert(t);
      SetUnion fresh = {std::move(function.where)};
      for (size_t earlier = first; earlier < times_.size(); ++earlier)
        fresh = withoutPiece(fresh, time, earlier, member, *scattering);
      for (Constraints& where : fresh) addPiece(member, first, std::move(where), time);
    }
  }

  bool hasInstance(const ScopMember& member, const Constraints& where) const {
    return std::ranges::any_of(member.domain, [&](const Constraints& part) {
      return !isEmpty(withDefinitions(join(part, where), quotients_));
    });
  }

  /// Parts may overlap where they agree. An instance then belongs to the first.
  SetUnion withoutPiece(const SetUnion& parts, const Time& time, size_t piece,
                        const ScopMember& member, const ScopRelation& scattering) const {
    const Constraints& taken = model_.statements[piece].domain;
    const auto rowOf = [](const Time& t, size_t d) { return d < t.rows.size() ? t.rows[d] : 0; };
    SetUnion left;
    for (Constraints where : parts) {
      const Constraints both = join(where, taken);
      if (!hasInstance(member, both)) {
        left.push_back(std::move(where));
        continue;
      }
      for (size_t d = 0; d < std::max(time.rows.size(), times_[piece].rows.size()); ++d)
        if (const Affine gap = rowOf(time, d) - rowOf(times_[piece], d);
            hasInstance(member, join(both, {gap - 1})) ||
            hasInstance(member, join(both, {-gap - 1})))
          fail(scattering,
               fmt::format("the scattering of {} gives some instances two times", member.name));
      for (const Affine& bound : taken) {
        if (std::ranges::any_of(
                bound.terms, [](auto& term) { return term.first.find('%') != std::string::npos; }))
          fail(scattering, fmt::format("parts of the scattering of {} overlap, and have locals "
                                       "that no quotient explains",
                                       member.name));
        if (Constraints outside = join(where, {-bound - 1}); hasInstance(member, outside))
          left.push_back(std::move(outside));
        where.push_back(bound);
      }
    }
    return left;
  }

  /// In 2d+1 form every other dimension is a loop, even a constant one. Times of one length may
  /// only be padded, though.
  void markEmbeddedLoops() {
    std::set<size_t> lengths;
    for (const Time& time : times_) {
      lengths.insert(time.rows.size());
      if (time.rows.size() % 2 == 0) return;
      for (size_t t = 0; t < time.rows.size(); t += 2)
        if (!time.rows[t].isConstant()) return;
    }
    for (Time& time : times_)
      for (size_t t = 1; t < time.rows.size() && lengths.size() > 1; t += 2) time.loops.insert(t);
  }

  const ScopProgram& program_;
  Model model_;
  std::vector<Time> times_;
  Quotients quotients_;
};

void checkLimits(const Scop& scop) {
  constexpr size_t kMostStatements = 1000, kMostIterators = 32;
  if (scop.statements.size() > kMostStatements)
    throw InputError(
        fmt::format("{}: the scop has more than {} statements", scop.file, kMostStatements));
  for (const ScopStatement& statement : scop.statements)
    for (const ScopRelation& relation : statement.relations)
      if (const ScopPart& part = relation.parts[0];
          (relation.kind == "DOMAIN" ? part.outputs : part.inputs) > kMostIterators)
        throw InputError(fmt::format("{}:{}: the statement has more than {} iterators", scop.file,
                                     relation.line, kMostIterators));
}

}  // namespace

size_t ScopProgram::memberOf(const Statement& piece) const {
  return std::ranges::find(members, uncutName(piece.name), &ScopMember::name) - members.begin();
}

ScopProgram programOf(Scop scop) {
  checkLimits(scop);
  ScopProgram program{std::move(scop)};
  const ScopRelation& context = program.scop.context;
  program.parameters =
      usableNames(program.scop.parameters, numbered("p", context.parts[0].parameters), {});
  for (const ScopPart& part : context.parts)
    program.context.push_back(constraintsOf(part, {}, {}, program.parameters, "%x"));
  for (const ScopStatement& statement : program.scop.statements)
    program.members.push_back(memberFor(statement, program.parameters));
  nameMembers(program.members);
  try {
    program.schedule = ScatteringReader(program).run();
  } catch (const Refusal& refusal) {
    throw InputError(fmt::format("{}: {}", program.scop.file, refusal.what()));
  }
  return program;
}

}  // namespace lw

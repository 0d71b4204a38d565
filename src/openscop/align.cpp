#include <fmt/core.h>

#include <algorithm>

#include "openscop/matching.h"
#include "openscop/relations.h"
#include "schedule/primitives.h"
#include "schedule/quotients.h"
#include "schedule/sum_text.h"
#include "schedule/times.h"

namespace lw {
namespace {

/// One of the target's statements, over the source's names.
struct TargetPiece {
  Constraints where;
  Time time;
};

class Aligner {
 public:
  Aligner(const ScopProgram& source, const ScopProgram& target)
      : source_(source),
        target_(target),
        result_{.source = source.schedule},
        quotients_(source.schedule.quotients) {}

  AlignedTarget run(bool byPosition) && {
    std::vector<Time> times = timesOf(target_.schedule, theirs_);
    std::vector<std::vector<size_t>> piecesOf(target_.members.size());
    const std::vector<Statement>& statements = target_.schedule.model->statements;
    for (size_t s = 0; s < statements.size(); ++s)
      piecesOf[target_.memberOf(statements[s])].push_back(s);
    std::vector<std::vector<TargetPiece>> pieces;
    for (const MemberMatch& match : matchMembers(source_, target_, byPosition, quotients_)) {
      pieces.emplace_back();
      for (const size_t s : piecesOf[match.member]) {
        TargetPiece& piece =
            pieces.back().emplace_back(TargetPiece{statements[s].domain, std::move(times[s])});
        for (Affine& sum : piece.where) sum = translated(sum, match.values);
        for (Affine& sum : piece.time.rows) sum = translated(sum, match.values);
      }
    }
    times.clear();
    for (size_t s = 0; s < model().statements.size(); ++s)
      times.push_back(timeFor(s, pieces[source_.memberOf(model().statements[s])]));
    result_.target =
        scheduleFromTimes(result_.source.model, std::move(times), std::move(quotients_));
    return std::move(result_);
  }

 private:
  const Model& model() const { return *result_.source.model; }

  Affine translated(const Affine& sum, const Substitution& values) {
    if (sum.isConstant() || theirs_.empty()) return sum.substitute(values);
    Substitution all = values;
    for (const std::string& name : quotientsIn(sum, theirs_))
      all[name] =
          floorOf(theirs_.at(name).dividend.substitute(all), theirs_.at(name).divisor, quotients_);
    return sum.substitute(all);
  }

  bool hasInstance(size_t s, const Constraints& where) const {
    const Statement& piece = model().statements[s];
    return std::ranges::any_of(
        source_.members[source_.memberOf(piece)].domain, [&](const Constraints& part) {
          return !isEmpty(withDefinitions(join(join(part, piece.domain), where), quotients_));
        });
  }

  bool isOverOwnNames(size_t s, const Affine& sum, bool orQuotients) const {
    return std::ranges::all_of(sum.terms, [&](const auto& term) {
      return std::ranges::count(model().statements[s].iterators, term.first) > 0 ||
             std::ranges::count(source_.parameters, term.first) > 0 ||
             model().parameters.contains(term.first) ||
             (orQuotients && quotients_.contains(term.first));
    });
  }

  /// First cuts off what lies outside the first piece that the statement meets.
  Time timeFor(size_t s, const std::vector<TargetPiece>& pieces) {
    const auto meets = [&](const TargetPiece& piece) { return hasInstance(s, piece.where); };
    const auto met = pieces.size() == 1 ? pieces.end() : std::ranges::find_if(pieces, meets);
    const std::string name = model().statements[s].name;
    for (size_t b = 0; met != pieces.end() && b < met->where.size(); ++b) {
      const Affine outside = -met->where[b] - 1;
      if (!hasInstance(s, {outside})) continue;
      if (!isOverOwnNames(s, outside, false))
        throw InputError(
            fmt::format("{} divides {} by a remainder or a local dimension, which no step can",
                        target_.scop.file, name));
      result_.cuts.push_back({"cut", {name, wordForCondition(outside)}});
      applyStep(result_.source, result_.cuts.back());
    }
    const Time& time = (met == pieces.end() ? pieces[0] : *met).time;
    for (const Affine& row : time.rows)
      if (!isOverOwnNames(s, row, true))
        throw InputError(fmt::format("{} runs {} at {}, with a parameter that {} lacks",
                                     target_.scop.file, name, toString(row), source_.scop.file));
    return time;
  }

  const ScopProgram &source_, &target_;
  AlignedTarget result_;
  Quotients quotients_, theirs_;
};

}  // namespace

AlignedTarget align(const ScopProgram& source, const ScopProgram& target, bool byPosition) {
  try {
    return Aligner(source, target).run(byPosition);
  } catch (const Refusal& refusal) {
    throw InputError(fmt::format("{}: {}", target.scop.file, refusal.what()));
  }
}

}  // namespace lw

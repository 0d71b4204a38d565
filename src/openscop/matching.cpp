#include "openscop/matching.h"

#include <fmt/format.h>

#include <algorithm>

#include "openscop/accesses.h"

namespace lw {
namespace {

bool includesAll(const Names& names, const Names& others) {
  return std::ranges::all_of(
      others, [&](const std::string& n) { return std::ranges::count(names, n) > 0; });
}

/// Tools add and drop bounds such as `n >= 3` beside `1 <= i <= n - 2`. This finds, without isl,
/// that `bound` is at least a sum of that many of `set`.
bool followsBySums(const Constraints& set, const Affine& bound, int summands) {
  if (bound.isConstant()) return bound.constant >= 0;
  const auto& [name, factor] = *bound.terms.begin();
  return summands > 0 && std::ranges::any_of(set, [&](const Affine& other) {
           return other.coefficient(name) == factor &&
                  followsBySums(set, bound - other, summands - 1);
         });
}

using Subscripts = std::map<std::pair<bool, std::string>, std::vector<std::vector<Affine>>>;

class Matcher {
 public:
  Matcher(const ScopProgram& source, const ScopProgram& target, Quotients& quotients)
      : source_(source), target_(target), quotients_(quotients) {}

  std::vector<MemberMatch> run(bool byPosition) && {
    if (source_.members.size() != target_.members.size())
      throw InputError(fmt::format("{} has {} statements, and {} has {}", source_.scop.file,
                                   source_.members.size(), target_.scop.file,
                                   target_.members.size()));
    matchParameters();
    std::vector<MemberMatch> matches;
    matches.reserve(source_.members.size());
    for (size_t m = 0; m < source_.members.size(); ++m)
      matches.push_back(byPosition ? matchByPosition(m) : matchByElements(m, matches));
    return matches;
  }

 private:
  void matchParameters() {
    const Names &ours = source_.parameters, &theirs = target_.parameters;
    visible_ = ours;
    if (includesAll(ours, theirs)) return;
    if (includesAll(theirs, ours)) {
      visible_ = theirs;
      return;
    }
    if (ours.size() != theirs.size())
      throw InputError(fmt::format("{} has the parameters ({}), and {} has ({})", source_.scop.file,
                                   fmt::join(ours, ", "), target_.scop.file,
                                   fmt::join(theirs, ", ")));
    for (size_t p = 0; p < ours.size(); ++p) parameters_[theirs[p]] = Affine::of(ours[p]);
  }

  /// Says how one holds instances that the other does not, if it does.
  std::optional<std::string> excessOf(const SetUnion& one, const SetUnion& other,
                                      const Names& iterators) const {
    Names visible = visible_;
    visible.insert(visible.end(), iterators.begin(), iterators.end());
    const auto isVisible = [&](const Affine& bound) {
      return std::ranges::all_of(
          bound.terms, [&](auto& term) { return std::ranges::count(visible, term.first) > 0; });
    };
    const auto isWithin = [&](const SetUnion& outer) {
      SetUnion inner;
      for (const Constraints& context : source_.context)
        for (const Constraints& part : one) inner.push_back(join(part, context));
      return isSubset(inner, outer, visible);
    };
    if (one == other) return std::nullopt;
    if (other.size() > 1 || !std::ranges::all_of(other[0], isVisible))
      return isWithin(other) ? std::nullopt : std::optional<std::string>("more instances");
    for (const Affine& bound : other[0]) {
      const auto isBounded = [&](const Constraints& part) {
        return std::ranges::count(part, bound) > 0 || followsBySums(part, bound, 4);
      };
      if (!std::ranges::all_of(one, isBounded) && !isWithin({{bound}}))
        return fmt::format("instances with {}", conditionText({-bound - 1}));
    }
    return std::nullopt;
  }

  /// A member's instances that its scattering gives a time.
  static SetUnion instancesOf(const ScopProgram& program, const ScopMember& member) {
    SetUnion instances;
    for (const Statement& piece : program.schedule.model->statements)
      if (piece.name.starts_with(member.name) &&
          &program.members[program.memberOf(piece)] == &member)
        for (const Constraints& part : member.domain)
          instances.push_back(
              withDefinitions(join(part, piece.domain), program.schedule.quotients));
    return instances;
  }

  /// `renamed` gives the target's iterators the source's names or hidden ones, which `links` and
  /// the target's domain must determine. Sets `difference` if there is no match.
  std::optional<MemberMatch> match(size_t ours, size_t theirs, Substitution renamed,
                                   const Names& hidden, const Constraints& links,
                                   std::string& difference) const {
    const ScopMember& member = source_.members[ours];
    renamed.insert(parameters_.begin(), parameters_.end());
    SetUnion instances = instancesOf(target_, target_.members[theirs]);
    for (Constraints& part : instances) part = join(links, substitute(std::move(part), renamed));
    Names iterators = member.iterators;
    if (links.empty() && iterators.size() > target_.members[theirs].iterators.size())
      iterators.erase(iterators.begin(),
                      iterators.end() - target_.members[theirs].iterators.size());
    const SetUnion own = instancesOf(source_, member);
    const auto differs = [&](const SetUnion& one, const SetUnion& other, const Scop& with,
                             const Scop& without) {
      const std::optional<std::string> excess = excessOf(one, other, iterators);
      if (excess)
        difference = fmt::format("the domains of {} differ: {} has {}, and {} does not",
                                 member.name, with.file, *excess, without.file);
      return excess.has_value();
    };
    if (!hidden.empty()) {
      const Determined solved = determine(instances[0], hidden, quotients_);
      for (auto& [name, value] : renamed) {
        value = value.substitute(solved.values);
        if (!solved.isOpen(value)) continue;
        difference = fmt::format(
            "{} has a loop {} in {} that is none of its loops in {}, and counts no tiles",
            member.name, name, target_.scop.file, source_.scop.file);
        return std::nullopt;
      }
      for (Constraints& part : instances)
        part = withDefinitions(
            instances.size() == 1 ? solved.rest : substitute(std::move(part), solved.values),
            quotients_);
    }
    if (differs(own, instances, source_.scop, target_.scop) ||
        differs(instances, own, target_.scop, source_.scop))
      return std::nullopt;
    return MemberMatch{theirs, std::move(renamed)};
  }

  /// The leading iterators that only one side has are taken to count tiles, as Pluto's do.
  MemberMatch matchByPosition(size_t m) const {
    const Names &ours = source_.members[m].iterators, &theirs = target_.members[m].iterators;
    Substitution renamed;
    Names hidden;
    for (size_t back = 1; back <= theirs.size(); ++back) {
      const std::string& name = theirs.end()[-back];
      renamed[name] =
          Affine::of(back <= ours.size() ? ours.end()[-back] : hidden.emplace_back("%t" + name));
    }
    requireTileCounters(m, ours.size() - std::min(ours.size(), theirs.size()));
    std::string difference;
    if (std::optional<MemberMatch> found = match(m, m, std::move(renamed), hidden, {}, difference))
      return *found;
    throw InputError(difference);
  }

  void requireTileCounters(size_t m, size_t count) const {
    const ScopMember& member = source_.members[m];
    const Names leading(member.iterators.begin(), member.iterators.begin() + count);
    if (count > 0 && !determine(member.domain[0], leading, quotients_).open.empty())
      throw InputError(fmt::format("{} has {} iterators in {}, and {} in {}", member.name,
                                   member.iterators.size(), source_.scop.file,
                                   member.iterators.size() - count, target_.scop.file));
  }

  /// By whether it is a write and by array, the affine subscripts of each access to an array.
  Subscripts subscriptsOf(const ScopProgram& program, size_t m) const {
    Subscripts subscripts;
    const auto& buffers = program.schedule.model->buffers;
    for (ScopAccess& access : accessesOf(program, m, quotients_)) {
      auto& list = subscripts[{access.writes, access.array}];
      const auto buffer = buffers.find(access.array);
      const bool isTemporary =
          buffer != buffers.end() && buffer->second.kind == Buffer::Kind::Temporary;
      if (!access.element.open && !isTemporary && access.element.outputs.size() > 1)
        list.emplace_back(access.element.outputs.begin() + 1, access.element.outputs.end());
    }
    std::erase_if(subscripts,
                  [](const auto& entry) { return !entry.first.first && entry.second.empty(); });
    return subscripts;
  }

  /// Equal subscripts tie iterators. Those in no subscript go by name, or else by order.
  Constraints linksBetween(const Subscripts& ours, const Subscripts& theirs, Names own,
                           Names others, const Substitution& renamed) const {
    Constraints links;
    const Names all = others;
    for (const auto& [key, list] : ours) {
      const auto& counterparts = theirs.at(key);
      for (size_t a = 0; a < list.size() && list.size() == counterparts.size(); ++a) {
        for (size_t d = 0; d < list[a].size() && list[a].size() == counterparts[a].size(); ++d) {
          links = join(std::move(links), equal(list[a][d], counterparts[a][d].substitute(renamed)));
          std::erase_if(own, [&](const std::string& name) { return list[a][d].uses(name); });
          std::erase_if(others,
                        [&](const std::string& name) { return counterparts[a][d].uses(name); });
        }
      }
    }
    for (; !own.empty(); own.pop_back()) {
      const bool hasNamesake = std::ranges::count(all, own.back()) > 0;
      if (!hasNamesake && others.empty()) continue;
      const std::string other = hasNamesake ? own.back() : others.back();
      links = join(std::move(links), equal(Affine::of(own.back()), renamed.at(other)));
      std::erase(others, other);
    }
    return links;
  }

  MemberMatch matchByElements(size_t m, const std::vector<MemberMatch>& taken) const {
    const ScopMember& member = source_.members[m];
    const Subscripts ours = subscriptsOf(source_, m);
    std::string difference =
        fmt::format("no statement of {} touches the same arrays as {}{}", target_.scop.file,
                    member.name, member.body ? ": " + member.body->text : "");
    for (size_t other = 0; other < target_.members.size(); ++other) {
      if (std::ranges::count(taken, other, &MemberMatch::member) > 0) continue;
      const Subscripts theirs = subscriptsOf(target_, other);
      const auto key = &Subscripts::value_type::first;
      if (!std::ranges::equal(ours, theirs, {}, key, key)) continue;
      Substitution renamed = parameters_;
      Names hidden;
      for (const std::string& name : target_.members[other].iterators)
        renamed[name] = Affine::of(hidden.emplace_back("%t" + name));
      const Constraints links =
          linksBetween(ours, theirs, member.iterators, target_.members[other].iterators, renamed);
      if (std::optional<MemberMatch> found = match(m, other, renamed, hidden, links, difference))
        return *found;
    }
    throw InputError(difference);
  }

  const ScopProgram &source_, &target_;
  Quotients& quotients_;
  Substitution parameters_;  ///< Of the target, where they have other names.
  Names visible_;            ///< The parameters of either.
};

}  // namespace

std::vector<MemberMatch> matchMembers(const ScopProgram& source, const ScopProgram& target,
                                      bool byPosition, Quotients& quotients) {
  return Matcher(source, target, quotients).run(byPosition);
}

}  // namespace lw

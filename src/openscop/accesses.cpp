#include "openscop/accesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "schedule/quotients.h"

namespace lw {
namespace {

constexpr size_t kMostDependences = 20'000;

/// For a message, such as `A[i - 1][*]`.
Expr expressionOf(const ScopAccess& access) {
  std::vector<Expr> subscripts;
  for (const Affine& subscript : std::span(access.element.outputs).subspan(1)) {
    const bool isHidden = toString(subscript).find('%') != std::string::npos;
    subscripts.push_back(indexOf(isHidden ? Affine::of("*") : subscript));
  }
  return load(access.array, Type::F64, std::move(subscripts));
}

class DependenceFinder {
 public:
  explicit DependenceFinder(const ScopProgram& program)
      : program_(program),
        model_(*program.schedule.model),
        places_(model_.statements.size()),
        quotients_(program.schedule.quotients) {
    for (const Statement& piece : model_.statements)
      accesses_.push_back(accessesOf(program, program.memberOf(piece), quotients_));
    const std::vector<size_t> order = statementsIn(program.schedule);
    for (size_t p = 0; p < order.size(); ++p) places_[order[p]] = p;
  }

  std::vector<Dependence> run() && {
    for (size_t source = 0; source < accesses_.size(); ++source)
      for (size_t sink = 0; sink < accesses_.size(); ++sink)
        for (const ScopAccess& earlier : accesses_[source])
          for (const ScopAccess& later : accesses_[sink])
            addConflicts(source, sink, earlier, later);
    return std::move(dependences_);
  }

 private:
  /// All but the parameters get the prime that asSink() gives to iterators.
  Affine primed(const Affine& sum) const {
    Affine result = sum.constant;
    for (const auto& [name, factor] : sum.terms)
      result.terms[model_.parameters.contains(name) ? name : name + "'"] = factor;
    return result;
  }

  /// The instances that make the access, with the quotients that it and `counters` name.
  SetUnion instancesOf(size_t s, const ScopAccess& access,
                       const std::vector<Affine>& counters) const {
    const Statement& piece = model_.statements[s];
    SetUnion parts;
    for (const Constraints& context : program_.context)
      for (const Constraints& domain : program_.members[program_.memberOf(piece)].domain)
        parts.push_back(
            withDefinitions(join(join(context, domain), join(piece.domain, access.element.where)),
                            quotients_, join(counters, access.element.outputs)));
    return parts;
  }

  void addConflicts(size_t source, size_t sink, const ScopAccess& earlier,
                    const ScopAccess& later) {
    const std::vector<Affine>&from = earlier.element.outputs, &to = later.element.outputs;
    if (!earlier.writes && !later.writes) return;
    if (from[0].isConstant() && to[0].isConstant() && from[0] != to[0]) return;
    // A structure overlaps each of its fields, which are further dimensions.
    Constraints same;
    for (size_t d = 0; d < std::min(from.size(), to.size()); ++d)
      same = join(std::move(same), equal(from[d], primed(to[d])));
    std::vector<Affine> first, second;
    for (const Node* loop : loopsAround(program_.schedule, source)) {
      if (!loop->rows.contains(sink)) break;
      first.push_back(counterOf(*loop, source, quotients_));
      second.push_back(counterOf(*loop, sink, quotients_));
    }
    using Kind = Dependence::Kind;
    const Kind kind = !earlier.writes ? Kind::Anti : later.writes ? Kind::Output : Kind::Flow;
    const Dependence dependence{kind, source, sink, expressionOf(earlier), expressionOf(later)};
    for (const Constraints& before : instancesOf(source, earlier, first)) {
      for (Constraints after : instancesOf(sink, later, second)) {
        for (Affine& constraint : after) constraint = primed(constraint);
        addOrdered(dependence, join(join(before, after), same), first, second);
      }
    }
  }

  /// One for each loop that can put the source first, and one if the text does.
  void addOrdered(const Dependence& dependence, Constraints tied, const std::vector<Affine>& first,
                  const std::vector<Affine>& second) {
    const auto add = [&](Constraints pairs) {
      if (!isEmpty(pairs)) dependences_.emplace_back(dependence).pairs = std::move(pairs);
      if (dependences_.size() > kMostDependences)
        throw Refusal(0, fmt::format("the scop has more than {} dependences", kMostDependences));
    };
    for (size_t d = 0; d < first.size(); ++d) {
      const Affine distance = primed(second[d]) - first[d];
      add(join(tied, {distance - 1}));
      tied = join(std::move(tied), equal(distance, 0));
    }
    if (places_[dependence.source] < places_[dependence.sink]) add(std::move(tied));
  }

  const ScopProgram& program_;
  const Model& model_;
  std::vector<size_t> places_;
  Quotients quotients_;
  std::vector<std::vector<ScopAccess>> accesses_;
  std::vector<Dependence> dependences_;
};

}  // namespace

std::vector<ScopAccess> accessesOf(const ScopProgram& program, size_t member,
                                   Quotients& quotients) {
  const Names arrays = wordsOf(program.scop.extensions, "arrays");  // A count, then pairs.
  std::vector<ScopAccess> accesses;
  for (const ScopRelation& relation : program.scop.statements[member].relations) {
    if (relation.kind == "DOMAIN" || relation.kind == "SCATTERING") continue;
    for (const ScopPart& part : relation.parts) {
      ScopAccess& access = accesses.emplace_back(relation.kind != "READ");
      access.element =
          functionOf(part, program.members[member].iterators, program.parameters, "%a", quotients);
      const std::string number = toString(access.element.outputs[0]);
      access.array = "array" + number;
      for (size_t i = 1; i + 1 < arrays.size(); i += 2)
        if (arrays[i] == number) access.array = arrays[i + 1];
    }
  }
  return accesses;
}

void addDependences(ScopProgram& program) {
  Model model = *program.schedule.model;
  model.dependences = DependenceFinder(program).run();
  program.schedule.model = std::make_shared<const Model>(std::move(model));
}

}  // namespace lw

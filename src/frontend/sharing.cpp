#include "frontend/sharing.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "ir/uses.h"
#include "ir/walk.h"

namespace lw {
namespace {

using Names = std::vector<std::string>;
using Kind = OpenMpLoop::Kind;

void replaceIn(Block& block, const Expr& part, const Expr& replacement) {
  const auto replace = [&](std::initializer_list<Expr*> exprs) {
    for (Expr* expr : exprs) *expr = replaced(*expr, part, replacement);
  };
  forEachStmt(block, [&](Stmt& stmt) {
    if (auto* assign = std::get_if<Assign>(&stmt.node)) replace({&assign->target, &assign->value});
    if (auto* loop = std::get_if<For>(&stmt.node))
      replace({&loop->counter, &loop->first, &loop->condition});
    if (auto* branch = std::get_if<If>(&stmt.node)) replace({&branch->condition});
  });
}

std::set<std::string> localsOf(const Block& block) {
  std::set<std::string> names;
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* local = std::get_if<Declare>(&stmt.node)) names.insert(local->name);
    if (const auto* loop = std::get_if<For>(&stmt.node); loop && loop->declares)
      names.insert(loop->counter.name);
  });
  return names;
}

std::string freshName(const Region& region, const std::string& wanted) {
  std::set<std::string> taken = localsOf(region.body);
  for (const Scalar& scalar : region.scalars) taken.insert(scalar.name);
  for (const Array& array : region.arrays) taken.insert(array.name);
  std::string name = wanted;
  for (int copy = 2; taken.contains(name); ++copy) name = fmt::format("{}_{}", wanted, copy);
  return name;
}

/// Whether the data decides how long a loop in the block runs.
bool isIrregular(const Block& block) {
  bool found = false;
  std::set<std::string> loaded;
  const auto varies = [&](const Expr& expr) {
    return anyOf(expr, [&](const Expr& e) {
      return e.op == Op::Load ? !e.operands.empty() : loaded.contains(e.name);
    });
  };
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node); assign && varies(assign->value))
      loaded.insert(assign->target.name);
    if (const auto* loop = std::get_if<For>(&stmt.node))
      found |= varies(loop->first) || varies(loop->condition);
  });
  return found;
}

/// One directive, and the loops that it covers.
class Construct {
 public:
  Construct(const OpenMpLoop& directive, std::vector<For*> loops, BoundRegion& bound)
      : directive_(directive),
        loops_(std::move(loops)),
        body_(loops_.back()->body),
        bound_(bound) {}

  void apply() {
    const Block& all = bound_.region.body;
    const auto top = std::ranges::find(
        all, loops_[0], [](const Stmt& stmt) { return std::get_if<For>(&stmt.node); });
    std::optional<Sharing> sharing;
    // Under `omp for` the user's directive stays around the region and does its own work. It
    // asserts nothing of a thread's own variables, or of what they point to.
    if (directive_.kind != Kind::Team) sharing = applyClauses();
    if (directive_.kind != Kind::Parallel) sharing.reset();
    if (sharing && top != all.end()) localiseScratch({top + 1, all.end()});
    if (sharing && directive_.balances && isIrregular(body_))
      throw Refusal(directive_.line,
                    "OpenMP's 'schedule' clause balances iterations whose length the data decides",
                    "use schedule(static) if the iterations take about equally long");
    for (For* loop : loops_) loop->sharing = sharing;
    if (sharing) loops_[0]->sharing->forks = true;
  }

 private:
  Sharing applyClauses() {
    Sharing sharing;
    for (const auto& [variable, symbol] : directive_.reductions) {
      // A read alone would see the copy's first value, and not the original's.
      for (const std::string& name : namesUnder(variable)) {
        if (!isOnlyReduced(body_, name, symbol)) throw changesMeaning("reduction", variable);
        if (storesTo(body_, name)) sharing.reductions.push_back(name);
      }
    }
    for (const std::string& variable : directive_.lastprivates) {
      for (const std::string& name : writtenUnder(variable)) {
        if (isPartOf(variable, name) || firstUse(body_, name) != FirstUse::Set)
          throw changesMeaning("lastprivate", variable);
        keepLast(name);
      }
    }
    for (const std::string& variable : directive_.firstprivates) {
      if (std::ranges::count(directive_.lastprivates, variable) > 0) continue;
      for (const std::string& name : writtenUnder(variable)) {
        if (!bound_.paths.contains(name) || isPartOf(variable, name) ||
            !targetOf(name).operands.empty() || firstUse(body_, name) == FirstUse::Read)
          throw changesMeaning("firstprivate", variable);
        localise(name);
      }
    }
    return sharing;
  }

  /// If the region declares the variable, lowering may have added a number to its name.
  Names namesUnder(const std::string& variable) const {
    Names names = bound_.namesUnder(variable);
    const std::set<std::string> inside = localsOf(body_);
    for (const std::string& local : localsOf(bound_.region.body)) {
      const std::string stem = local.substr(0, local.find_last_not_of("0123456789") + 1);
      if (!inside.contains(local) && (local == variable || stem == variable + "_"))
        names.push_back(local);
    }
    return names;
  }

  Names writtenUnder(const std::string& variable) const {
    Names names = namesUnder(variable);
    std::erase_if(names, [&](const std::string& name) { return !storesTo(body_, name); });
    return names;
  }

  /// A member has the same path as what it points to, of which OpenMP makes no copy.
  bool isPartOf(const std::string& variable, const std::string& name) const {
    return bound_.paths.contains(name) && bound_.paths.at(name) != variable;
  }

  /// Whether the last iteration is the one in which each counter alone has reached its end.
  bool isRectangular() const {
    return std::ranges::all_of(loops_, [&](const For* loop) {
      const auto isBoundBy = [&](const For* other) {
        const std::string& name = other->counter.name;
        return other != loop && (refersTo(loop->first, name) || refersTo(loop->condition, name));
      };
      return std::ranges::none_of(loops_, isBoundBy);
    });
  }

  /// Of something that the body stores to.
  Expr targetOf(const std::string& name) const {
    Expr target;
    forEach(body_, [&](const Stmt& stmt) {
      const auto* assign = std::get_if<Assign>(&stmt.node);
      const auto* loop = std::get_if<For>(&stmt.node);
      if (assign && assign->target.name == name) target = assign->target;
      if (loop && loop->counter.name == name) target = loop->counter;
    });
    return target;
  }

  /// Gives each iteration a scalar of its own in place of that one, and returns it.
  Expr localise(const std::string& name) {
    const Expr original = targetOf(name);
    Expr own = variable(freshName(bound_.region, name), original.type);
    replaceIn(body_, original, own);
    body_.insert(body_.begin(), {Declare{own.name, own.type}, directive_.line});
    return own;
  }

  void keepLast(const std::string& name) {
    if (!isRectangular())
      throw Refusal(directive_.line,
                    "OpenMP's 'lastprivate' clause needs collapsed loops whose bounds do not "
                    "depend on each other",
                    "drop the clause, and compute the last value after the loop");
    const Expr original = targetOf(name);
    std::vector<Expr> ends;
    for (const For* loop : loops_) {
      const Expr& counter = loop->counter;
      const Type type = bytesOf(counter.type) < 4 ? Type::I32 : counter.type;
      const Expr next = make(loop->step > 0 ? Op::Add : Op::Subtract,
                             {cast(type, counter), integer(std::abs(loop->step), type)});
      ends.push_back(make(Op::Not, {replaced(loop->condition, counter, cast(counter.type, next))}));
    }
    const Stmt copy{Assign{original, localise(name)}, directive_.line};
    body_.push_back({If{chain(Op::And, ends), {copy}}, directive_.line});
  }

  /// Programs often leave an inner counter or a temporary shared, and work because their compiler
  /// keeps it in a register.
  void localiseScratch(std::span<const Stmt> later) {
    for (const Scalar& scalar : bound_.region.scalars)
      if (!scalar.liveOut && storesTo(body_, scalar.name) &&
          firstUse(body_, scalar.name) != FirstUse::Read &&
          firstUse(bound_.region.body, scalar.name) != FirstUse::Read &&
          firstUse(later, scalar.name) != FirstUse::Read)
        localise(scalar.name);
  }

  Refusal changesMeaning(std::string_view clause, const std::string& variable) const {
    return {
        directive_.line,
        fmt::format("OpenMP's '{}' clause changes what the loop does with '{}'", clause, variable)};
  }

  const OpenMpLoop& directive_;
  std::vector<For*> loops_;
  Block& body_;
  BoundRegion& bound_;
};

}  // namespace

void applyDirectives(const std::vector<OpenMpLoop>& directives, BoundRegion& bound) {
  Region& region = bound.region;
  std::vector<For*> loops;
  forEachStmt(region.body, [&](Stmt& stmt) {
    if (auto* loop = std::get_if<For>(&stmt.node); loop && loop->sharing) loops.push_back(loop);
  });
  size_t covered = 0;
  for (const OpenMpLoop& directive : directives) covered += directive.collapse;
  if (covered != loops.size())
    throw Refusal(0, "a loop under OpenMP is not a plain 'for' loop",
                  "write it as `for (int i = first; i < end; i++)`, with no break or return");

  // Last first, as a change to a body moves the loops in it.
  auto end = loops.end();
  for (const OpenMpLoop& directive : std::views::reverse(directives)) {
    const auto begin = end - static_cast<std::ptrdiff_t>(directive.collapse);
    Construct(directive, {begin, end}, bound).apply();
    end = begin;
  }
  for (Scalar& scalar : region.scalars)
    if (scalar.written && !storesTo(region.body, scalar.name))
      scalar.written = scalar.liveOut = false;
}

void restrictToShare(BoundRegion& bound) {
  Region& region = bound.region;
  auto* loop = std::get_if<For>(&region.body.back().node);
  if (!loop || !loop->declares)
    throw Refusal(0, "a loop under OpenMP is not a plain 'for' loop",
                  "write it as `for (int i = first; i < end; i++)`, with no break or return");
  const Type type = bytesOf(loop->counter.type) < 4 ? Type::I32 : loop->counter.type;
  const auto addEnd = [&](const std::string& wanted, const char* argument) {
    const std::string name = freshName(region, wanted);
    bound.arguments.emplace(bound.arguments.begin() + std::ssize(region.scalars), argument);
    region.scalars.push_back({name, loop->counter.type});
    return variable(name, loop->counter.type);
  };
  loop->first = addEnd("share_begin", kShareBegin);
  loop->condition = make(loop->step > 0 ? Op::Less : Op::Greater,
                         {cast(type, loop->counter), cast(type, addEnd("share_end", kShareEnd))});
}

}  // namespace lw

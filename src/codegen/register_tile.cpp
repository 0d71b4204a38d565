#include "codegen/register_tile.h"

#include <algorithm>
#include <span>

#include "analysis/reductions.h"
#include "analysis/sets.h"
#include "codegen/vector_text.h"

namespace lw {
namespace {

/// Where the results of a tile wait while those inside the domain are picked out.
const std::string kScratch = "lw_tile";
constexpr int kCacheLine = 64;
constexpr int kMostGatheredRows = 12;
constexpr int kShortLanes = 4;

int lanesOf(const TileBlock& block, const Target& target) {
  if (block.points.empty() || block.points.back()->mapping != Mapping::Vector) return 1;
  int widest = 1;
  for (const Action* action : block.actions) widest = std::max(widest, widestBytes(action->value));
  const int64_t length = block.points.back()->length;
  return std::min<int64_t>(length & -length, target.vectorBytes / widest);
}

/// Joins neighbours first, so that few operations wait for one another.
Expr pairwise(Op op, std::span<const Expr> terms) {
  if (terms.size() == 1) return terms[0];
  const size_t half = terms.size() / 2;
  return make(op, {pairwise(op, terms.first(half)), pairwise(op, terms.subspan(half))});
}

/// `s + (a * b + c * d)` makes two FMAs as `s + a * b + c * d`. Other terms, differences above all,
/// keep their parentheses.
Expr withProductsJoinedInTurn(const Expr& sum) {
  const std::vector<Expr> terms = operandsOfChain(sum, Op::Add);
  const auto isProduct = [](const Expr& term) { return term.op == Op::Multiply; };
  return std::all_of(terms.begin() + 1, terms.end(), isProduct) ? chain(Op::Add, terms) : sum;
}

class TileWriter {
 public:
  TileWriter(const TileBlock& block, const Program& program, const Target& target,
             const PlainLoops& plain)
      : block_(block),
        program_(program),
        target_(target),
        plain_(plain),
        code_(plain.code),
        text_(plain.text),
        vector_{text_, lanesOf(block, target)} {
    // The copies of a body then differ only by constants, which halves the time to compile them.
    text_.nameOffset = [this](const std::string& offset) { return code_.nameFor(offset); };
    for (const Item* point : block.points) addCopiesAlong(*point);
    for (const Action* action : block.actions)
      if (action->accumulatesFrom) addRegisters(*action);
  }

  void write(const Constraints& context) {
    if (block_.carriers.empty()) return writeOnce(context);
    const auto& [loop, range] = block_.carriers[0];
    const size_t braces = plain_.openGuard(range.guard);
    const std::string first = text_(range.first), last = text_(range.last);
    if (block_.whole.empty() && accumulators_.empty()) {
      writeWholeTiles(first, last, context);
      return code_.close(braces);
    }

    // The carrier's range splits into partial tiles, whole tiles and partial tiles.
    std::vector<Expr> from = lowerBounds(block_.whole, loop->variable);
    std::vector<Expr> to = upperBounds(block_.whole, loop->variable);
    const bool hasHead = !from.empty();
    from.push_back(indexOf(Affine::of("lw_first")));
    to.push_back(indexOf(Affine::of("lw_final")));
    code_.open("");
    code_.line("const long lw_first = {}, lw_final = {};", first, last);
    code_.line("long lw_from = {}, lw_to = {};", text_(chain(Op::Max, from)),
               text_(chain(Op::Min, to)));
    const Constraints fixed = notNaming(block_.whole, loop->variable);
    code_.open("if (lw_from <= lw_to{})", fixed.empty() ? "" : " && " + conditionText(fixed));
    if (hasHead) writePartialTiles("lw_first", "lw_from - 1");
    writeWholeTiles("lw_from", "lw_to", context);
    if (!block_.whole.empty()) {
      code_.otherwise();
      code_.line("lw_to = lw_first - 1;");
    }
    code_.close();
    if (!block_.whole.empty()) writePartialTiles("lw_to + 1", "lw_final");
    code_.close(braces + 1);
  }

 private:
  /// An element of a target, or a vector of them, and the registers that hold it: several where the
  /// lanes hold partial results.
  struct Accumulator {
    const Action* action;
    Substitution copy;
    Expr element;
    std::vector<Expr> registers;
  };

  void addCopiesAlong(const Item& point) {
    const bool isVector = point.mapping == Mapping::Vector && vector_.lanes > 1;
    std::vector<Substitution> copies;
    for (Substitution copy : copies_) {
      for (int64_t offset = 0; offset < point.length; offset += isVector ? vector_.lanes : 1) {
        copy[point.variable] = point.origin + offset + (isVector ? Affine::of(kLane) : 0);
        copies.push_back(copy);
      }
    }
    copies_ = std::move(copies);
  }

  void addRegisters(const Action& action) {
    std::map<std::pair<size_t, Affine>, Expr> byPlace;
    for (const Substitution& copy : copies_) {
      const Expr element = substitute(action.target, copy);
      const size_t number =
          std::ranges::find(accumulators_, element, &Accumulator::element) - accumulators_.begin();
      if (number == accumulators_.size()) accumulators_.push_back({&action, copy, element});
      const Affine chunk = vector_.lanes > 1 ? copy.at(block_.points.back()->variable) : 0;
      const std::string name = fmt::format("lw_acc{}", registerCount_);
      const auto [found, isNew] =
          byPlace.try_emplace({number, chunk}, variable(name, element.type));
      if (isNew) {
        ++registerCount_;
        accumulators_[number].registers.push_back(found->second);
        if (vector_.lanes > 1) vector_.registers.insert(name);
      }
      registers_[&action].push_back(found->second);
    }
  }

  void writeOnce(const Constraints& context) {
    const size_t braces = plain_.openGuard(block_.whole);
    writeTile();
    if (braces == 0) return;
    code_.otherwise();
    writePartialTile(*block_.points[0], context);
    code_.close();
  }

  void writePartialTiles(const std::string& first, const std::string& last) {
    const auto& [loop, range] = block_.carriers[0];
    plain_.openLoop(loop->variable, first, last);
    for (const Item& child : loop->children) writePartialTile(child, range.known);
    code_.close();
  }

  void writePartialTile(const Item& item, const Constraints& context) {
    const Action& action = *block_.actions[0];
    if (program_.storage.at(action.target.name).isPack) {
      const Expr zero = cast(action.target.type, integer(0, Type::I32));
      plain_.write(nestOver(block_.points, {.target = action.target, .value = zero}), context);
    } else if (vector_.lanes > 1 && block_.points.back()->length > kShortLanes) {
      return writeRemainder(item, context);
    }
    plain_.write(item, context);
  }

  /// A long vector loop leaves a long remainder, so short vectors take what they can of it.
  void writeRemainder(const Item& item, const Constraints& context) {
    if (item.mapping == Mapping::Vector) {
      const Item loop = inShorterVectors(item, std::min(vector_.lanes, kShortLanes));
      if (const std::optional<TileBlock> block = blockAt(loop, context, program_))
        TileWriter(*block, program_, target_, plain_).write(context);
    } else if (const std::optional<Range> range = rangeOf(item, context)) {
      const size_t braces = plain_.openLoop(item, *range);
      writeRemainder(item.children[0], range->known);
      code_.close(braces);
    }
  }

  void writeWholeTiles(const std::string& first, const std::string& last,
                       const Constraints& context) {
    loadAccumulators(context);
    const Item& outer = *block_.carriers[0].loop;
    size_t braces = plain_.openLoop(outer.variable, first, last, outer.unrollFactor);
    for (const auto& [loop, range] : std::span(block_.carriers).subspan(1))
      braces += plain_.openLoop(*loop, range);
    writeTile();
    code_.close(braces);
    storeAccumulators(context);
  }

  /// A pack whose source lies across the lanes is copied an element at a time in any case, and with
  /// a pointer for each lane there would be too few registers.
  bool isWideGather() const {
    const Action& action = *block_.actions[0];
    const auto isGathered = [&](const Expr& load) {
      const Expr lanes = substitute(load, copies_[0]);
      return vector_.varies(lanes) && !vector_.isContiguous(lanes);
    };
    return program_.storage.at(action.target.name).isPack &&
           std::ssize(copies_) * vector_.lanes > kMostGatheredRows &&
           std::ranges::any_of(loadsOf(action.value), isGathered);
  }

  void writeTile() {
    if (const Action& copy = *block_.actions[0]; isWideGather())
      return plain_.write(nestOver(block_.points, {.target = copy.target, .value = copy.value}),
                          {});
    for (size_t c = 0; c < copies_.size(); ++c) {
      for (const Action* action : block_.actions) {
        Action copy{.target = substitute(action->target, copies_[c]),
                    .value = substitute(action->value, copies_[c])};
        if (action->guard) copy.guard = substitute(*action->guard, copies_[c]);
        if (registers_.contains(action)) {
          const Expr& held = registers_.at(action)[c];
          copy.value = replaced(copy.value, copy.target, held);
          copy.target = held;
          if (action->reduction == Op::Add) copy.value = withProductsJoinedInTurn(copy.value);
        }
        writeLanes(copy);
      }
    }
  }

  void writeLanes(const Action& action) {
    const Expr& target = action.target;
    if (vector_.lanes > 1 && (action.guard || !vector_.varies(target))) {
      for (int lane = 0; lane < vector_.lanes; ++lane) {
        Action one{.target = vector_.lane(target, lane), .value = vector_.lane(action.value, lane)};
        if (action.guard) one.guard = vector_.lane(*action.guard, lane);
        PlainLoops{code_, text_}.writeAction(one);
      }
    } else if (action.guard) {
      PlainLoops{code_, text_}.writeAction(action);
    } else {
      assign(target, action.value);
    }
  }

  void assign(const Expr& target, const Expr& value) {
    if (!vector_.varies(target)) {
      code_.line("{} = {};", target.op == Op::Load ? text_(target) : target.name, text_(value));
    } else if (target.op == Op::Variable || vector_.isContiguous(target)) {
      code_.line("{} = {};", vector_(target), vector_(value));
    } else {
      code_.open("");
      code_.line("const {} lw_lanes = {};", vector_.typeName(target.type), vector_(value));
      for (int lane = 0; lane < vector_.lanes; ++lane)
        code_.line("{} = lw_lanes[{}];", text_(vector_.lane(target, lane)), lane);
      code_.close();
    }
  }

  /// A reduction starts from its identity, so its target is not needed until the end.
  void loadAccumulators(const Constraints& context) {
    for (const auto& [action, copy, element, registers] : accumulators_) {
      for (const Expr& held : registers) {
        std::string start;
        if (action->reduction) {
          const Expr identity = identityOf(*action->reduction, held.type);
          start = " = " + (vector_.lanes > 1 ? vector_(identity) : text_(identity));
        }
        code_.line("{} {}{};", vector_.lanes > 1 ? vector_.typeName(held.type) : cName(held.type),
                   held.name, start);
      }
      if (action->reduction && vector_.varies(element) && isWorthPrefetching(element))
        code_.line("__builtin_prefetch(&{}, 1);", text_(vector_.lane(element, 0)));
    }
    const auto loadFrom = [&](const auto& place) {
      for (const Accumulator& accumulator : accumulators_)
        if (!accumulator.action->reduction) assign(accumulator.registers[0], place(accumulator));
    };
    if (block_.edge.empty()) return loadFrom([](const Accumulator& a) { return a.element; });
    const Action& action = *block_.actions[0];
    if (action.reduction) return;
    plain_.openGuard(block_.atWorstPoint(block_.edge, context));
    loadFrom([](const Accumulator& a) { return a.element; });
    code_.otherwise();
    const Scratch scratch = declareScratch(" = {0}");
    plain_.write(nestOver(scratch.points, {{}, block_.edge, scratch.element, action.target}),
                 context);
    loadFrom([&](const Accumulator& a) { return substitute(scratch.element, a.copy); });
    code_.close();
  }

  /// The pointer to a row past the edge may not be read.
  bool isWorthPrefetching(const Expr& element) const {
    const int64_t bytes = bytesOf(element.type);
    const int64_t offset = element.operands.back().index.constant * bytes;
    return !program_.storage.at(element.name).layout.rowPointers && vector_.isContiguous(element) &&
           offset % kCacheLine < vector_.lanes * bytes;
  }

  void storeAccumulators(const Constraints& context) {
    const size_t braces = plain_.openGuard(block_.atWorstPoint(block_.edge, context));
    for (const Accumulator& accumulator : accumulators_)
      assign(accumulator.element,
             combined(*accumulator.action, accumulator.element, resultOf(accumulator)));
    if (braces == 0) return;
    code_.otherwise();
    const Action& action = *block_.actions[0];
    const Scratch scratch = declareScratch("");
    for (const Accumulator& accumulator : accumulators_)
      assign(substitute(scratch.element, accumulator.copy), resultOf(accumulator));
    const Expr value = combined(action, action.target, scratch.element);
    plain_.write(nestOver(scratch.points, {{}, block_.edge, action.target, value}), context);
    code_.close();
  }

  static Expr combined(const Action& action, const Expr& old, const Expr& result) {
    return action.reduction ? make(*action.reduction, {old, result}) : result;
  }

  Expr resultOf(const Accumulator& accumulator) {
    const Expr& held = accumulator.registers[0];
    if (vector_.lanes == 1 || vector_.varies(accumulator.element)) return held;
    const Op op = *accumulator.action->reduction;
    if (accumulator.registers.size() > 1) assign(held, pairwise(op, accumulator.registers));
    std::vector<Expr> lanes(vector_.lanes);
    for (int lane = 0; lane < vector_.lanes; ++lane) lanes[lane] = vector_.lane(held, lane);
    return pairwise(op, lanes);
  }

  struct Scratch {
    std::vector<const Item*> points;  ///< Those along which the target moves.
    Expr element;
  };

  Scratch declareScratch(std::string_view initialiser) {
    const Expr& target = block_.actions[0]->target;
    Scratch scratch;
    Affine offset;
    int64_t size = 1;
    for (const Item* point : block_.points) {
      if (!usesIndex(target, point->variable)) continue;
      scratch.points.push_back(point);
      offset = offset * point->length + Affine::of(point->variable) - point->origin;
      size *= point->length;
    }
    scratch.element = load(kScratch, target.type, {indexOf(offset)});
    code_.line("{} {}[{}]{};", cName(target.type), kScratch, size, initialiser);
    return scratch;
  }

  const TileBlock& block_;
  const Program& program_;
  const Target& target_;
  const PlainLoops& plain_;
  Code& code_;
  ScalarText text_;
  VectorText vector_;
  std::vector<Substitution> copies_ = {{}};  ///< The points' values in each copy of the body.
  std::vector<Accumulator> accumulators_;
  std::map<const Action*, std::vector<Expr>> registers_;  ///< By copy.
  size_t registerCount_ = 0;
};

}  // namespace

void writeBlock(const TileBlock& block, const Constraints& context, const Program& program,
                const Target& target, const PlainLoops& plain) {
  TileWriter(block, program, target, plain).write(context);
}

}  // namespace lw

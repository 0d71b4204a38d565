#include "triton/lower/nest_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "triton/instance.h"
#include "triton/lower/statements.h"

namespace lw::triton {
namespace {

std::string counterName(size_t depth) { return fmt::format("i{}", depth); }

/// A nest has no loop for an axis of one element.
std::pair<Extents, Substitution> loopsOver(const Extents& shape) {
  Extents extents;
  Substitution counters;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    counters[axisName(axis)] = Affine::of(counterName(extents.size()));
    extents.push_back(shape[axis]);
  }
  return {extents, counters};
}

For countingLoop(const std::string& name, int64_t first, int64_t end, Block body) {
  const Expr counter = variable(name, Type::I64);
  return {counter, true,           integer(first), make(Op::Less, {counter, integer(end)}),
          1,       std::move(body)};
}

}  // namespace

std::string NestBuilder::freshName(std::string_view hint) {
  std::string name;
  for (const unsigned char c : hint)
    if (std::isalpha(c) || (!name.empty() && (std::isdigit(c) || c == '_')))
      name += static_cast<char>(c);
  name.erase(name.find_last_not_of("0123456789_") + 1);
  return fmt::format("{}_{}", name.empty() || name.starts_with("lw") ? "t" : name, nameCount_++);
}

Expr NestBuilder::newVariable(std::string_view hint, Type type) {
  return newBlock(hint, {}, type).element;
}

Tensor NestBuilder::newBlock(std::string_view hint, const Extents& shape, Type type) {
  const std::string name = freshName(hint);
  const int64_t count = elementCount(shape);
  declarations_.push_back({Declare{name, type, count == 1 ? Extents() : Extents{count}}});
  return {shape, count == 1 ? variable(name, type) : load(name, type, {indexOf(flatPlace(shape))})};
}

void NestBuilder::assign(const Tensor& target, const Expr& value, const std::optional<Expr>& guard,
                         Fusion fusion) {
  const auto [extents, counters] = loopsOver(target.shape);
  Piece piece{.extents = extents, .isClosed = fusion == Fusion::Never};
  piece.body.push_back({Assign{substitute(target.element, counters), substitute(value, counters)}});
  if (guard) piece.body = {{If{substitute(*guard, counters), std::move(piece.body)}}};
  note(piece, piece.body);
  place(std::move(piece));
}

void NestBuilder::fillAhead(const Tensor& block, const Expr& constant) {
  std::vector<Piece> later = std::exchange(pieces_, {});
  assign(block, constant, std::nullopt, Fusion::Never);
  std::ranges::move(later, std::back_inserter(pieces_));
}

void NestBuilder::reduce(const Tensor& target, const Expr& update, Fusion fusion) {
  const auto [extents, counters] = loopsOver(target.shape);
  Piece piece{extents,
              {{Assign{substitute(target.element, counters), substitute(update, counters)}}},
              {target.element.name}};
  piece.isClosed = fusion == Fusion::Never;
  note(piece, piece.body);
  place(std::move(piece));
}

Tensor NestBuilder::hold(const Tensor& tensor, std::string_view hint) {
  const Expr& element = tensor.element;
  if (element.op == Op::Constant || element.op == Op::Variable ||
      (element.op == Op::Load && !isInArray(element) && !isUniform(element)))
    return tensor;
  Tensor used = tensor;
  for (size_t axis = 0; axis < used.shape.size(); ++axis)
    if (!usesIndex(element, axisName(axis))) used.shape[axis] = 1;
  return {tensor.shape, copy(used, hint).element, tensor.array};
}

Tensor NestBuilder::copy(const Tensor& tensor, std::string_view hint) {
  Tensor block = newBlock(hint, tensor.shape, tensor.element.type);
  assign(block, tensor.element);
  block.array = tensor.array;
  return block;
}

bool NestBuilder::reuse(const Tensor& old, const Tensor& block) {
  const std::string &from = block.element.name, &to = old.element.name;
  const auto touches = [](const std::string& name) {
    return [&](const Piece& piece) { return piece.touches.contains(name); };
  };
  const auto first = std::ranges::find_if(pieces_, touches(from));
  if (first == pieces_.end() || first->extents.empty() ||
      std::any_of(first + 1, pieces_.end(), touches(to)))
    return false;
  // The nest that fills the block must be done with each old element when it stores the new one.
  const Expr* filled = nullptr;
  bool readsLate = false;
  forEachAccess(first->body, [&](const Expr& element, bool writes) {
    readsLate = readsLate || (filled && element.name == to);
    if (writes && element.name == from) filled = &element;
  });
  const auto isInStep = [&](const auto& entry) {
    const Touch& touch = entry.second;
    return (entry.first != from && entry.first != to) ||
           (touch.element.operands == filled->operands && touch.isOwn);
  };
  if (!filled || readsLate || !std::ranges::all_of(first->touches, isInStep)) return false;
  for (auto piece = first; piece != pieces_.end(); ++piece) {
    rename(piece->body, from, to);
    std::ranges::replace(piece->reductions, from, to);
    piece->touches.clear();
    note(*piece, piece->body);
  }
  return true;
}

void NestBuilder::note(Piece& piece, const Block& block) const {
  forEachAccess(block, [&](const Expr& element, bool writes) {
    const bool isReduced = std::ranges::count(piece.reductions, element.name) > 0;
    const bool isOwn = element.op == Op::Load && !isReduced &&
                       (!isInArray(element) ||
                        (piece.extents.size() == 1 && countsUp(element[0], counterName(0))));
    piece.touches.emplace(memoryOf_(element.name), Touch{element, writes, isOwn});
    piece.isBarrier = piece.isBarrier || element.name == kNoResult;
  });
}

bool NestBuilder::conflicts(const Piece& a, const Piece& b, bool inOneNest) {
  if (a.isBarrier || b.isBarrier) return true;
  for (const auto& [memory, mine] : b.touches) {
    const auto [first, end] = a.touches.equal_range(memory);
    for (auto at = first; at != end; ++at) {
      const Touch& other = at->second;
      const bool staysInOrder =
          inOneNest && mine.isOwn && other.isOwn && mine.element == other.element;
      if ((mine.writes || other.writes) && !staysInOrder) return true;
    }
  }
  return false;
}

/// A nest joins the latest one that it can. Anything else goes as early as it may, so that it keeps
/// no nests apart.
void NestBuilder::place(Piece piece) {
  const bool isNest = !piece.extents.empty();
  auto at = pieces_.end();
  for (; at != pieces_.begin(); --at) {
    Piece& earlier = at[-1];
    if (isNest && earlier.extents == piece.extents && !earlier.isClosed && !piece.isClosed &&
        !conflicts(earlier, piece, true))
      return append(earlier, std::move(piece));
    if (conflicts(earlier, piece, false)) break;
  }
  if (!isNest || piece.isClosed) {
    pieces_.insert(isNest ? pieces_.end() : at, std::move(piece));
    return;
  }
  pieces_.push_back({piece.extents});
  append(pieces_.back(), std::move(piece));
}

void NestBuilder::append(Piece& nest, Piece piece) {
  std::map<std::string, const Assign*> stored;
  for (const Stmt& stmt : nest.body)
    if (const auto* store = std::get_if<Assign>(&stmt.node);
        store && store->target.op == Op::Load && !isInArray(store->target))
      stored[store->target.name] = store->value.op == Op::Variable ? store : nullptr;
  rewriteReads(piece.body, [&](const Expr& e) -> std::optional<Expr> {
    const auto found = e.op == Op::Load ? stored.find(e.name) : stored.end();
    if (found == stored.end() || !found->second || found->second->target != e) return std::nullopt;
    return found->second->value;
  });

  auto* store = std::get_if<Assign>(&piece.body[0].node);
  if (store && piece.reductions.empty() && !isInArray(store->target)) {
    const Expr temporary = variable(freshName(store->target.name), store->target.type);
    nest.body.push_back({Declare{temporary.name, temporary.type}});
    nest.body.push_back({Assign{temporary, std::exchange(store->value, temporary)}});
  }
  nest.body.push_back(std::move(piece.body[0]));
  nest.touches.merge(piece.touches);
  std::ranges::move(piece.reductions, std::back_inserter(nest.reductions));
}

Stmt NestBuilder::loopsOf(Piece nest) {
  for (size_t depth = nest.extents.size(); depth-- > 0;) {
    For loop = countingLoop(counterName(depth), 0, nest.extents[depth], std::move(nest.body));
    loop.sharing = Sharing{false, nest.reductions};
    nest.body.clear();
    nest.body.push_back({std::move(loop)});
  }
  return std::move(nest.body[0]);
}

Block NestBuilder::collect(const std::function<void()>& build) {
  std::vector<Piece> outside = std::exchange(pieces_, {});
  build();
  Block block;
  for (Piece& piece : std::exchange(pieces_, std::move(outside)))
    block.push_back(loopsOf(std::move(piece)));
  return block;
}

void NestBuilder::add(Stmt statement) {
  Piece piece;
  piece.body.push_back(std::move(statement));
  note(piece, piece.body);
  pieces_.push_back(std::move(piece));
}

void NestBuilder::effect(const std::string& function, std::vector<Expr> arguments) {
  add({Assign{variable(kNoResult, Type::I32), call(function, Type::I32, std::move(arguments))}});
}

void NestBuilder::when(const Expr& condition, const std::function<void()>& build) {
  add({If{condition, collect(build)}});
}

void NestBuilder::repeat(int64_t first, int64_t end,
                         const std::function<void(const Affine&)>& build) {
  if (first >= end) return;
  if (first + 1 == end) return build(first);
  const std::string name = freshName("turn");
  add({countingLoop(name, first, end, collect([&] { build(Affine::of(name)); }))});
}

Block NestBuilder::finish(Block body) {
  std::ranges::move(body, std::back_inserter(declarations_));
  pruneUnread(declarations_);
  return std::move(declarations_);
}

}  // namespace lw::triton

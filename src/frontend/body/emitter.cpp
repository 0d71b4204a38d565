#include "frontend/body/emitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "frontend/body/simplify.h"

namespace lw {
namespace {

constexpr int kMostStatements = 30000, kMostNames = 200000;
/// Each of these marks ends the wanted part of a provisional name.
constexpr char kIncidental = '@', kUsers = '#';
constexpr std::string_view kTurns = "turn@@", kFlag = "done@@";

Refusal tooLarge(int most, std::string_view what) {
  return {0, fmt::format("with the functions that it calls, it has more than {} {}", most, what),
          "mark smaller loops, or those inside the functions"};
}

/// Until its label is reached, a jump is the statement `flag = 1`.
bool isJump(const Stmt& stmt, const Expr& flag) {
  const auto* assign = std::get_if<Assign>(&stmt.node);
  return assign && assign->target == flag;
}

bool alwaysJumps(const Block& block, const Expr& flag) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    const auto* branch = std::get_if<If>(&stmt.node);
    return branch ? alwaysJumps(branch->then, flag) && alwaysJumps(branch->otherwise, flag)
                  : isJump(stmt, flag);
  });
}

void moveInto(Block& block, Block& rest) {
  std::ranges::move(rest, std::back_inserter(block));
  rest.clear();
}

/// Makes nothing run after a jump. Where one arm of an `if` always jumps, the rest of the block
/// joins the other arm, and nothing needs to read the flag.
void skipAfterJumps(Block& block, const Expr& flag) {
  const auto jumping = std::ranges::find_if(
      block, [&](Stmt& stmt) { return namesStored({&stmt, 1}).contains(flag.name); });
  if (jumping == block.end()) return;
  Block rest(std::make_move_iterator(jumping + 1), std::make_move_iterator(block.end()));
  block.erase(jumping + 1, block.end());

  Stmt& last = block.back();
  if (auto* branch = std::get_if<If>(&last.node)) {
    if (alwaysJumps(branch->then, flag))
      moveInto(branch->otherwise, rest);
    else if (alwaysJumps(branch->otherwise, flag))
      moveInto(branch->then, rest);
  } else if (auto* loop = std::get_if<For>(&last.node)) {
    const Expr goesOn = make(Op::Not, {flag});
    loop->condition =
        loop->condition == truthValue(true) ? goesOn : make(Op::And, {goesOn, loop->condition});
  }
  for (Block* inner : innerBlocks(last)) skipAfterJumps(*inner, flag);
  if (rest.empty() || isJump(last, flag)) return;
  const int line = rest.front().line;
  skipAfterJumps(rest, flag);
  block.push_back({If{make(Op::Not, {flag}), std::move(rest)}, line});
}

}  // namespace

void Emitter::add(decltype(Stmt::node) node) {
  if (++statements_ > kMostStatements) throw tooLarge(kMostStatements, "statements");
  open_.back().statements.push_back({std::move(node), line});
}

void Emitter::append(Block block) { moveInto(open_.back().statements, block); }

void Emitter::appendOutermost(Block block) { moveInto(open_.front().statements, block); }

Block Emitter::collect(Kind kind, const Lower& lower) {
  const int outerLine = line;
  open_.push_back({kind, ++clock_});
  lower();
  Block result = std::move(open_.back().statements);
  open_.pop_back();
  line = outerLine;
  return result;
}

Block Emitter::upTo(const std::function<void(const Label&)>& lower) {
  if (names_ > kMostNames) throw tooLarge(kMostNames, "calls and variables");
  const Expr flag = variable(fmt::format("{}{}", kFlag, ++names_), Type::I32);
  Block block = straight([&] { lower({flag, clock_}); });
  if (!namesStored(block).contains(flag.name)) return block;
  skipAfterJumps(block, flag);
  block.insert(block.begin(),
               {{Declare{flag.name, flag.type}, line}, {Assign{flag, truthValue(false)}, line}});
  return block;
}

void Emitter::jump(const Label& label) {
  add(Assign{label.flag, truthValue(true)});
  std::ranges::find(open_, label.opened, &Open::opened)->kind = Kind::Conditional;
}

bool Emitter::isJumpTest(const Expr& condition) {
  return condition.op == Op::Not && condition[0].name.starts_with(kFlag);
}

void Emitter::countTo(const Expr& count, const std::function<void(const Expr& k)>& lower) {
  const Expr end = keep("count", simplify(cast(Type::I64, count)));
  if (end == integer(1)) return lower(integer(0));
  const Expr k = variable(provisional("element"), Type::I64);
  add(For{k, true, integer(0), make(Op::Less, {k, end}), 1, repeated([&] { lower(k); })});
}

For Emitter::endlessLoop() {
  return {variable(fmt::format("{}{}", kTurns, ++names_), Type::I64), true, integer(0),
          truthValue(true)};
}

bool Emitter::countsTurns(const For& loop) { return loop.counter.name.starts_with(kTurns); }

std::string Emitter::provisional(const std::string& wanted, bool isIncidental) {
  return fmt::format("{}{}{}", wanted, isIncidental ? kIncidental : kUsers, ++names_);
}

std::string Emitter::declare(Declare wanted, Time home, bool isIncidental) {
  wanted.name = provisional(wanted.name, isIncidental);
  // A block that has been closed since has become part of the one around it.
  const auto block = std::ranges::find_if(std::views::reverse(open_),
                                          [&](const Open& open) { return open.opened <= home; });
  block->statements.push_back({wanted, line});
  return wanted.name;
}

Expr Emitter::keep(const std::string& name, Expr value) {
  if (value.op == Op::Constant) return value;
  Expr result = variable(declare({name, value.type}, now()), value.type);
  add(Assign{result, std::move(value)});
  return result;
}

std::string Emitter::incidentalName(const std::string& wanted, int number) {
  return fmt::format("{}{}{}", wanted, kIncidental, number);
}

bool Emitter::isIncidental(const std::string& name) {
  return name.find(kIncidental) != std::string::npos;
}

std::string Emitter::wantedName(const std::string& name) {
  const size_t mark = std::min(name.find(kIncidental), name.find(kUsers));
  return mark == std::string::npos ? "" : name.substr(0, mark);
}

Emitter::Time Emitter::certainWithin() const {
  return std::ranges::find_if(std::views::reverse(open_),
                              [](const Open& open) { return open.kind != Kind::Straight; })
      ->opened;
}

bool Emitter::isOpen(Time block) const { return std::ranges::count(open_, block, &Open::opened); }

std::optional<Emitter::Time> Emitter::loopSince(Time time) const {
  for (const Open& open : open_)
    if (open.kind == Kind::Repeated && open.opened > time) return open.opened;
  return std::nullopt;
}

}  // namespace lw

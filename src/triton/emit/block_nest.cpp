#include "triton/emit/block_nest.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/reductions.h"
#include "codegen/vector_text.h"
#include "triton/emit/whole_tile.h"
#include "triton/lower/statements.h"
#include "triton/lower/tensor.h"

namespace lw::triton {
namespace {

constexpr int64_t kUsualCopies = 4, kMostCopies = 8;
/// Narrower vectors have no masked loads.
constexpr int kFewestMaskedLanes = 8;
constexpr int64_t kNarrowRow = 8;  ///< In vectors.
const std::string kPlace = "lw_place";

/// A temporary or an accumulator takes one register.
int lanesFor(const BlockNest& nest, int vectorBytes) {
  int widest = 4;
  for (const Stmt& stmt : *nest.body) {
    const auto* assign = std::get_if<Assign>(&stmt.node);
    if (assign && (assign->target.op == Op::Variable ||
                   std::ranges::count(nest.reductions, assign->target.name) > 0))
      widest = std::max(widest, bytesOf(assign->target.type));
  }
  return static_cast<int>(std::min<int64_t>(nest.levels.back().extent, vectorBytes / widest));
}

/// Walks each row in tiles of `vec_size` elements. A tile whose masks all hold runs without them.
class RowWriter {
 public:
  RowWriter(Code& code, const BlockNest& nest, const InstanceMemory& memory,
            const InstanceOptions& options)
      : code_(code),
        nest_(nest),
        row_(nest.levels.back()),
        memory_(memory),
        lanes_(lanesFor(nest, options.vectorBytes)),
        vector_(code, text_, memory.program, lanes_, options.vectorBytes) {
    const int64_t wanted = options.vecSize > 0 ? options.vecSize / lanes_ : kUsualCopies;
    const int64_t vectors = std::clamp<int64_t>(wanted, 1, row_.extent / lanes_);
    length_ = vectors * lanes_;
    for (copies_ = std::min(vectors, kMostCopies); vectors % copies_ != 0;) --copies_;
    for (const Stmt& stmt : *nest.body) {
      if (const auto* declare = std::get_if<Declare>(&stmt.node))
        temporaries_.insert(declare->name);
      if (const auto* assign = std::get_if<Assign>(&stmt.node); assign && foldsRow(*assign))
        folds_.push_back(assign);
    }
  }

  void write() {
    if (isNarrowStencil()) return writeByColumns();
    code_.open("");
    nest_.open(code_, nest_.levels.size() - 1);
    vector_.restart();
    for (const Assign* fold : folds_)
      for (int64_t copy = 0; copy < copies_; ++copy)
        vector_.declare(accumulatorOf(*fold, copy), identityOf(fold->value));
    writeTiles();
    for (const Assign* fold : folds_) writeResult(*fold);
    code_.close(nest_.levels.size());
  }

 private:
  bool foldsRow(const Assign& assign) const {
    return std::ranges::count(nest_.reductions, assign.target.name) > 0 &&
           !usesIndex(assign.target, row_.counter);
  }

  static Expr accumulatorOf(const Assign& fold, int64_t copy) {
    return vectorRegister(fmt::format("{}_part{}", fold.target.name, copy), fold.target.type);
  }

  /// Whether masks cut a short row from both sides, at places that are the same for every row. Few
  /// tiles of it would be whole.
  bool isNarrowStencil() const {
    const size_t depth = nest_.levels.size();
    if (depth < 2 || !folds_.empty() || lanes_ < kFewestMaskedLanes ||
        row_.extent > kNarrowRow * lanes_)
      return false;
    bool storesToArray = false;
    forEachAccess(*nest_.body, [&](const Expr& element, bool writes) {
      storesToArray = storesToArray || (writes && isInArray(element));
    });
    const auto cutsAllRows = [&](const Expr& condition) {
      return condition.op == Op::Less && usesIndex(condition, kTileStart) &&
             !usesIndex(condition, nest_.levels[depth - 2].counter);
    };
    return !storesToArray &&
           std::ranges::count_if(wholeTileOf(*nest_.body, row_.counter, lanes_).conditions,
                                 cutsAllRows) > 2;
  }

  /// One vector's width at a time, down the rows, so that its masks are worked out once.
  void writeByColumns() {
    const size_t outer = nest_.levels.size() - 2;
    const WholeTile whole = wholeRowOf(*nest_.body, row_.counter);
    nest_.open(code_, outer);
    openLoop(kPlace, "0", fmt::to_string(row_.extent), lanes_);
    openLoop(nest_.levels[outer].counter, "0", fmt::to_string(nest_.levels[outer].extent), 1);
    openIf(whole.conditions);
    writeBody(whole.body, 1);
    if (!whole.conditions.empty()) {
      code_.otherwise();
      writeBody(*nest_.body, 1);
    }
    code_.close(outer + 3);
  }

  void openIf(const std::vector<Expr>& conditions) {
    if (conditions.empty()) return code_.open("");
    code_.open("if (__builtin_expect({}, 1))", text_(chain(Op::And, conditions)));
  }

  void writeTiles() {
    WholeTile whole = wholeTileOf(*nest_.body, row_.counter, length_);
    if (row_.extent % length_ != 0)
      whole.conditions.push_back(
          make(Op::LessEqual, {indexOf(Affine::of(kTileStart) + length_), indexOf(row_.extent)}));
    openLoop(kTileStart, "0", fmt::to_string(row_.extent), length_);
    openIf(whole.conditions);
    const std::string end = fmt::format("{} + {}", kTileStart, length_);
    openLoop(kPlace, kTileStart, end, copies_ * lanes_);
    writeBody(whole.body, copies_);
    code_.close();
    if (!whole.conditions.empty()) {
      code_.otherwise();
      openLoop(kPlace, kTileStart, fmt::format("lw_min({}, {})", end, row_.extent), lanes_);
      writeBody(*nest_.body, 1);
      code_.close();
    }
    code_.close(2);
  }

  void openLoop(const std::string& counter, const std::string& first, const std::string& end,
                int64_t step) {
    code_.line("LW_PRAGMA(GCC unroll 1)");
    code_.open("for (long {0} = {1}; {0} < {2}; {0} += {3})", counter, first, end, step);
  }

  Expr inLanes(const Expr& expr, int64_t copy) const {
    const Expr named = rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      if (e.op != Op::Variable || !temporaries_.contains(e.name)) return std::nullopt;
      return vectorRegister(fmt::format("{}_{}", e.name, copy), e.type);
    });
    return substitute(named,
                      {{row_.counter, Affine::of(kPlace) + copy * lanes_ + Affine::of(kLane)}});
  }

  /// The copies take turns, so that a long chain of operations in one hides behind the others.
  void writeBody(const Block& body, int64_t copies) {
    vector_.restart({.arrays = memory_.blocks});
    for (const Stmt& stmt : body) {
      for (int64_t copy = 0; copy < copies; ++copy) {
        if (const auto* assign = std::get_if<Assign>(&stmt.node)) writeAssign(*assign, copy);
        if (const auto* guarded = std::get_if<If>(&stmt.node))
          vector_.where({inLanes(guarded->condition, copy)},
                        [&] { writeAssign(std::get<Assign>(guarded->then.at(0).node), copy); });
      }
    }
  }

  void writeAssign(const Assign& assign, int64_t copy) {
    if (foldsRow(assign)) {
      const Expr held = accumulatorOf(assign, copy);
      vector_.assign(held, combine(assign.value, held, inLanes(assign.value[1], copy)));
    } else if (assign.target.op == Op::Variable) {
      vector_.declare(inLanes(assign.target, copy), inLanes(assign.value, copy));
    } else {
      vector_.assign(inLanes(assign.target, copy), inLanes(assign.value, copy));
    }
  }

  void writeResult(const Assign& fold) {
    const auto join = [&](const Expr& a, const Expr& b) { return combine(fold.value, a, b); };
    vector_.restart();
    for (int64_t count = copies_; count > 1; count = (count + 1) / 2)
      for (int64_t copy = 0; copy < count / 2; ++copy)
        vector_.assign(accumulatorOf(fold, copy),
                       join(accumulatorOf(fold, copy), accumulatorOf(fold, count - 1 - copy)));
    const Expr result = vector_.fold(accumulatorOf(fold, 0), join);
    code_.line("{} = {};", targetText(fold.target), text_(join(fold.target, result)));
  }

  Code& code_;
  const BlockNest& nest_;
  const BlockNest::Level& row_;
  const InstanceMemory& memory_;
  ScalarText text_;
  int lanes_;
  VectorText vector_;
  int64_t length_ = 0, copies_ = 0;
  std::set<std::string> temporaries_;
  std::vector<const Assign*> folds_;  ///< The reductions along the row.
};

}  // namespace

std::string targetText(const Expr& target) {
  return target.op == Op::Variable ? target.name : ScalarText()(target);
}

void BlockNest::open(Code& code, size_t count) const {
  for (size_t depth = 0; depth < count; ++depth) {
    code.line("LW_PRAGMA(GCC unroll 1)");
    code.open("for (long {0} = 0; {0} < {1}; ++{0})", levels[depth].counter, levels[depth].extent);
  }
}

void writeBlockNest(Code& code, const For& outermost, const InstanceMemory& memory,
                    const InstanceOptions& options) {
  BlockNest nest{.reductions = outermost.sharing->reductions};
  for (const For* loop = &outermost; loop; loop = std::get_if<For>(&loop->body.at(0).node)) {
    nest.levels.push_back({loop->counter.name, loop->condition[1].bits});
    nest.body = &loop->body;
  }
  if (!writeInRegisterTiles(code, nest, memory, options) &&
      !writeTransposition(code, nest, memory, options))
    RowWriter(code, nest, memory, options).write();
}

}  // namespace lw::triton

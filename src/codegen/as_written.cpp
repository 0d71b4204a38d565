#include "codegen/as_written.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "codegen/arguments.h"
#include "codegen/scalar_text.h"
#include "ir/uses.h"

namespace lw {
namespace {

/// What follows an array's name in a clause, for those whose length is known.
using Sections = std::map<std::string, std::string>;

/// The clauses that merge a loop's reductions, unless one is into an array of unknown length.
std::optional<std::string> reductionClauses(const For& loop, const ScalarText& text,
                                            const Sections& sections) {
  constexpr std::array kSymbols = {"+", "*", "min", "max", "&", "|", "^", "&&", "||"};
  std::string clauses;
  for (const std::string& name : loop.sharing->reductions) {
    const auto symbol = std::ranges::find_if(
        kSymbols, [&](const char* each) { return isOnlyReduced(loop.body, name, each); });
    const bool isArray = text.layouts.contains(name);
    if (symbol == kSymbols.end() || (isArray && !sections.contains(name))) return std::nullopt;
    clauses +=
        fmt::format(" reduction({} : {}{})", *symbol, name, isArray ? sections.at(name) : "");
  }
  return clauses;
}

/// The loop and those that are collapsed with it, as far as they make a box.
std::vector<const For*> collapsedLoops(const For& loop) {
  std::vector<const For*> loops{&loop};
  while (loops.back()->body.size() == 1) {
    const auto* inner = std::get_if<For>(&loops.back()->body[0].node);
    if (!inner || !inner->sharing || inner->sharing->forks ||
        std::ranges::any_of(loops, [&](const For* outer) {
          return refersTo(inner->first, outer->counter.name) ||
                 refersTo(inner->condition, outer->counter.name);
        }))
      break;
    loops.push_back(inner);
  }
  return loops;
}

class Writer {
 public:
  Writer(Code& code, ScalarText& text, Sections sections, FpMode fp)
      : code_(code), text_(text), sections_(std::move(sections)), fp_(fp) {}

  void write(const Block& block) {
    for (const Stmt& stmt : block) std::visit([&](const auto& node) { write(node); }, stmt.node);
  }

 private:
  void write(const Declare& declare) {
    text_.layouts.erase(declare.name);
    int64_t size = 1;
    for (const int64_t extent : std::views::reverse(declare.extents)) {
      auto& strides = text_.layouts[declare.name].strides;
      strides.insert(strides.begin(), size);
      size *= extent;
    }
    sections_[declare.name] = fmt::format("[0:{}]", size);
    code_.line("{} {}{};", cName(declare.type), declare.name,
               declare.extents.empty() ? "" : fmt::format("[{}]", size));
  }

  void write(const Assign& assign) {
    code_.line("{} = {};", assign.target.op == Op::Load ? text_(assign.target) : assign.target.name,
               text_(assign.value));
  }

  void write(const For& loop) {
    // Strict results are compared bit for bit, and threads would regroup a sum.
    if (loop.sharing && loop.sharing->forks &&
        (fp_ != FpMode::Strict || loop.sharing->reductions.empty()))
      if (const std::optional<std::string> clauses = reductionClauses(loop, text_, sections_))
        return writeParallel(collapsedLoops(loop), *clauses);
    const std::string type = loop.declares ? fmt::format("{} ", cName(loop.counter.type)) : "";
    code_.open("for ({0}{1} = {2}; {3}; {1} += {4})", type, loop.counter.name, text_(loop.first),
               text_(loop.condition), loop.step);
    write(loop.body);
    code_.close();
  }

  /// OpenMP wants a plain bound, which a dry run of each header finds. Compilers fold that away.
  void writeParallel(const std::vector<const For*>& loops, std::string clauses) {
    code_.open("");
    for (const For* loop : loops) {
      const std::string& counter = loop->counter.name;
      code_.line("{0} lw_first_{1} = {2}, lw_end_{1} = lw_first_{1};", cName(loop->counter.type),
                 counter, text_(loop->first));
      code_.line("for ({0} {1} = lw_first_{1}; {2}; {1} += {3}) lw_end_{1} += {3};",
                 cName(loop->counter.type), counter, text_(loop->condition), loop->step);
      if (!loop->declares) clauses += fmt::format(" lastprivate({})", counter);
    }
    if (!loops[0]->declares) code_.line("{0} = lw_first_{0};", loops[0]->counter.name);
    code_.line("LW_PRAGMA(omp parallel for num_threads(lw_threads) collapse({}){})", loops.size(),
               clauses);
    for (const For* loop : loops)
      code_.open("for ({0}{1} = lw_first_{1}; {1} {2} lw_end_{1}; {1} += {3})",
                 loop->declares ? fmt::format("{} ", cName(loop->counter.type)) : "",
                 loop->counter.name, loop->step > 0 ? '<' : '>', loop->step);
    write(loops.back()->body);
    code_.close(loops.size() + 1);
  }

  void write(const If& branch) {
    code_.open("if ({})", text_(branch.condition));
    write(branch.then);
    if (!branch.otherwise.empty()) code_.otherwise();
    write(branch.otherwise);
    code_.close();
  }

  void write(const Fail& /*path*/) { code_.line("__builtin_trap();"); }

  Code& code_;
  ScalarText& text_;
  Sections sections_;
  FpMode fp_;
};

}  // namespace

std::string printAsWritten(const Region& region, const std::string& name, FpMode fp,
                           bool hasSpans) {
  Code code;
  Sections sections;
  ScalarText text{.wraps = false};
  code.open("static int {}(lw_value *lw_arg, int lw_threads)", name);
  for (size_t s = 0; s < region.scalars.size(); ++s)
    code.line("{0} {1} = ({0}){2};", cName(region.scalars[s].type), region.scalars[s].name,
              slotOf(region, s));
  for (size_t a = 0; a < region.arrays.size(); ++a) {
    const Array& array = region.arrays[a];
    Layout& layout = text.layouts[array.name] = {{}, array.rowPointers};
    for (const Expr& stride : array.strides)
      layout.strides.push_back(stride.op == Op::Constant ? stride.bits : Affine::of(stride.name));
    code.line("{0}{1}{2} = ({0})lw_arg[{3}].p;", pointerType(array.element, array.rowPointers),
              array.restricted ? "__restrict " : "", array.name, region.arraySlot(a));
    if (const size_t span = region.slotCount() + 2 * a; array.strides.empty())
      sections[array.name] = "[0:1]";
    else if (hasSpans && !array.rowPointers)
      sections[array.name] = fmt::format("[lw_arg[{}].i : lw_arg[{}].i]", span, span + 1);
  }
  code.open("");
  Writer(code, text, sections, fp).write(region.body);
  code.close();
  for (size_t s = 0; s < region.scalars.size(); ++s)
    if (const Scalar& scalar = region.scalars[s]; scalar.written)
      code.line("{} = ({}){};", slotOf(region, s), heldType(scalar.type), scalar.name);
  code.line("return 1;");
  code.close();
  return code.text();
}

}  // namespace lw

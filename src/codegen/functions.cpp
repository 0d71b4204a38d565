#include "codegen/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "analysis/reductions.h"
#include "analysis/sets.h"
#include "codegen/prefetch.h"
#include "codegen/register_tile.h"
#include "support/text.h"

namespace lw {
namespace {

std::set<std::string> wordsIn(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const char c : text) {
    if (isWordCharacter(c))
      word += c;
    else
      words.insert(std::exchange(word, ""));
  }
  return words;
}

/// Whether every action at or below the item is inside a loop that passes the test.
bool isCoveredBy(const Item& item, bool (*test)(const Item&)) {
  return test(item) || (!item.action && std::ranges::all_of(item.children, [&](const Item& child) {
           return isCoveredBy(child, test);
         }));
}

/// Options that keep gcc from spending its time on loops that only fork, or only finish a tile.
std::string_view restraintFor(const std::vector<Item>& items) {
  const auto allIn = [&](bool (*test)(const Item&)) {
    return std::ranges::all_of(items, [&](const Item& item) { return isCoveredBy(item, test); });
  };
  if (allIn([](const Item& loop) { return loop.mapping == Mapping::Parallel; })) return ",O1";
  if (allIn([](const Item& loop) { return loop.isPoint(); }))
    return ",no-tree-vectorize,no-peel-loops,no-unswitch-loops,no-split-loops";
  return "";
}

class FunctionWriter {
 public:
  FunctionWriter(const Program& program, std::vector<Local> locals, const FunctionOptions& options)
      : program_(program), options_(options), visible_(std::move(locals)) {
    for (const auto& [name, storage] : program.storage) text_.layouts[name] = storage.layout;
  }

  Functions run() && {
    const std::vector<Local> parameters = visible_;
    Code body = startBody(false);
    for (const auto& [name, storage] : program_.storage)
      if (storage.place == Storage::Place::Stack && !storage.perThread)
        visible_.push_back({pointerType(storage.element, false) + "__restrict", name});
    for (const Item& item : program_.items) write(body, item, {});
    std::vector<std::string> arguments;
    const std::string name = options_.name + "_loops";
    for (const Local& local : define(name, std::move(body), parameters, program_.items))
      arguments.push_back(local.name);
    return {definitions_, fmt::format("{}({});", name, fmt::join(arguments, ", "))};
  }

 private:
  Code startBody(bool perThread) const {
    Code body;
    body.open("");
    if (options_.fp == FpMode::Strict) body.line("LW_NO_FMA");
    for (const auto& [name, storage] : program_.storage)
      if (storage.place == Storage::Place::Stack && storage.perThread == perThread)
        body.line("{} {}[{}];", cName(storage.element), name, storage.size.constant);
    return body;
  }

  /// Stores that bypass the caches are in no order for other threads, until there is a fence.
  void writeFence(Code& code) const {
    if (program_.streams) code.line("LW_FENCE");
  }

  /// Returns those of `parameters` that the body uses, and which the function therefore takes.
  std::vector<Local> define(const std::string& name, Code body, std::vector<Local> parameters,
                            const std::vector<Item>& items) {
    writeFence(body);
    body.close();
    const std::set<std::string> words = wordsIn(body.text());
    std::erase_if(parameters, [&](const Local& local) { return !words.contains(local.name); });
    std::vector<std::string> declarations;
    declarations.reserve(parameters.size());
    for (const auto& [type, parameter] : parameters) declarations.push_back(type + " " + parameter);
    if (declarations.empty()) declarations.emplace_back("void");
    definitions_ += fmt::format("LW_LOOPS(\"fp-contract={}{}\")\nvoid {}({}) {}\n",
                                options_.fp == FpMode::Strict ? "off" : "fast", restraintFor(items),
                                name, fmt::join(declarations, ", "), body.text());
    return parameters;
  }

  void write(Code& code, const Item& item, const Constraints& context) {
    const PlainLoops plain{code, text_};
    if (item.action) return plain.write(item, context);
    if (item.condition) code.open("if ({})", text_(*item.condition));
    if (item.trips) {
      const Constraints reached = simplify(item.reached, context);
      const std::string value = text_(item.trips->value);
      code.open("");
      code.line(
          "const long {} = {};", item.trips->name,
          reached.empty() ? value : fmt::format("{} ? ({}) : 0", conditionText(reached), value));
      if (reached.empty()) prefetchRowsAfter(code, item, text_);
      visible_.push_back({"long", item.trips->name});
    }
    writeLoop(code, item, context);
    if (item.trips) visible_.pop_back();
    code.close((item.condition ? 1 : 0) + (item.trips ? 1 : 0));
  }

  void writeLoop(Code& code, const Item& item, const Constraints& context) {
    const PlainLoops plain{code, text_};
    if (item.mapping == Mapping::Parallel) return writeParallel(code, item, context);
    if (const std::optional<TileBlock> block = blockAt(item, context, program_))
      return writeBlock(*block, context, program_, options_.target, plain);
    const std::optional<Range> range = rangeOf(item, context);
    if (!range) return;
    const size_t braces = plain.openLoop(item, *range);
    for (const Item& probe : item.probe) {
      code.line("int {}[1] = {{0}};", kGoesOn);
      plain.write(probe, range->known);
      code.line("if (!{}[0]) break;", kGoesOn);
    }
    visible_.push_back({"long", item.variable});
    for (const Item& child : item.children) write(code, child, range->known);
    visible_.pop_back();
    code.close(braces);
  }

  /// A parallel loop and those collapsed with it, as a box of numbered iterations.
  struct Iterations {
    std::vector<std::pair<const Item*, Range>> loops;
    Constraints guard;
  };

  static std::optional<Iterations> iterationsOf(const Item& loop, const Constraints& context) {
    Iterations iterations;
    std::vector<std::string> outer;
    for (const Item* item = &loop; item == &loop || item->collapsed; item = item->children.data()) {
      const std::optional<Range> range = rangeOf(*item, context, outer);
      if (!range) return std::nullopt;
      iterations.loops.emplace_back(item, *range);
      iterations.guard = join(iterations.guard, range->guard);
      outer.push_back(item->variable);
    }
    return iterations;
  }

  std::string countOf(const Range& range) const {
    return text_(make(Op::Max, {countFrom(range.first, range.last), indexOf(0)}));
  }

  void writeParallel(Code& code, const Item& loop, const Constraints& context) {
    const std::optional<Iterations> iterations = iterationsOf(loop, context);
    if (!iterations) return;
    const std::string part = fmt::format("{}_part{}", options_.name, partCount_++);
    const std::vector<Local> parameters = definePart(part, loop, *iterations);
    const auto callFor = [&](const std::string& thread, const std::string& team) {
      std::vector<std::string> arguments;
      for (const auto& [type, name] : parameters) {
        const auto storage = program_.storage.find(name);
        const bool perThread = storage != program_.storage.end() && storage->second.perThread;
        arguments.push_back(
            name == "lw_thread" ? thread
            : name == "lw_team" ? team
            : name == "lw_next" ? "&lw_next"
            : perThread ? fmt::format("{} + {} * {}", name, thread, spacingOf(storage->second))
                        : name);
      }
      return fmt::format("{}({});", part, fmt::join(arguments, ", "));
    };

    if (iterations->guard.empty())
      code.open("");
    else
      code.open("if ({})", conditionText(iterations->guard));
    std::vector<std::string> counts;
    for (const auto& entry : iterations->loops) counts.push_back(countOf(entry.second));
    code.line("const long lw_count = {};", fmt::join(counts, " * "));
    const std::string threads = loop.workPerRun
                                    ? fmt::format("lw_worthwhile_threads(lw_threads, {}, {:e})",
                                                  text_(*loop.workPerRun), options_.workPerThread)
                                    : "lw_threads";
    code.line("const int lw_team = {};", threads);
    code.line("long lw_next = 0, lw_joined = 1;");
    code.open("if (lw_team > 1 && lw_count > 1)");
    writeFence(code);
    code.open("LW_FORK");
    code.line("if (lw_thread_number() == 0) lw_joined = lw_team_size();");
    code.line("{}", callFor("lw_thread_number()", "lw_team_size()"));
    code.close();
    code.otherwise();
    code.line("{}", callFor("0", "1"));
    code.close();
    for (const Partial& partial : loop.partials) writeMerge(code, partial);
    code.close();
  }

  std::vector<Local> definePart(const std::string& name, const Item& loop,
                                const Iterations& iterations) {
    Code body = startBody(true);
    for (const Partial& partial : loop.partials) {
      const size_t braces = openBox(body, partial);
      body.line("{} = {};", text_(partial.own), text_(identityOf(partial.update)));
      body.close(braces);
    }
    if (loop.dynamic) {
      body.open(
          "for (long lw_turn; (lw_turn = __atomic_fetch_add(lw_next, 1, __ATOMIC_RELAXED)) "
          "< lw_count;)");
    } else {
      PlainLoops{body, text_}.openLoop("lw_turn", "lw_count * lw_thread / lw_team",
                                       "lw_count * (lw_thread + 1) / lw_team - 1");
    }
    // The longest iterations go first, so that the short ones even out the end.
    std::string number = loop.dynamic && loop.growing ? "(lw_count - 1 - lw_turn)" : "lw_turn";
    Constraints known;
    for (size_t i = iterations.loops.size(); i-- > 0;) {
      const auto& [item, range] = iterations.loops[i];
      body.line("const long {} = {} + {}{};", item->variable, text_.operand(range.first), number,
                i > 0 ? " % " + countOf(range) : "");
      number += " / " + countOf(range);
      for (const Affine& constraint : range.known)
        if (std::ranges::count(known, constraint) == 0) known.push_back(constraint);
    }
    for (const Item& child : iterations.loops.back().first->children) write(body, child, known);
    body.close();

    std::vector<Local> parameters = visible_;
    parameters.insert(
        parameters.end(),
        {{"long", "lw_count"}, {"long", "lw_thread"}, {"long", "lw_team"}, {"long *", "lw_next"}});
    return define(name, std::move(body), parameters, loop.children);
  }

  size_t openBox(Code& code, const Partial& partial) const {
    code.open("if ({})", text_(partial.box.isOccupied));
    for (size_t d = 0; d < partial.counters.size(); ++d)
      PlainLoops{code, text_}.openLoop(partial.counters[d], text_(partial.box.first[d]),
                                       text_(partial.box.last[d]));
    return 1 + partial.counters.size();
  }

  /// The merge has the work of all threads, so with many they share it out by elements.
  void writeMerge(Code& code, const Partial& partial) {
    if (partial.counters.empty()) return writeMergeOf(code, partial);
    constexpr int kWorkOfAnElement = 4;  // It is tested, and has no vectors.
    const Expr first = partial.box.first[0], count = countFrom(first, partial.box.last[0]);
    code.open("");
    code.line(
        "const int lw_team = lw_worthwhile_threads((int)lw_joined, {}.0 * lw_joined * ({}), {:e});",
        kWorkOfAnElement, spacingOf(program_.storage.at(partial.own.name)), options_.workPerThread);
    code.open("if (lw_team > 1 && {})", text_.operand(partial.box.isOccupied));
    code.open("LW_FORK");
    code.line("const long lw_all = {}, lw_own = lw_thread_number(), lw_size = lw_team_size();",
              text_(count));
    code.line(
        "const long lw_from = lw_all * lw_own / lw_size, lw_to = lw_all * (lw_own + 1) / lw_size;");
    Partial part = partial;
    part.box.first[0] = make(Op::Add, {first, indexOf(Affine::of("lw_from"))});
    part.box.last[0] = make(Op::Add, {first, indexOf(Affine::of("lw_to") - 1)});
    writeMergeOf(code, part);
    code.close();
    code.otherwise();
    writeMergeOf(code, partial);
    code.close(2);
  }

  /// In the threads' order, so that a run can be repeated. An element that still holds the identity
  /// may be one that the program never touches.
  void writeMergeOf(Code& code, const Partial& partial) {
    const Type type = partial.own.type;
    const Storage& storage = program_.storage.at(partial.own.name);
    Expr share = partial.own;
    share.name = "lw_share";
    text_.layouts[share.name] = storage.layout;
    code.open("for (long lw_thread = 0; lw_thread < lw_joined; ++lw_thread)");
    code.line("const {} *lw_share = {} + lw_thread * {}, lw_identity = {};", cName(type),
              partial.own.name, spacingOf(storage), text_(identityOf(partial.update)));
    const size_t braces = openBox(code, partial);
    code.line("if (__builtin_memcmp(&{}, &lw_identity, sizeof lw_identity))", text_(share));
    code.line("  {} = {};", text_(partial.shared),
              text_(combine(partial.update, partial.shared, share)));
    code.close(braces + 1);
  }

  const Program& program_;
  const FunctionOptions& options_;
  ScalarText text_;
  std::vector<Local> visible_;
  std::string definitions_;
  int partCount_ = 0;
};

}  // namespace

Functions printFunctions(const Program& program, std::vector<Local> locals,
                         const FunctionOptions& options) {
  return FunctionWriter(program, std::move(locals), options).run();
}

std::string spacingOf(const Storage& storage) {
  const int perLinePair = 128 / bytesOf(storage.element);
  if (storage.size.isConstant())
    return fmt::to_string((storage.size.constant / perLinePair + 1) * perLinePair);
  return fmt::format("((({}) / {} + 1) * {})", toString(storage.size), perLinePair, perLinePair);
}

}  // namespace lw

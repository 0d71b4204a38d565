// Random nests with gathers, scatters, loops that data cuts short and local arrays. Whenever the
// survey passes a call, also one whose arrays overlap, the kernel must match the interpreter.

#include <gmock/gmock.h>

#include <cstdio>

#include "codegen/kernel.h"
#include "codegen/random_nests.h"
#include "frontend/clang/parse.h"
#include "ir/interpreter.h"
#include "measure/library.h"
#include "plan/space.h"
#include "support/files.h"

namespace lw {
namespace {

/// Every subscript stays below kSide, whatever the arrays of data hold.
class IrregularNest {
 public:
  explicit IrregularNest(Inventor& inventor) : dice_(inventor) {}

  std::string function() {
    const std::string body = loop() + (dice_.below(4) ? "" : loop());
    return fmt::format(
        "unsigned f(int n, int m, int ld, unsigned s, unsigned A[][{}], unsigned *F, unsigned *x,\n"
        "           unsigned *y, unsigned *z, int *index, int *start, unsigned char *bytes) {{\n"
        "#pragma loopwright\n{{\n{}}}\nreturn s; }}\n",
        kSide, body);
  }

 private:
  /// What is declared where the text has come to.
  struct Visible {
    std::vector<std::string> counters, integers, values, arrays;
  };

  std::string oneOf(const std::vector<std::string>& options) { return dice_.oneOf(options); }
  std::string counter() {
    return dice_.below(2) ? visible_.counters.back() : oneOf(visible_.counters);
  }
  std::string fresh(std::vector<std::string>& kind) {
    return kind.emplace_back(fmt::format("t{}", names_++));
  }

  /// From 0 to 31.
  std::string integer(int depth = 1) {
    std::string c = counter();
    switch (dice_.below(depth > 0 ? 18 : 12)) {
      case 0: return visible_.integers.empty() ? c : oneOf(visible_.integers);
      case 1: return "index[" + c + "]";
      case 2: return fmt::format("({} + 3) % (m + 1)", c);
      case 3: return c + oneOf({" / 2", " / (m + 1)", " >> 1"});
      case 4: return fmt::format("({0} < 2 ? 0 : {0} > m ? m : {0} - 2)", c);
      case 5: return "bytes[" + c + "]";
      case 12: return "index[" + integer(0) + "]";
      case 13: return fmt::format("(int)({} & 31)", place(0));
      case 14: return fmt::format("({} > 3 ? {} : {})", place(0), integer(0), integer(0));
      case 15: return fmt::format("{0} * {0} / 40", c);
      default: return c;
    }
  }

  std::string subscript(int depth) {
    const std::string first = "(" + integer(depth) + ")";
    return dice_.below(5) ? first : first + " + " + oneOf({"1", counter(), "(" + integer(0) + ")"});
  }

  std::string place(int depth = 1) {
    const int kind = dice_.below(10);
    if (kind == 0) return visible_.values.empty() ? "s" : oneOf(visible_.values);
    if (kind == 1 && !visible_.arrays.empty())
      return fmt::format("{}[{}]", oneOf(visible_.arrays), oneOf({"1", counter() + " % 4"}));
    if (kind < 7) return oneOf({"x[", "y[", "z["}) + subscript(depth) + "]";
    const std::string row = dice_.below(2) ? visible_.counters[0] : subscript(depth);
    const std::string column = subscript(depth);
    return kind < 9 ? fmt::format("A[{}][{}]", row, column)
                    : fmt::format("F[({}) * ld + {}]", row, column);
  }

  std::string value() {
    const std::string first = place();
    return dice_.below(2) ? first : first + oneOf({" + ", " * ", " ^ "}) + place();
  }

  std::string condition() {
    const std::string c = counter();
    return oneOf({place(0) + " % 3 != 0", c + " != 0", c + " != " + counter(), c + " == m",
                  "index[" + c + "] < 20 && " + c + " > 1", c + " < 3 || " + c + " >= m"});
  }

  std::string statement(int depth) {
    switch (dice_.below(14)) {
      case 0: {
        const std::string first = integer();
        return fmt::format("int {} = {};\n", fresh(visible_.integers), first);
      }
      case 1: {
        const std::string first = value();
        return fmt::format("unsigned {} = {};\n", fresh(visible_.values), first);
      }
      case 2:
        if (visible_.integers.empty()) break;
        return fmt::format("{} = {};\n", oneOf(visible_.integers), integer());
      case 3: {
        const std::string first = value();
        return fmt::format("unsigned {0}[4];\nfor (int e = 0; e < 4; e++) {0}[e] = e + {1};\n",
                           fresh(visible_.arrays), first);
      }
      case 4: {
        const std::string name = fmt::format("t{}", names_++), wild = oneOf({"index", "(int)z"});
        return fmt::format(
            "int {0} = {1}[{2}] % 1000 * 3 - 9;\nif ({0} >= 0 && {0} < m) {3} += {4}[{0}];\n", name,
            wild, counter(), place(0), oneOf({"x", "y"}));
      }
      case 5:
      case 6: {
        if (depth == 0) break;
        const std::string test = condition(), then = block(depth - 1);
        return fmt::format("if ({}) {}{}", test, then, dice_.below(2) ? "else " + block(0) : "");
      }
      default: break;
    }
    const std::string target = place();
    return fmt::format("{} {} {};\n", target, oneOf({"=", "+=", "+="}), value());
  }

  std::string block(int depth, const std::string& end = "") {
    const Visible before = visible_;
    std::string text = "{\n";
    for (int count = 1 + dice_.below(3); count > 0; --count)
      text += depth > 0 && visible_.counters.size() < 3 && dice_.below(3) == 0 ? loop()
                                                                               : statement(depth);
    if (visible_.values.size() > before.values.size())
      text += place() + " += " + visible_.values.back() + ";\n";
    if (visible_.arrays.size() > before.arrays.size())
      text += place() + " += " + visible_.arrays.back() + "[2];\n";
    visible_ = before;
    return text + end + "}\n";
  }

  /// Its counter stays between 0 and 31.
  std::string loop() {
    const std::string k(1, "ijk"[visible_.counters.size()]);
    const bool isOutermost = visible_.counters.empty();
    const std::string outer = isOutermost ? "2" : counter(), any = isOutermost ? "m" : integer();
    const std::string name = fmt::format("t{}", names_++);
    visible_.counters.push_back(k);
    std::string before,
        header = fmt::format("{0} = 0; {0} < {1}; {0}++", k, oneOf({"n", "m", "3"})), end;
    switch (dice_.below(isOutermost ? 30 : 10)) {
      case 0:
      case 1:
        header = fmt::format("{0} = start[{1}]; {0} < start[{1} + 1]; {0}++", k, outer);
        break;
      case 2:
        header = fmt::format("{0} = 1; {0} <= ({1}); {0} += {2}", k, any, 1 + dice_.below(2));
        break;
      case 3: header = fmt::format("{0} = {1}; {0} >= index[{2}]; {0}--", k, any, outer); break;
      case 4:
        before = fmt::format("int {} = ({}) / 2;\n", name, any);
        header = fmt::format("{0} = {1}; {0} < {1} + 9; {0}++", k, name);
        break;
      case 5:
        before = fmt::format("int {} = 1;\n", name);
        header = fmt::format("{0} = 0; {0} < m && {1}; {0}++", k, name);
        end = fmt::format("if ({} % 5 == 0) {} = 0;\n", place(0), name);
        break;
      case 6:
        before = fmt::format("int {} = {};\n", name, any);
        header = fmt::format("{0} = 0; {1} > 0; {0}++", k, name);
        end = name + " -= 3;\n";
        break;
      default: break;
    }
    const std::string text = fmt::format("{}for (int {})\n{}", before, header, block(2, end));
    visible_.counters.pop_back();
    return text;
  }

  Inventor& dice_;
  Visible visible_;
  int names_ = 0;
};

struct Call {
  int n = 0, m = 0;
  int shift = -1;  ///< If not negative, `y` is `x + shift`.
};

struct Memory {
  std::map<std::string, std::vector<unsigned>> arrays;
  Capture capture;

  Memory(const Region& region, const Call& call) {
    std::mt19937 random(call.n * kSide + call.m);
    capture.slots.resize(region.slotCount());
    const std::map<std::string, int> sizes = {
        {"n", call.n}, {"m", call.m}, {"ld", kSide}, {"s", 3}};
    for (size_t s = 0; s < region.scalars.size(); ++s)
      capture.slots[s].i = sizes.at(region.scalars[s].name);
    for (const std::string name : {"A", "F", "x", "y", "z", "index", "start", "bytes"}) {
      std::vector<unsigned>& values = arrays[name];
      // The margin keeps a footprint that is a little too wide from reaching a neighbour.
      for (unsigned e = 0; e < 2 * kSide * kSide; ++e)
        values.push_back(name == "start"   ? std::min<unsigned>(e + random() % 6, 31)
                         : name == "bytes" ? random() & 0x1f1f1f1f
                                           : random() % 32);
    }
    for (size_t a = 0; a < region.arrays.size(); ++a) {
      const std::string& name = region.arrays[a].name;
      capture.slots[region.arraySlot(a)].p =
          name == "y" && call.shift >= 0 ? &arrays.at("x")[call.shift] : arrays.at(name).data();
    }
  }
};

/// Returns how many calls the survey passed.
int callsMatched(const Schedule& schedule, const Target& target, int seed) {
  const Region& region = schedule.model->region;
  const TemporaryFolder folder;
  const bool isGcc = seed % 5 != 4;
  const Toolchain toolchain{.compiler = {isGcc ? "gcc" : "clang-19"},
                            .flags = {seed % 3 ? "-O1" : "-O3"},
                            .openmp = isGcc};
  const auto path = folder.path() / "kernel.so";
  const std::string source =
      librarySource({printKernel(schedule, target, kKernelName, false)}, schedule.model.get());
  EXPECT_EQ(buildLibrary(source, toolchain, path, 300), std::nullopt);
  const Library library(path);
  int passed = 0;
  for (const Call& call : std::vector<Call>{{kLargestSize, 19},
                                            {13, 26},
                                            {1, 9},
                                            {0, 4},
                                            {5, 0},
                                            {20, 17, 0},
                                            {20, 17, 1},
                                            {9, 9, 12}}) {
    Memory wanted(region, call), got(region, call);
    if (!library.survey(got.capture)) continue;
    ++passed;
    interpret(region, wanted.capture.slots);
    EXPECT_TRUE(library.run(got.capture.slots.data(), 1 + call.n % 4, 0));
    bool isSame = got.arrays == wanted.arrays;
    for (size_t s = 0; s < region.scalars.size(); ++s)
      isSame = isSame && got.capture.slots[s].i == wanted.capture.slots[s].i;
    EXPECT_TRUE(isSame) << "n = " << call.n << ", m = " << call.m << ", shift = " << call.shift;
  }
  return passed;
}

TEST(IrregularNests, MatchTheInterpreter) {
  int first = 0, count = 40, passed = 0;
  if (const char* seeds = std::getenv("LOOPWRIGHT_TEST_SEEDS")) {
    ASSERT_EQ(std::sscanf(seeds, "%d:%d", &first, &count), 2);
  }
  for (int seed = first; seed < first + count; ++seed) {
    Inventor inventor(seed);
    const std::string source = IrregularNest(inventor).function();
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, source));
    Space space{{}, {Target::named(inventor.oneOf<std::string>({"sse2", "avx2", "avx512"})), 4}};
    try {
      space.form = normalise(parseRegions(source).at(0), FpMode::Reorder);
    } catch (const Refusal&) {
      continue;
    }
    if (space.form.schedule.roots.empty()) continue;
    const Point point = seed % 4 == 0 ? space.resolve({})
                        : seed % 2 == 0
                            ? space.random(seed)
                            : inventor.randomScript(space.form.schedule, seed % 4 == 1 ? 8 : 0);
    SCOPED_TRACE(toString(point.script) + toString(point.schedule));
    passed += callsMatched(point.schedule, space.conditions.target, seed);
  }
  EXPECT_GT(passed, 2 * count);
}

}  // namespace
}  // namespace lw

#include <gmock/gmock.h>

#include <random>

#include "openscop/relations.h"
#include "openscop/scop_program.h"
#include "recover/recover.h"
#include "schedule/apply.h"
#include "schedule/times.h"

namespace lw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The even i of [0, N) or [N + 5, ...), a statement with nothing, and a second scop with nothing.
const std::string kFile = R"([Tool] a message
<OpenScop>
C
CONTEXT
1 3 0 0 0 1
1 1 -1   ## N >= 1
1
<strings> N </strings>
2

3
WRITE
2 6 2 1 0 1
0 -1  0 0 0 7
0  0 -1 1 0 0
SCATTERING
3 7 3 1 0 1
0 -1 0  0 0 0 0
0  0 0 -1 0 0 0
0  0 -1 0 1 0 0
DOMAIN
2
3 5 1 0 1 1
1  1  0 0  0
1 -1  0 1 -1
0  1 -2 0  0
1 4 1 0 0 1
1 1 -1 -5
2
<note>
  # kept
</note>
<body>
1
i
a[i] = s.i + i; /* #1 */
</body>

0
0
<arrays>
1
7 a
</arrays>
<symbols>
<strings>
x
</strings>
</symbols>
</OpenScop>
<OpenScop>
Fortran
CONTEXT
0 2 0 0 0 0
0
0
</OpenScop>
)";

std::string errorIn(const std::string& text) {
  try {
    for (const Scop& scop : readScops(text, "f")) programOf(scop);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string with(const std::string& part, const std::string& replacement) {
  return std::string(kFile).replace(kFile.find(part), part.size(), replacement);
}

TEST(OpenScop, IsWrittenAsItWasRead) {
  const std::vector<Scop> scops = readScops(toString(readScops(kFile, "f")), "g");
  ASSERT_EQ(scops.size(), 2);
  EXPECT_EQ(scops[1].language, "Fortran");
  EXPECT_THAT(scops[0].parameters, ElementsAre("N"));
  EXPECT_THAT(
      scops[0].statements[0].relation("DOMAIN")->parts,
      ElementsAre(ScopPart{1, 0, 1, 1, {{1, 1, 0, 0, 0}, {1, -1, 0, 1, -1}, {0, 1, -2, 0, 0}}},
                  ScopPart{1, 0, 0, 1, {{1, 1, -1, -5}}}));
  EXPECT_EQ(scops[0].statements[0].extensions[0], (ScopExtension{"note", "# kept"}));
  EXPECT_EQ(bodyOf(scops[0].statements[0])->text, "a[i] = s.i + i; /* #1 */");
  EXPECT_TRUE(scops[0].statements[1].relations.empty());
  EXPECT_EQ(scops[0].extensions[1], (ScopExtension{"symbols", "<strings>\nx\n</strings>"}));
  EXPECT_TRUE(readScops("# Nothing was found.\n", "f").empty());
}

TEST(OpenScop, AnyLineEndingWillDo) {
  for (const char* ending : {"\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : kFile) text += c == '\n' ? ending : std::string(1, c);
    EXPECT_EQ(toString(readScops(text, "f")), toString(readScops(kFile, "f")));
    EXPECT_EQ(toString(parseScript(std::string("# a") + ending + "embed S0" + ending)),
              "embed S0\n");
  }
}

TEST(OpenScop, AFaultGetsItsLineAndCause) {
  EXPECT_EQ(errorIn(with("1 1 -1   ##", "1 1 ##")), "f:6: the row has 2 numbers, not 3");
  EXPECT_EQ(errorIn(with("1 1 -1   ##", "2 1 0 ##")), "f:6: a row starts with 0 or 1, not 2");
  EXPECT_EQ(errorIn(with("1 3 0 0 0 1", "1 4 0 0 0 1")),
            "f:5: the relation has 4 columns, where its dimensions make 3");
  EXPECT_EQ(errorIn(with("> N <", "> N M <")),
            "f:8: 2 parameters are named, and the context has 1");
  EXPECT_EQ(errorIn(with("2 6 2 1 0 1", "2 6 2 0 0 2")),
            "f:13: the relation has 2 parameters, and the context has 1");
  EXPECT_EQ(errorIn(with("2 6 2 1 0 1", "2 6 3 0 0 1")),
            "f:16: this SCATTERING has 1 iterators, and the statement has 0");
  EXPECT_EQ(errorIn(with("0 0 7", "0 0 99999999999999999999")),
            "f:14: the number 99999999999999999999 is too large");
  EXPECT_EQ(errorIn(with("</note>", "")), "f:30: <note> is never closed");
  EXPECT_EQ(errorIn(with("0  0 -1 0 1 0 0", "1  0 -1 0 1 0 0")),
            "f:16: the scattering of S0 does not give dimension 2 one value for each instance");
  EXPECT_EQ(errorIn("int main() {}\n"), "f:1: expected <OpenScop>, not 'int main() {}'");
}

TEST(OpenScop, ATruncatedFileIsNeverTakenForWhole) {
  const size_t first = kFile.find("</OpenScop>") + std::string("</OpenScop>").size();
  for (size_t length = 1; length + 1 < kFile.size(); ++length) {
    if (length == first || length == first + 1) continue;
    EXPECT_THAT(errorIn(kFile.substr(0, length)), testing::MatchesRegex("f:[0-9]+: .+")) << length;
  }
}

TEST(OpenScop, ItsCKeepsStridesAndFields) {
  const ScopProgram program = programOf(readScops(kFile, "f")[0]);
  const std::string loops =
      loopsInC(program, applySteps(program.schedule, parseScript("shift S0 i 1")));
  EXPECT_THAT(loops, HasSubstr("t1 += 2"));
  EXPECT_THAT(loops, HasSubstr("a[t1 - 1] = s.i + (t1 - 1);"));
}

TEST(Relations, AreSolvedForTheirOutputs) {
  const Affine a = Affine::of("a"), b = Affine::of("b"), c = Affine::of("c"), i = Affine::of("i");
  const Affine offset = c - (a - b) * 4;
  Quotients quotients;
  const Determined solved =
      determine(join(join({offset, 3 - offset}, equal(b * 2, i)), equal(c + b, i * 3)),
                {"a", "b", "c"}, quotients);
  EXPECT_TRUE(solved.open.empty());
  for (int64_t value = -9; value <= 9; ++value) {
    Substitution point = {{"i", value}};
    for (size_t round = 0; round < quotients.size(); ++round)
      for (const auto& [name, quotient] : quotients)
        point[name] = floorDivide(quotient.dividend.substitute(point).constant, quotient.divisor);
    const auto holds = [&](const Affine& bound) { return bound.substitute(point).constant >= 0; };
    ASSERT_EQ(std::ranges::all_of(solved.rest, holds), value % 2 == 0);
    if (value % 2 == 0) {
      EXPECT_EQ(solved.values.at("a").substitute(point), value / 2 + floorDivide(5 * value / 2, 4));
    }
  }
}

TEST(OpenScop, ARescheduledScopReadsBackWithTheSameTimes) {
  const ScopProgram program = programOf(readScops(kFile, "f")[0]);
  const std::vector<std::string> steps = {"embed S0",
                                          "embed S1",
                                          "stripmine {S0} 1 3",
                                          "tile S0 2 4 at 1",
                                          "skew {S0} 1 2 -2",
                                          "skew {S0} 2 1",
                                          "reverse S0 1",
                                          "shift {S0} 2 N-1",
                                          "grain {S0} 1 5",
                                          "reorder S1 S0",
                                          "fuse S0 1",
                                          "fuse S1 1",
                                          "interchange {S0} 1 2",
                                          "reshape {S0} 2 floor((i+N)/7)"};
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Schedule schedule = program.schedule;
    std::string script;
    for (int tries = 0; tries < 8; ++tries) {
      const std::string& step = steps[random() % steps.size()];
      try {
        schedule = applySteps(schedule, parseScript(step));
        script += step + "\n";
      } catch (const ScriptError&) {
        continue;
      }
    }
    const ScopProgram again =
        programOf(readScops(toString({rescheduled(program, schedule)}), "g")[0]);
    Quotients quotients;
    const std::vector<Time> times = timesOf(schedule, quotients);
    ASSERT_TRUE(haveSameTimes(align(program, again, true).target,
                              scheduleFromTimes(schedule.model, times, quotients)))
        << script;
  }
}

}  // namespace
}  // namespace lw

#include <gmock/gmock.h>

#include "codegen/dispatch.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

/// Runs the runtime with `body` as its main function, and returns what that prints.
std::string output(const std::string& body) {
  const TemporaryFolder folder;
  const std::string source = folder.path() / "test.c", program = folder.path() / "test";
  writeFile(source, printFilePrefix({}) + "#include <stdio.h>\n#include <stdlib.h>\n" +
                        "int main(void) {" + body + "}");
  EXPECT_EQ(run({.words = {"gcc", "-O1", source, "-o", program}, .capture = true}).errors, "");
  return run({.words = {program}, .capture = true}).output;
}

TEST(Runtime, TheGuardAgreesWithItsDefinition) {
  EXPECT_EQ(output(R"(
    int wrong = 0, seen[2][2] = {{0}};
    for (int round = 0; round < 20000; ++round) {
      const int count = 2 + rand() % 120, room = 1 + rand() % (8 * count * count);
      int disjoint = 1;
      lw_survey survey;
      lw_begin_survey(&survey, 1);
      for (int i = 0; i < count; ++i) {
        const unsigned long begin = rand() % room;
        lw_add_range(&survey, rand() % 3, i, begin, begin + rand() % 30, rand() % 4);
      }
      for (lw_range *a = survey.ranges; a < survey.ranges + survey.count; ++a)
        for (lw_range *b = survey.ranges; b < a; ++b)
          if (a->begin < b->end && b->begin < a->end && (a->flags | b->flags) & LW_WRITTEN &&
              (a->slot == b->slot || !(a->flags & b->flags & LW_RESTRICT)))
            disjoint = 0;
      wrong += lw_disjoint(&survey) != disjoint;
      seen[survey.count > LW_FEW_RANGES][disjoint] = 1;
      lw_end_survey(&survey);
    }
    printf("%d wrong, %d kinds", wrong, seen[0][0] + seen[0][1] + seen[1][0] + seen[1][1]);)"),
            "0 wrong, 4 kinds");
}

TEST(Runtime, TheNearestVariantIsChosen) {
  EXPECT_EQ(output(R"(
    const lw_variant variants[] = {{0, 0, 0}, {0, 1, 9}, {0, 8, 4}, {0, 8, 9}, {0, 12, 9}};
    const lw_region region = {.variants = variants, .count = 5};
    const double calls[][2] = {{1, 2e9}, {8, 2e3}, {8, 2e7}, {4, 2e9}, {12, 2e9}};
    for (int i = 0; i < 5; ++i)
      printf("%ld", lw_nearest(&region, calls[i][0], calls[i][1]) - variants);)"),
            "12334");
}

TEST(Runtime, ThreadsAreHeldToTheWork) {
  EXPECT_EQ(output(R"(printf("%d %d %d %d", lw_worthwhile_threads(8, 5, 10),
                             lw_worthwhile_threads(8, 35, 10), lw_worthwhile_threads(8, 1e30, 10),
                             lw_worthwhile_threads(8, 0, 0));)"),
            "1 3 8 8");
}

}  // namespace
}  // namespace lw

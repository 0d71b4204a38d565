#include "measure/compare.h"

#include <gtest/gtest.h>

#include <cmath>

namespace lw {
namespace {

using Reals = std::vector<double>;

constexpr Tolerance kExact = {0, 1000}, kReorder = {0x1p-52, 1000};

std::string_view bytes(const Reals& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

Match match(const Reals& before, const Reals& want, const Reals& got, const Tolerance& tolerance,
            Type type = Type::F64) {
  return compare({{"a", type, bytes(before), bytes(got)}}, bytes(want), tolerance).match;
}

TEST(Compare, StrictAndIntegersWantTheSameBits) {
  const double next = std::nextafter(1.0, 2.0);
  EXPECT_EQ(match({5}, {1}, {1}, kExact), Match::Same);
  EXPECT_EQ(match({5}, {1}, {next}, kExact), Match::Wrong);
  EXPECT_EQ(match({5}, {0.0}, {-0.0}, kExact), Match::Wrong);
  EXPECT_EQ(match({5}, {NAN}, {-NAN}, kExact), Match::Same);
  EXPECT_EQ(match({5}, {1}, {next}, kReorder, Type::I64), Match::Wrong);
}

TEST(Compare, ErrorsAreMeasuredAgainstTheLargestResult) {
  EXPECT_EQ(match({5, 5}, {100, 1e-20}, {100, 1e-13}, kReorder), Match::Same);
  EXPECT_EQ(match({5, 5}, {100, 1e-20}, {100, 1e-9}, kReorder), Match::Inexact);
}

TEST(Compare, UntouchedElementsNeitherGiveNorGetAllowance) {
  EXPECT_EQ(match({1e300, 5}, {1e300, 1}, {1e300, 2}, kReorder), Match::Inexact);
  EXPECT_EQ(match({0, 5}, {0, 100}, {1e-13, 100}, kReorder), Match::Inexact);
}

TEST(Compare, SpecialValuesMustMatch) {
  EXPECT_EQ(match({5, 5}, {INFINITY, 1}, {INFINITY, 2}, kReorder), Match::Inexact);
  EXPECT_EQ(match({5}, {INFINITY}, {-INFINITY}, kReorder), Match::Inexact);
  EXPECT_EQ(match({5}, {NAN}, {1}, kReorder), Match::Inexact);
  EXPECT_EQ(match({5}, {1}, {NAN}, kReorder), Match::Inexact);
}

TEST(Compare, MembersBetweenElementsAreLeftToTheirOwnArrays) {
  const std::vector<Output> everyOther = {{"n", Type::I8, "....", "a1b2", /*pitch=*/2}};
  EXPECT_EQ(compare(everyOther, "a3b4", kExact).match, Match::Same);
  EXPECT_EQ(compare(everyOther, "a1c2", kExact).match, Match::Wrong);
}

TEST(Compare, MissingOutputsAreWrong) {
  EXPECT_EQ(match({5, 5}, {1}, {1, 1}, kReorder), Match::Wrong);
}

}  // namespace
}  // namespace lw

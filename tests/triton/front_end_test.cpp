// The front end on TTIR as Triton prints it. tests/python compares results with Triton's own.

#include <gmock/gmock.h>

#include "support/error.h"
#include "triton/instance.h"
#include "triton/survey/survey.h"

namespace lw::triton {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// i = tl.arange(0, 8); v = tl.load(x + i, i < n); tl.store(y + i, v + v, i < n)
constexpr std::string_view kDouble = R"ttir(
#loc = loc("twice.py":4:1)
"builtin.module"() ({
  "tt.func"() <{function_type = (!tt.ptr<f32>, !tt.ptr<f32>, i32) -> (), sym_name = "twice", sym_visibility = "public"}> ({
  ^bb0(%x: !tt.ptr<f32> loc("x"(#loc)), %y: !tt.ptr<f32> loc("y"(#loc)), %n: i32 loc("n"(#loc))):
    %i = "tt.make_range"() <{end = 8 : i32, start = 0 : i32}> : () -> tensor<8xi32> loc(#loc)
    %0 = "tt.splat"(%n) : (i32) -> tensor<8xi32> loc(#loc)
    %live = "arith.cmpi"(%i, %0) <{predicate = 2 : i64}> : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1> loc(#loc)
    %1 = "tt.splat"(%x) : (!tt.ptr<f32>) -> tensor<8x!tt.ptr<f32>> loc(#loc)
    %2 = "tt.addptr"(%1, %i) : (tensor<8x!tt.ptr<f32>>, tensor<8xi32>) -> tensor<8x!tt.ptr<f32>> loc(#loc)
    %v = "tt.load"(%2, %live) <{isVolatile = false, operandSegmentSizes = array<i32: 1, 1, 0>}> {new.hint = #tt.x<"}", [1]>} : (tensor<8x!tt.ptr<f32>>, tensor<8xi1>) -> tensor<8xf32> loc(#loc)
    %3 = "arith.addf"(%v, %v) <{fastmath = #arith.fastmath<none>}> : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32> loc(#loc3)
    %4 = "tt.splat"(%y) : (!tt.ptr<f32>) -> tensor<8x!tt.ptr<f32>> loc(#loc)
    %5 = "tt.addptr"(%4, %i) : (tensor<8x!tt.ptr<f32>>, tensor<8xi32>) -> tensor<8x!tt.ptr<f32>> loc(#loc)
    "tt.store"(%5, %3, %live) : (tensor<8x!tt.ptr<f32>>, tensor<8xf32>, tensor<8xi1>) -> () loc(#loc)
    "tt.return"() : () -> () loc(#loc)
  }) {noinline = false} : () -> () loc(#loc)
}) {generic = true} : () -> () loc(#loc)
#loc1 = loc("site-packages/triton/language/standard.py":9:1)
#loc2 = loc("twice.py":7:5)
#loc3 = loc(callsite(#loc1 at #loc2))
)ttir";

int nestsIn(const Instance& instance) {
  int count = 0;
  for (const Stmt& stmt : instance.region.body) count += std::holds_alternative<For>(stmt.node);
  return count;
}

TEST(TritonFrontEnd, ALoadJoinsItsStoreUnlessTheArraysMayOverlap) {
  const TtirModule module = parseTtir(kDouble);
  const Instance apart = lowerKernel(module, {});
  EXPECT_EQ(nestsIn(apart), 1);
  EXPECT_THAT(apart.read, ElementsAre(0));
  EXPECT_THAT(apart.written, ElementsAre(1));
  EXPECT_EQ(nestsIn(lowerKernel(module, {.mayOverlap = true})), 2);
}

TEST(TritonFrontEnd, TheSurveyFindsWhatAMaskBounds) {
  const std::vector<int64_t> arguments = {0, 0, 37};
  const KernelSurvey survey = surveyKernel(parseTtir(kDouble), arguments, {0, 0, 0});
  ASSERT_EQ(survey.sightings.size(), 3);
  EXPECT_EQ(survey.sightings[0].extent, 37);
  EXPECT_THAT(survey.sightings[2].ranges, ElementsAre(8));
  EXPECT_THAT(survey.sightings[2].unmasked, ElementsAre());
  EXPECT_THAT(survey.sizes, ElementsAre(2));
}

TEST(TritonFrontEnd, AnUnknownOperationIsNamedAtTheUsersLine) {
  std::string text(kDouble);
  text.replace(text.find("arith.addf"), 10, "tt.novelty");
  EXPECT_THAT(
      [&] { lowerKernel(parseTtir(text), {}); },
      testing::ThrowsMessage<InputError>(HasSubstr("twice.py:7: the operation tt.novelty")));
}

TEST(TritonFrontEnd, TextThatIsCutShortIsRefused) {
  for (size_t length = 0; length < kDouble.rfind("-> ()"); ++length)
    EXPECT_THROW(parseTtir(kDouble.substr(0, length)), InputError) << length;
}

}  // namespace
}  // namespace lw::triton

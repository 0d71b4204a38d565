#include "ir/serialise.h"

#include <gmock/gmock.h>

#include <cmath>

#include "support/error.h"

namespace lw {
namespace {

using enum Type;

Descriptor withEverything() {
  const Expr i = variable("i", U32), t = variable("t", F32);
  const Expr element = load("a", F32, {i, indexOf(Affine::of("n") * 2 + 1)});
  const Block body = {
      {Declare{"t", F32}, 4},
      {Assign{t, call("fmaxf", F32, {element, cast(F32, load("one", F64, {}))})}, 5},
      {If{make(Op::Less, {t, real(-0.0, F32)}), {{Assign{element, real(NAN, F32)}}}, {}}, 6}};
  return {
      {.file = "dir/\"odd\" name.c",
       .function = "f",
       .line = 2,
       .scalars = {{"n", I64}, {"i", U32, true, true}},
       .arrays = {{"a", F32, {integer(1), variable("n", I64)}, true, true}, {"one", F64}},
       .cells = {{8, true}},
       .body = {{For{i, false, integer(9, U32), i, -3, body}, 3}},
       .hints = {"avx2", {{"n", 4000}}, 8},
       .signedWraps = true,
       .mathErrno = false},
      {{"ccache", "gcc"}, {"-O2", "-g"}, "gcc-12", Target::named("neon"), FpMode::Strict, true}};
}

TEST(Serialise, KeepsEverything) {
  const Descriptor before = withEverything();
  const Descriptor after = parseDescriptor(serialise(before));
  EXPECT_EQ(serialise(after), serialise(before));
  EXPECT_EQ(toString(after.region), toString(before.region));
  EXPECT_EQ(after.region.file, before.region.file);
  EXPECT_EQ(after.region.hints.maxThreads, 8);
  EXPECT_EQ(after.toolchain.compiler, before.toolchain.compiler);
  EXPECT_EQ(after.toolchain.target.vectorRegisters, 32);
}

TEST(Serialise, KeepsEveryOperator) {
  for (int op = static_cast<int>(Op::Cast); op <= static_cast<int>(Op::Indirect); ++op) {
    const Expr value{static_cast<Op>(op), I64, {integer(INT64_MIN), integer(2)}};
    Descriptor descriptor = withEverything();
    descriptor.region.body = {{Assign{variable("n", I64), value}}};
    const Region region = parseDescriptor(serialise(descriptor)).region;
    EXPECT_EQ(std::get<Assign>(region.body[0].node).value, value);
  }
}

TEST(Serialise, TakesAFileNameThatIsNotUtf8) {
  Descriptor descriptor = withEverything();
  descriptor.region.file = "caf\xe9.c";
  EXPECT_THAT(parseDescriptor(serialise(descriptor)).region.file, testing::StartsWith("caf"));
}

TEST(Serialise, RefusesDamageAndOtherVersions) {
  EXPECT_THROW(parseDescriptor(serialise(withEverything()).substr(0, 100)), InputError);
  EXPECT_THAT([] { parseDescriptor(R"({"version": 99})"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("rebuild")));
}

}  // namespace
}  // namespace lw

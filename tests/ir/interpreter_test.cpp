#include "ir/interpreter.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace lw {
namespace {

using enum Type;

Value valueOf(const Expr& expr) {
  const Region region{.scalars = {{"x", expr.type, true}},
                      .body = {{Assign{variable("x", expr.type), expr}}}};
  std::array<Value, 1> slots{};
  interpret(region, slots);
  return slots[0];
}

int64_t integerResult(Op op, int64_t a, int64_t b, Type type) {
  return valueOf(make(op, {integer(a, type), integer(b, type)})).i;
}

TEST(Interpreter, IntegersFollowTheirType) {
  EXPECT_EQ(integerResult(Op::Divide, -7, 2, I32), -3);
  EXPECT_EQ(integerResult(Op::Remainder, -7, 2, I32), -1);
  EXPECT_EQ(integerResult(Op::FloorDivide, -7, 2, I64), -4);
  EXPECT_EQ(integerResult(Op::Subtract, 0, 1, U32), UINT32_MAX);
  EXPECT_EQ(integerResult(Op::Add, INT32_MAX, 1, I32), INT32_MIN);
  EXPECT_EQ(integerResult(Op::Divide, -2, 2, U64), INT64_MAX);
  EXPECT_EQ(integerResult(Op::Divide, INT64_MIN, -1, I64), INT64_MIN);
  EXPECT_EQ(integerResult(Op::ShiftRight, -8, 1, I32), -4);
  EXPECT_EQ(integerResult(Op::ShiftRight, -1, 63, U64), 1);
  EXPECT_EQ(integerResult(Op::Less, -1, 0, U64), 0);
  EXPECT_EQ(valueOf(make(Op::Complement, {integer(0, U32)})).i, UINT32_MAX);
}

TEST(Interpreter, ConversionsRoundOnce) {
  EXPECT_EQ(valueOf(cast(I8, integer(200, I32))).i, -56);
  EXPECT_EQ(valueOf(cast(I32, real(-2.9, F64))).i, -2);
  EXPECT_EQ(valueOf(cast(U64, real(0x1p63, F64))).i, INT64_MIN);
  EXPECT_EQ(valueOf(cast(F64, integer(-1, U64))).f64, 0x1p64);
  // By way of a double this would be a tie, and would round down.
  EXPECT_EQ(valueOf(cast(F32, integer((1L << 60) + (1L << 36) + 1))).f32, 0x1.000002p60F);
}

TEST(Interpreter, RealsKeepTheirPrecisionAndSpecialValues) {
  EXPECT_EQ(valueOf(make(Op::Add, {real(0x1p24, F32), real(1, F32)})).f32, 0x1p24F);
  EXPECT_TRUE(std::signbit(valueOf(make(Op::Negate, {real(0, F64)})).f64));
  EXPECT_EQ(valueOf(make(Op::NotEqual, {real(NAN, F64), real(NAN, F64)})).i, 1);
  EXPECT_EQ(valueOf(make(Op::Not, {real(-0.0, F32)})).i, 1);
  EXPECT_EQ(valueOf(call("sqrtf", F32, {real(2, F32)})).f32, std::sqrt(2.0F));
}

TEST(Interpreter, EvaluatesOnlyWhatCWould) {
  const Expr undefined = make(Op::Divide, {integer(1, I32), integer(0, I32)});
  EXPECT_THROW(valueOf(undefined), UndefinedBehaviour);
  EXPECT_THROW(valueOf(cast(I32, real(3e9, F64))), UndefinedBehaviour);
  EXPECT_THROW(integerResult(Op::ShiftLeft, 1, 32, I32), UndefinedBehaviour);
  EXPECT_EQ(valueOf(make(Op::And, {integer(0), undefined})).i, 0);
  EXPECT_EQ(valueOf(make(Op::Or, {integer(2), undefined})).i, 1);
  EXPECT_EQ(valueOf(make(Op::Select, {integer(0), undefined, integer(5, I32)})).i, 5);
}

TEST(Interpreter, RunsLoopsOverStridesAndRowPointers) {
  // for (i = 1; i >= 0; i--) flat[i][1] = rows[i][i];
  const Expr i = variable("i", I32);
  const Assign copy{load("flat", I16, {i, integer(1)}), load("rows", I16, {i, i})};
  const Region region{
      .scalars = {{"i", I32, true}, {"pitch", I64}},
      .arrays = {{"flat", I16, {variable("pitch", I64), integer(1)}},
                 {"rows", I16, {integer(1), integer(1)}, true}},
      .body = {{For{
          i, false, integer(1, I32), make(Op::GreaterEqual, {i, integer(0, I32)}), -1, {{copy}}}}}};
  std::array<int16_t, 6> flat{};
  std::array<int16_t, 2> first = {-1, 2}, second = {3, -4};
  std::array rows = {first.data(), second.data()};
  std::array<Value, 4> slots = {
      {{.i = 9}, {.i = 3}, {.p = flat.data()}, {.p = static_cast<void*>(rows.data())}}};
  interpret(region, slots);
  EXPECT_EQ(flat, (std::array<int16_t, 6>{0, -1, 0, 0, -4, 0}));
  EXPECT_EQ(slots[0].i, -1);
}

}  // namespace
}  // namespace lw

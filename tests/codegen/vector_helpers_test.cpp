// Each vector helper, in each shape, must do what a loop over its lanes does.

#include "codegen/vector_helpers.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "codegen/dispatch.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

constexpr std::string_view kSetUp = R"(
static __attribute__((noinline)) int check_{0}(void) {{
  {1} p[64 * 4], q[64];
  {0} a, b;
  {2} m;
  for (int l = 0; l < 64 * 4; ++l) p[l] = ({1})((seed + l * 37) % 101 + 0.25);
  for (int l = 0; l < {3}; ++l) a[l] = p[l], b[l] = q[l] = p[l + 9], m[l] = -((seed + l) % 3 == 0);
)";

std::string checksOf(Shape shape) {
  std::string text =
      fmt::format(kSetUp, shape.name(), cName(shape.type), shape.mask().name(), shape.lanes);
  const auto check = [&](const std::string& operation, const std::string& arguments,
                         const std::string& wanted) {
    text += fmt::format(
        "  for (int l = 0; l < {1}; ++l)\n"
        "    if ({0}({2})[l] != ({3})) return __builtin_printf(\"{0} \");\n",
        shape.helper(operation), shape.lanes, arguments, wanted);
  };
  check("load_if", "p, m", "m[l] ? p[l] : 0");
  check("merge", "m, a, b", "m[l] ? a[l] : b[l]");
  check("every3", "p", "p[3 * l]");
  check("every2_if", "p, m", "m[l] ? p[2 * l] : 0");
  check("reverse", "a", fmt::format("a[{} - l]", shape.lanes - 1));
  text += fmt::format("  {}(q, m, a);\n", shape.helper("store_if"));
  check("load_if", "q, m | ~m", "m[l] ? a[l] : b[l]");
  for (const Type offset : {Type::I32, Type::I64}) {
    const Shape offsets{offset, shape.lanes};
    if (offsets.bytes() > 64) continue;
    text +=
        fmt::format("  {{ {} i; for (int l = 0; l < {}; ++l) i[l] = (l + seed) * 7 % 50 - 20;\n",
                    offsets.name(), shape.lanes);
    check(fmt::format("gather_{}", toString(offset)), "p + 20, i", "p[20 + i[l]]");
    check(fmt::format("gather_{}_if", toString(offset)), "p + 20, i, m", "m[l] ? p[20 + i[l]] : 0");
    text += "  }\n";
  }
  if (isFloat(shape.type))
    check("sqrt", "a", fmt::format("({})__builtin_sqrt(a[l])", cName(shape.type)));
  text += "  a -= 50;\n";
  check("min", "a, b", "b[l] < a[l] ? b[l] : a[l]");
  check("max", "a, b", "a[l] < b[l] ? b[l] : a[l]");
  for (const Type to : {Type::I8, Type::U16, Type::I32, Type::I64, Type::F32, Type::F64}) {
    const bool isDirect =
        isFloat(to) == isFloat(shape.type) || std::min(bytesOf(to), bytesOf(shape.type)) >= 4;
    if (to != shape.type && isDirect && Shape{to, shape.lanes}.bytes() <= 64)
      check(fmt::format("to_{}", toString(to)), "a", fmt::format("({})a[l]", cName(to)));
  }
  if (isFloat(shape.type))
    for (const std::string function : {"floor", "ceil", "trunc", "rint", "nearbyint"})
      check(function, "a", "__builtin_" + function + "(a[l])");
  text += fmt::format("  m ^= m; if ({0}(m)) return 1; m[{1}] = -1; return !{0}(m);\n}}\n",
                      shape.mask().helper("any"), shape.lanes - 1);
  return text;
}

struct Build {
  std::vector<std::string> command;
  int widestBytes;
};

class VectorHelpers : public testing::TestWithParam<Build> {};

TEST_P(VectorHelpers, DoWhatALoopOverTheLanesDoes) {
  auto [command, widestBytes] = GetParam();
  std::string code = "static volatile int seed = 1;\n", calls;
  for (const Type type :
       {Type::I8, Type::U8, Type::I16, Type::I32, Type::U32, Type::I64, Type::F32, Type::F64}) {
    for (Shape shape{type, 2}; shape.bytes() <= widestBytes; shape.lanes *= 2) {
      code += checksOf(shape);
      calls += fmt::format(" | check_{}()", shape.name());
    }
  }
  const TemporaryFolder folder;
  const std::string source = folder.path() / "helpers.c", program = folder.path() / "helpers";
  writeFile(source, printFilePrefix({code + "int main(void) { return 0" + calls + "; }\n"}));
  command.insert(command.end(), {source, "-o", program, "-lm"});
  const Outcome built = run({command, {}, true});
  ASSERT_EQ(built.status, 0) << built.errors.substr(0, 3000);
  const Outcome ran = run({{program}, {}, true});
  EXPECT_EQ(ran.status, 0) << ran.output;
}

INSTANTIATE_TEST_SUITE_P(Compilers, VectorHelpers,
                         testing::Values(Build{{"gcc"}, 16}, Build{{"gcc", "-march=haswell"}, 32},
                                         Build{{"g++", "-march=native"}, 64},
                                         Build{{"clang-19", "-march=haswell"}, 32},
                                         Build{{"clang++-19", "-march=native", "-xc++"}, 64}));

}  // namespace
}  // namespace lw

#include <gmock/gmock.h>

#include "frontend/clang/parse.h"
#include "frontend/prescan.h"
#include "frontend/rewrite.h"

namespace lw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

MarkedSource parse(const std::string& text, const Dialect& dialect = {}) {
  return parseSource("input.c", text, dialect);
}

MarkedSource withClauses(const std::string& clauses) {
  return parse(
      "#define N 8\nint f(int n, int *a) { int s = 0, t = 0, u = 0;\n#pragma omp autotune for " +
      clauses +
      "\nfor (int i = 0; i < N; i++) { t = a[i + 1]; s += t; u = u * 2 + t; } return s; }");
}

std::string errorOf(const std::function<MarkedSource()>& parser) {
  try {
    parser();
  } catch (const SourceError& error) {
    return error.what();
  }
  return "";
}

TEST(Directives, AnErrorShowsItsPlace) {
  EXPECT_EQ(errorOf([] { return withClauses("map(to: b[0:n])"); }),
            "input.c:3:34: error: use of undeclared identifier 'b'\n"
            "    3 | #pragma omp autotune for map(to: b[0:n])\n"
            "      |                                  ^");
}

TEST(Directives, MalformedClausesAreErrors) {
  for (const char* clauses :
       {"nonsense", "map", "map()", "map(into: a)", "map(to: a[0:n)", "map(to: s[0:n])",
        "map(to: a[0:1.5])", "map(to: a[0:n +])", "reduction(/: s)", "reduction(s)", "private(s,)",
        "private(s),", "struct_info(a->x)", "hardware(z80)", "input_size(n)", "input_size(n=t)",
        "thread_count_max(0)"})
    EXPECT_THAT(errorOf([&] { return withClauses(clauses); }), testing::StartsWith("input.c:3:"))
        << clauses;
}

TEST(Directives, StructInfoNamesMembersThroughPointersAndArrays) {
  const auto withMembers = [](const std::string& members) {
    return errorOf([&] {
      return parse(
          "struct B { int x, v[3]; struct { int y; }; struct B *next; } all[9];\n"
          "void f(struct B *body, struct B one) {\n#pragma loopwright struct_info(" +
          members + ")\nfor (int i = 0; i < 9; i++) body[i].x = 0; }");
    });
  };
  EXPECT_EQ(withMembers("body.x, body->y, all.next.x, one.v[0:3], one"), "");
  EXPECT_THAT(withMembers("body.x, all.z"), HasSubstr("3:44: error: no member named 'z'"));
  EXPECT_THAT(withMembers("body.x.y"), HasSubstr("no member named 'y' in 'int'"));
}

TEST(Directives, MisplacedMarkersAreErrors) {
  for (const char* code :
       {"#pragma omp autotune for private(n)\nint x;", "#pragma loopwright\nn = 1;",
        "#pragma omp autotune\nfor (;;);", "#pragma scop", "#pragma endscop"})
    EXPECT_THAT(errorOf([&] { return parse(std::string("void f(int n) {\n") + code + "\n}"); }),
                testing::StartsWith("input.c:2:"))
        << code;
}

TEST(Directives, HintsReachTheRegion) {
  const Hints hints = withClauses("hardware(avx2), input_size(t=N * 2) thread_count_max(N)")
                          .regions.at(0)
                          .bound.region.hints;
  EXPECT_EQ(hints.hardware, "avx2");
  EXPECT_THAT(hints.sizes, ElementsAre(testing::Pair("t", 16)));
  EXPECT_EQ(hints.maxThreads, 8);
}

TEST(Directives, FalseClausesWarnAndChangeNothing) {
  const MarkedSource source = withClauses("reduction(+: u) private(u, s) map(to: a[0:N])");
  EXPECT_THAT(source.warnings,
              ElementsAre(HasSubstr("'u' is not only updated with '+'"), HasSubstr("read before"),
                          HasSubstr("'s' is not private"), HasSubstr("reach subscript 8")));
  EXPECT_EQ(toString(source.regions.at(0).bound.region),
            toString(withClauses("").regions.at(0).bound.region));
}

TEST(Directives, TrueClausesAreQuiet) {
  EXPECT_THAT(withClauses("reduction(+: s) private(t) map(to: a[1:N], a[:n])").warnings, IsEmpty());
}

TEST(Regions, AScopIsSplitAtItsDeclarations) {
  const MarkedSource source = parse(R"(void f(int *a) {
#pragma scop
  int x = 1;
  for (int i = 0; i < 9; i++) a[i] = x;
  int y = a[3];
  a[0] = 0;
  for (int i = 1; i < 9; i++) a[i] = y;
#pragma endscop
})");
  ASSERT_EQ(source.regions.size(), 2);
  EXPECT_EQ(source.regions[0].line, 2);
  EXPECT_EQ(source.regions[1].line, 6);
  EXPECT_EQ(source.regions[1].bound.region.body.size(), 2);
}

TEST(Regions, ANestedMarkerKnowsItsParent) {
  const MarkedSource source = parse(R"(#define T _Pragma("loopwright")
    void f(int *a) { T for (int i = 0; i < 9; i++) T for (int j = 0; j < 9; j++) a[j] = 0;
                     a[0] = 1; T for (int i = 0; i < 9; i++) a[i] = 0; })");
  ASSERT_EQ(source.regions.size(), 3);
  EXPECT_EQ(source.regions[1].parent, 0);
  EXPECT_EQ(source.regions[2].parent, std::nullopt);
}

TEST(Dialects, UserCodeSeesTheOtherCompilersMacros) {
  const MarkedSource source = parse(R"(#include <math.h>
#if defined __clang__ || defined __has_feature || __GNUC__ != 12
#error wrong compiler
#endif
)",
                                    {.predefined = {{"__GNUC__", " 12"}}});
  EXPECT_EQ(source.parseError, std::nullopt);
}

TEST(Dialects, AnErrorOutsideTheDirectivesIsLeftToTheCompiler) {
  EXPECT_THAT(parse("int f(void) { return x; }").parseError.value_or(""),
              HasSubstr("input.c:1:22"));
}

/// The text with each region in angle brackets.
std::string bracketed(const std::string& text) {
  const MarkedSource source = parse(text);
  std::vector<Splice> splices;
  for (size_t i = 0; i < source.regions.size(); ++i)
    if (!source.regions[i].refusal) splices.push_back({i, "<<", ">>"});
  const std::string result = Rewriter(source, splices).sourceText("", "");
  return result.substr(result.find("\"\n") + 2);
}

TEST(Rewriting, KeepsLinesAndDropsTheByteOrderMark) {
  EXPECT_EQ(bracketed("\xEF\xBB\xBFvoid f(int *a) {\r\n#pragma loopwright \\\r\n map(a)\r\n"
                      "for (int i = 0; i < 9; i++) a[i] = 0; a[0] = 1; }"),
            "void f(int *a) {\r\n<<\r\n\r\nfor (int i = 0; i < 9; i++) a[i] = 0;>> a[0] = 1; }");
}

TEST(Rewriting, NestsSplicesThatShareAPlace) {
  const MarkedSource source = parse(
      "#define T _Pragma(\"loopwright\")\nvoid f(int *a) {T for (int i = 0; i < 9; i++) a[i] = 0;"
      "T for (int i = 0; i < 9; i++) a[i]++;}");
  ASSERT_EQ(source.regions.at(0).origin, MarkedRegion::Origin::Joint);
  EXPECT_THAT(Rewriter(source, {{0, "<", ">"}, {1, "(", ")"}, {2, "[", "]"}}).sourceText("", ""),
              testing::ContainsRegex(R"(\{<\( +for .* = 0;\)\[ +for .*\+\+;\]>\})"));
}

TEST(Rewriting, LeavesALoopPragmaOnItsLoop) {
  EXPECT_EQ(
      bracketed("void f(int *a) {\n#pragma GCC unroll 2\n#pragma loopwright map(a)\n"
                "for (int i = 0; i < 9; i++) {} }"),
      "void f(int *a) {\n<<\n#line 2\n#pragma GCC unroll 2\n\nfor (int i = 0; i < 9; i++) {}>> }");
}

TEST(Rewriting, WritesOutAMacroThatHoldsRegions) {
  EXPECT_THAT(
      bracketed(
          "#define L(x) _Pragma(\"loopwright\") _Pragma(\"GCC ivdep\") for (; x; x--);\n"
          "#define TWO(x, y) L(x) L(y) x = __COUNTER__;\nvoid f(int a, int b) { TWO(a,\nb) }"),
      testing::EndsWith(
          "{ << _Pragma(\"GCC ivdep\") for ( ; a ; a -- ) ; >><<_Pragma(\"GCC ivdep\") "
          "for ( ; b ; b -- ) ; >>a = 0 ; lw_count(__COUNTER__) \n }"));
}

TEST(Rewriting, LeavesAMacroThatWouldExpandTwice) {
  const std::string text =
      "int n;\n#define n (n + 1)\n"
      "#define L _Pragma(\"loopwright\") for (int i = 0; i < n; i++) a[i] = 0;\nvoid f(int *a) { L "
      "}";
  EXPECT_EQ(bracketed(text), text);
}

TEST(Prescan, LooksPastCommentsOnly) {
  EXPECT_FALSE(mentionsMarker("// #pragma scop\n/* loopwright */ int scope, autotuner;"));
  EXPECT_TRUE(mentionsMarker("char *s = \"/*\"; _Pragma(\"omp autotune for\")"));
}

}  // namespace
}  // namespace lw

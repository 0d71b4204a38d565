#include <gmock/gmock.h>

#include "frontend/clang/parse.h"

namespace lw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// `@` in the text stands for a marker.
MarkedRegion firstRegion(std::string text, const Dialect& dialect = {}) {
  text.replace(text.find('@'), 1, "_Pragma(\"loopwright\") ");
  const MarkedSource source = parseSource("input.c", text, dialect);
  EXPECT_EQ(source.parseError, std::nullopt);
  return source.regions.at(0);
}

BoundRegion bound(const std::string& text) {
  const MarkedRegion marked = firstRegion(text);
  if (marked.refusal) throw Refusal(*marked.refusal);
  return marked.bound;
}

std::string lowered(const std::string& text) { return toString(bound(text).region); }

std::string refusalOf(const std::string& text, const Dialect& dialect = {}) {
  const MarkedRegion marked = firstRegion(text, dialect);
  return marked.refusal ? marked.refusal->what() : "";
}

TEST(Lowering, VariableLengthArraysTakeTheirStrideFromTheType) {
  const BoundRegion result = bound(R"(void f(int n, double A[restrict n][n], const float *x) {
    @for (int i = 0; i < n; i++) for (int j = n - 1; j >= 0; j -= 2) A[i][j] += x[j]; })");
  EXPECT_EQ(toString(result.region), R"(input i32 n
input i64 A_stride
array restrict f64 A[*A_stride][*1]
array f32 x[*1]
for (i32 i = 0; i < n; i += 1)
  for (i32 j = n - 1; j >= 0; j += -2)
    A[i][j] = A[i][j] + (f64)x[j]
)");
  EXPECT_THAT(result.arguments,
              ElementsAre("n", "(sizeof(A[0]) / (sizeof(A[0][0])))", "&A[0][0]", "&x[0]"));
  EXPECT_THAT(result.region.cells, IsEmpty());
}

TEST(Lowering, ConvertsExactlyAsC) {
  EXPECT_THAT(lowered(R"(void f(unsigned char *c, float *x, long s) {
    @for (int i = 0; i < 4; i++) { c[i]++, c[i] <<= s; x[i] *= 0.5; } })"),
              HasSubstr("c[i] = (u8)((i32)c[i] + 1)\n  c[i] = (u8)((i32)c[i] << s)\n"
                        "  x[i] = (f32)((f64)x[i] * 0.5)\n"));
}

TEST(Lowering, ChainedAssignmentPassesOnTheConvertedValue) {
  EXPECT_THAT(lowered("void f(char *c, int *a) { @for (int i = 0; i < 4; i++) a[i] = c[i] = *a; }"),
              HasSubstr("assigned = (i8)a[0]\n  c[i] = assigned\n  a[i] = (i32)assigned\n"));
}

TEST(Lowering, FoldsConstants) {
  EXPECT_THAT(lowered(R"(#include <math.h>
    enum { K = 3 }; static const int n = K * sizeof(short);
    void f(float *a) { @for (int i = 0; i < n; i++) a[i] = fminf(a[i], -INFINITY); })"),
              HasSubstr("i < 6; i += 1)\n  a[i] = fminf(a[i], -inf)"));
}

TEST(Lowering, LocalPointersKeepTheOffsetTheyWereMadeWith) {
  EXPECT_THAT(lowered(R"(void f(int k, double *a, double **B) { @for (int i = 0; i < 4; i++) {
    const double *row = a + k; double *r = B[i]; k *= 2; r[1] = *(row + 2); } })"),
              testing::AllOf(HasSubstr("rows f64 B[*1][*1]"), HasSubstr("row_offset = (i64)k\n"),
                             HasSubstr("B[i][1] = a[row_offset + 2]")));
}

TEST(Lowering, MembersAreHoistedBehindANullTestUnlessWritten) {
  const BoundRegion result = bound(R"(struct W { int n; double sum, *p; };
    void f(struct W *w) { @for (int i = 0; i < w->n; i++) w->sum += w->p[i]; })");
  EXPECT_THAT(toString(result.region), testing::StartsWith("input i32 w_n\narray f64 w_sum\n"));
  EXPECT_THAT(result.arguments,
              ElementsAre("w[0].n", "w ? &w[0].sum : 0", "&w[0].p[0]", "&w[0].p", "&w[0].n"));
  EXPECT_EQ(result.precondition, "w");
}

TEST(Lowering, MembersOfAnArrayOfStructsAreDisjointStridedArrays) {
  EXPECT_THAT(lowered(R"(struct P { double x; float v; };
    void f(struct P *p, float *g) { @for (int i = 0; i < 9; i++) p[i].x += p[i].v * g[i]; })"),
              HasSubstr("array restrict f64 p_x[*2]\narray restrict f32 p_v[*4]\narray f32 g"));
}

TEST(Lowering, MembersOfAUnionMayOverlap) {
  EXPECT_THAT(lowered(R"(union U { int a, b; };
    void f(union U *restrict p) { @for (int i = 1; i < 9; i++) p[i].a = p[i - 1].b; })"),
              testing::Not(HasSubstr("restrict")));
}

TEST(Lowering, ReachableVariablesGetCells) {
  const BoundRegion result = bound(R"(int n, *table; void g(int *);
    void f(int m, int k, const int c) { g(&m); @for (int i = 0; i < n; i++) table[i] = m + k + c; })");
  EXPECT_THAT(result.arguments, ElementsAre("n", "m", "k", "c", "&table[0]", "&table", "&n", "&m"));
}

TEST(Lowering, AWrittenGlobalIsStoredOnlyWhereTheLoopStoresIt) {
  EXPECT_THAT(
      lowered("int seen; void f(int *a) { @for (int i = 0; i < 9; i++) if (a[i]) seen = 1; }"),
      HasSubstr("array i32 seen\n"));
}

TEST(Lowering, ContinueGuardsTheRestOfTheBody) {
  EXPECT_THAT(
      lowered(
          "void f(int *a) { @for (int i = 0; i < 9; i++) { if (i == 3) continue; a[i] = 1; } }"),
      HasSubstr("  if (!(i == 3))\n    a[i] = 1\n"));
}

TEST(Lowering, NamesNeitherHideEachOtherNorLookLikeOurs) {
  EXPECT_THAT(lowered(R"(void f(int *lw_a) {
    @for (int i = 0; i < 9; i++) for (int i = 0; i < 3; i++) lw_a[i]++; })"),
              HasSubstr("user_lw_a[i_2] = user_lw_a[i_2] + 1"));
}

TEST(Counters, AStepThatIsNotConstantGivesATripCountUnlessOverflowIsDefined) {
  const std::string text =
      "void f(int n, int s, int *a) { @for (int i = 0; i < n; i += s) a[i] = 0; }";
  EXPECT_THAT(lowered(text), HasSubstr("turn < (0 < n ? ((i64)n - 1) / (i64)s + 1 : 0);"));
  EXPECT_THAT(toString(firstRegion(text, {.signedWraps = true}).bound.region),
              HasSubstr("(i32)(turn * (i64)s) < n;"));
}

TEST(Counters, ACountdownStartsFromACopyOfItsVariable) {
  const BoundRegion result = bound("void f(int n, int *a) { @while (n--) a[n] = 0; }");
  EXPECT_THAT(toString(result.region), HasSubstr("for (i32 n_2 = n_start; n_2 != 0; n_2 += -1)"));
  EXPECT_THAT(result.arguments, ElementsAre("n", "n", "&a[0]"));
}

TEST(Counters, ALoopThatIsLeftEarlyKeepsACounter) {
  EXPECT_THAT(
      lowered("void f(int n, int *a) { int i; @for (i = 0; i < n; i++) if (!a[i]--) break; }"),
      HasSubstr("for (i32 i_2 = 0; !done && i_2 < n; i_2 += 1)"));
}

bool isLiveOut(const std::string& before, const std::string& after) {
  const std::string text = "void g(int), h(int *); void f(int n, int *a) { int i = 0; " + before +
                           "@for (i = 0; i < n; i++) a[i] = 0;" + after + "}";
  return bound(text).region.scalars.at(0).liveOut;
}

TEST(Liveness, ACounterThatIsSetAgainIsDead) {
  EXPECT_FALSE(isLiveOut("", ""));
  EXPECT_FALSE(isLiveOut("", "for (i = 0; i < n; i++) g(i); g(i);"));
  EXPECT_FALSE(
      isLiveOut("while (n--) {", "for (int t = 0; t < n; t++) for (i = 0; i < t; i++) g(i); }"));
  EXPECT_FALSE(isLiveOut("", "for (int i = 0; i < n; i++) g(i);"));
}

TEST(Liveness, AnyPathToAReadKeepsItLive) {
  EXPECT_TRUE(isLiveOut("", "if (n) i = 0; g(i);"));
  EXPECT_TRUE(isLiveOut("while (n--) { g(i);", "}"));
  EXPECT_TRUE(isLiveOut("for (;;) {", "if (n) break; i = 0; } g(i);"));
  EXPECT_TRUE(isLiveOut("again: g(i);", "if (n--) goto again;"));
  EXPECT_TRUE(isLiveOut("", "do g(i); while ((i = n--));"));
  EXPECT_TRUE(isLiveOut("h(&i);", ""));
  EXPECT_TRUE(isLiveOut("", "h(((int (*)[i])a)[1]);"));
  EXPECT_TRUE(isLiveOut("", "\n#pragma omp parallel for\nfor (i = 0; i < n; i++) g(0); g(i);"));
}

TEST(Refusals, NameTheReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"a[i] = *v;", "volatile"},
      {"a[i] = atomic;", "_Atomic"},
      {"a[i] = wide;", "long double"},
      {"a[i] = bits.b;", "bit-field"},
      {"a[i] = local;", "thread-local"},
      {"a[i] = ((char *)a)[i];", "converts a pointer"},
      {"return;", "return"},
      {"{ static int s; s++; }", "static"},
      {"{ int t[i + 1]; }", "variable-length"},
      {"*shared++ = 0;", "changes the pointer 'shared'"},
      {"{ int *t = a; a = b; b = t; }", "from one array to another"},
      {"{ int *p; if (i) *p = 0; p = a; }", "before it is set"},
      {"a[i] = unseen(i);", "it calls 'unseen'"},
      {"a[i] = down(i);", "it calls 'down', where it calls 'down', which is recursive"},
      {"a[i] = weak(i);", "weak"},
      {"a[i] = bump(b) - bump(b);", "one operand changes 'b'"},
      {"a[i] = hidden();", "'seed' cannot be named"},
      {"a[i] = later();", "'late' cannot be named"},
      {"a[i] = inside(box);", "'Box' is defined only after the loop"},
      {"add(a);", "omp atomic"},
      {"__builtin_memset(a, 0, i);", "multiple of the size"},
      {"__builtin_memset(a, i, 4);", "no known value"},
      {"switch (i) { case 0: if (a[i]) { case 1: a[i] = 0; } }", "label"},
      {"{ union Bits u; u.f = 1; a[i] = u.i; }", "union"},
  };
  for (const auto& [body, reason] : cases)
    EXPECT_THAT(refusalOf(std::string(R"(volatile int *v; _Atomic int atomic; long double wide;
      struct { int b : 3; } bits; _Thread_local int local; int *shared, seed; struct Box *box;
      union Bits { int i; float f; };
      int unseen(int), later(void), inside(struct Box *);
      static int down(int x) { return x ? down(x - 1) : 0; }
      __attribute__((weak)) int weak(int x) { return x; }
      static int bump(int *p) { return ++*p; }
      static int hidden(void) { return seed; }
      static void add(int *p) { _Pragma("omp atomic") ++*p; }
      void f(int *a, int *b, int seed) { @for (int i = 0; i < 9; i++) )") +
                          body + R"(}
      int late; int later(void) { return late; }
      struct Box { int x; }; int inside(struct Box *p) { return p->x; })"),
                HasSubstr(reason));
}

TEST(Refusals, NameTheLineOfTheCall) {
  EXPECT_EQ(firstRegion("void g(void); void h(void) { g(); }\n"
                        "void f(int *a) { @for (int i = 0; i < 9; i++) {\na[i] = 0;\nh(); } }")
                .refusal->line,
            4);
}

TEST(Refusals, AnExportedFunctionOfASharedLibraryIsNotInlined) {
  const std::string text =
      " int g(int x) { return x; }"
      "void f(int *a) { @for (int i = 0; i < 9; i++) a[i] = g(i); }";
  const Dialect shared{.predefined = {{"__PIC__", " 2"}}};
  EXPECT_THAT(refusalOf(text, shared), HasSubstr("another library could replace"));
  EXPECT_EQ(refusalOf("static" + text, shared), "");
  EXPECT_EQ(refusalOf(text), "");
}

std::string underOpenMp(const std::string& code) {
  return refusalOf(
      "int mine;\n#pragma omp threadprivate(mine)\n"
      "int f(int n, int *a) { int i, t = 0, s = 0;\n" +
          code + "\nreturn s; }",
      {.openmp = true});
}

TEST(OpenMp, ALoopThatMeansTheSameIsTaken) {
  EXPECT_EQ(underOpenMp("@\n#pragma omp parallel for private(t) reduction(+: s) schedule(static)\n"
                        "for (i = 0; i < n; i++) { t = a[i]; s += t * t; }"),
            "");
  EXPECT_EQ(underOpenMp("@\n#pragma omp parallel for reduction(max: s)\n"
                        "for (i = 0; i < n; i++) if (a[i] > s) s = a[i];"),
            "");
}

TEST(OpenMp, PrivateVariablesAreDeclaredInTheBody) {
  const MarkedRegion marked = firstRegion(
      "int f(int n, int *a) { int i, t, s = 0; @\n#pragma omp parallel for private(t) "
      "reduction(+: s)\nfor (i = 0; i < n; i++) { t = a[i]; s += t; } return s + t + i; }",
      {.openmp = true});
  EXPECT_EQ(toString(marked.bound.region), R"(input i32 n
output i32 s
array i32 a[*1]
parallel for (i32 i = 0; i < n; i += 1)
  i32 t
  t = a[i]
  s = s + t
)");
  EXPECT_THAT(std::get<For>(marked.bound.region.body[0].node).sharing->reductions,
              ElementsAre("s"));
}

TEST(OpenMp, ALoopThatMeansSomethingElseIsRefused) {
  const std::string loop = "\nfor (i = 0; i < n; i++) ";
  EXPECT_THAT(underOpenMp("@{\n#pragma omp for" + loop + "a[i] = 0; }"), HasSubstr("omp for"));
  EXPECT_THAT(underOpenMp("@\n#pragma omp parallel for reduction(+: s)" + loop + "a[i] = s += 1;"),
              HasSubstr("'reduction'"));
  EXPECT_THAT(underOpenMp("#pragma omp parallel for collapse(2)\nfor (t = 0; t < n; t++) @" + loop +
                          "a[i] = 0;"),
              HasSubstr("collapse"));
  EXPECT_THAT(underOpenMp("@" + loop + "a[i] = mine;"), HasSubstr("threadprivate"));
}

TEST(Cxx, AnInstantiationIsToldByItsArguments) {
  const MarkedRegion marked = firstRegion(
      "namespace n { template <class> struct Box { int v; }; }\n"
      "template <class T, int N> void f(T *a) { @for (int i = 0; i < N; i++) a[i].v = 0; }\n"
      "template void f<n::Box<const char *>, 9>(n::Box<const char *> *);",
      {.flags = {"-xc++"}});
  EXPECT_THAT(marked.instanceTests,
              ElementsAre("__is_same(T, ::n::Box< char const * >)", "(unsigned long)N == 9UL"));
}

TEST(Cxx, PrivateMembersAreReadAtTheirOffsets) {
  const MarkedRegion marked = firstRegion(R"(
    class Row { long pad; int *data; public: int &operator[](int i) { return data[i]; } };
    void f(Row &r) { @for (int i = 0; i < 9; i++) r[i] += 1; })",
                                          {.flags = {"-xc++"}});
  EXPECT_THAT(toString(marked.bound.region), HasSubstr("r_data[i] = r_data[i] + 1"));
  EXPECT_EQ(marked.bound.precondition, "sizeof(r) == 16");
  EXPECT_THAT(marked.bound.arguments,
              ElementsAre("(*(lw_any_pointer *)((char *)__builtin_addressof(r) + 8))",
                          "((char *)__builtin_addressof(r) + 8)"));
}

TEST(Cxx, CallsThatMayMeanSomethingElseAreRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"a[i] = base.get();", "virtual"},
      {"a[i] = stale();", "captured"},
      {"{ Guard guard; }", "destructor"},
      {"try { a[i] = 1; } catch (...) {}", "exception"},
  };
  for (const auto& [body, reason] : cases)
    EXPECT_THAT(refusalOf(std::string(R"(struct Base { virtual int get() { return 1; } };
      struct Guard { ~Guard(); };
      void f(int *a, int k, Base &base) { auto stale = [k] { return k; }; k++;
        @for (int i = 0; i < 9; i++) )") +
                              body + "}",
                          {.flags = {"-xc++"}}),
                HasSubstr(reason));
}

TEST(Cxx, ReferencesAndMembersGetCells) {
  const MarkedRegion marked = firstRegion(
      "struct S { int n; void f(const double &x, double *a) { @for (int i = 0; i < n; ++i) a[i] = "
      "x; } };",
      {.flags = {"-xc++"}});
  EXPECT_THAT(marked.bound.arguments, ElementsAre("this[0].n", "x", "&a[0]", "&this[0].n", "&x"));
}

}  // namespace
}  // namespace lw

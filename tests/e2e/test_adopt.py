"""Which statements become regions: adopted loops, templates, headers and adjacent nests."""

import json
from typing import Any

import pytest
from workspace import ROOT, Workspace

COMPILERS = pytest.mark.parametrize("cc", ["gcc", "clang-19"])
CXX = {"gcc": "g++", "clang-19": "clang++-19"}
STRICT = ["-O2", "-fopenmp", "-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"]
CASES = ROOT / "tests/programs/cases"


@pytest.fixture(autouse=True)
def three_threads(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def explained(work: Workspace, *words: Any) -> list[dict[str, Any]]:
    return list(json.loads(work.tool("explain", "--json", *words).stdout)["regions"])


def optimised(work: Workspace) -> list[tuple[str, int]]:
    return sorted((r["function"], r["line"]) for r in work.profile("./app") if r["optimised_calls"])


@COMPILERS
@pytest.mark.parametrize(
    ("case", "taken"), [("openmp_parallel_for_clauses.c", 5), ("openmp_for_in_a_team.c", 3)]
)
def test_openmp_loops_are_taken_and_fall_back_to_themselves(
    work: Workspace, cc: str, case: str, taken: int
) -> None:
    work.run(cc, *STRICT, CASES / case, "-o", "plain")
    work.tool("--adopt=openmp", "--pick=random:1", cc, *STRICT, CASES / case, "-o", "app")
    wanted = work.run("./plain").stdout
    assert work.run("./app").stdout == wanted
    assert work.run("./app", env={"LOOPWRIGHT_OFF": "1"}).stdout == wanted
    assert len(work.profile("./app")) == taken


def test_the_fallback_keeps_the_directive(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        void f(int n, float *a, float *b) {
        #pragma omp parallel for schedule(static)
          for (int i = 0; i < n; i++) a[i] = b[i];
        }
        """,
    )
    text = work.tool("--adopt=openmp", "emit", "app.c", "-o", "-").stdout
    assert "lw_enter(" in text
    assert "\n#pragma omp parallel for schedule(static)\n  for (int i = 0; i < n; i++)" in text


REFUSALS = {
    "parallel for ordered": ("a[i] = 0;", "'ordered'"),
    "parallel for default(firstprivate)": ("a[i] = 0;", "'default(firstprivate)'"),
    "parallel for linear(t)": ("a[i] = t++;", "'linear(t)'"),
    "parallel for if(next())": ("a[i] = 0;", "'if"),
    "parallel for firstprivate(t)": ("a[i] = t += 1;", "'firstprivate'"),
    "parallel for firstprivate(a)": ("*a++ = 0;", "copy of the pointer 'a'"),
    "parallel for lastprivate(t)": ("if (a[i]) t = i;", "'lastprivate'"),
    "parallel for reduction(+: t)": ("a[i] = t += 1;", "'reduction'"),
    "parallel for schedule(dynamic)": ("for (int j = 0; j < a[i]; j++) b[i] += j;", "'schedule'"),
    "parallel for shared(a)": ("a[i] = mine;", "threadprivate"),
    "parallel for": ("a[i] = omp_get_thread_num();", "omp_get_thread_num"),
    "for schedule(dynamic)": ("a[i] = 0;", "'schedule(dynamic)'"),
    "for lastprivate(t)": ("t = a[i];", "'lastprivate(t)'"),
    "for collapse(2)": ("for (int j = 0; j < n; j++) a[i * n + j] = 0;", "'collapse(2)'"),
}


def test_what_cannot_be_adopted_is_named_by_explain_and_summed_up_by_a_build(
    work: Workspace,
) -> None:
    text = "#include <omp.h>\nint next(void), t, mine, b[99];\n#pragma omp threadprivate(mine)\n"
    for number, (directive, (body, _)) in enumerate(REFUSALS.items()):
        text += f"void f{number}(int n, int *a) {{\n#pragma omp {directive}\n"
        text += f"for (int i = 0; i < n; i++) {body} }}\n"
    work.write("app.c", text)
    regions = explained(work, "--adopt=openmp", "app.c")
    for region, (_, reason) in zip(regions, REFUSALS.values(), strict=True):
        assert reason in region["reason"]
    assert work.tool("--adopt=openmp", "--frozen", "gcc", "-fopenmp", "-c", "app.c").stderr == (
        "app.c: remark: 14 of 14 adopted loops left as written; `loopwright explain` says why\n"
    )


def test_without_openmp_a_directive_asserts_nothing(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #include <stdio.h>
        int a[900];
        int main(void) {
          int i, t = 0;
        #pragma omp parallel for private(t)
          for (i = 1; i < 900; i++) t = a[i - 1], a[i] = t + 2;
          printf("%d %d %d", a[899], i, t);
        }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:2", "gcc", "-O2", "app.c", "-o", "app")
    assert work.run("./app").stdout == "1798 900 1796"
    assert [r["line"] for r in work.profile("./app")] == [5]


def test_a_false_if_clause_withdraws_the_assertion(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #include <stdio.h>
        int a[2000];
        void shift(int by) {
        #pragma omp parallel for if (by >= 1000)
          for (int i = 0; i < 1000; i++) a[i + by] = a[i] + 1;
        }
        int main(void) { shift(1), shift(1000); printf("%d %d", a[999], a[1999]); }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:1", "gcc", *STRICT, "app.c", "-o", "app")
    assert work.run("./app").stdout == "999 1000"
    assert [(r["calls"], r["optimised_calls"]) for r in work.profile("./app")] == [(2, 1)]


NAMED = """
    #include <cstdio>
    static float a[600], b[600];
    namespace heat { struct Rod {
      void step(float *p) { for (int i = 0; i < 600; i++) p[i] += 1; }
      void step(float *p, float by) { for (int i = 0; i < 600; i++) p[i] *= by; }
    }; }
    void step() { for (int i = 0; i < 600; i++) b[i] = a[i] + b[i]; }
    void solve() {
      for (int t = 0; t < 2; t++) {
        std::printf("%g ", b[5]);
        for (int i = 0; i < 600; i++) b[i] += a[i];
        for (int i = 0; i < 3; i++) a[i] = 0;
      }
    }
    int main() { heat::Rod rod; rod.step(a), rod.step(a, 3), step(), solve(); }
"""


@pytest.mark.parametrize(
    ("names", "lines"),
    [("step", [4, 5, 7]), ("Rod::step,absent", [4, 5]), ("::step,solve,openmp", [7, 11])],
)
def test_functions_are_adopted_by_name(work: Workspace, names: str, lines: list[int]) -> None:
    work.write("app.cpp", NAMED)
    work.tool(f"--adopt={names}", "g++", "-O1", "app.cpp", "-o", "app")
    assert work.run("./app").stdout == "3 6 "
    assert sorted(r["line"] for r in work.profile("./app")) == lines


def test_a_file_with_nothing_to_adopt_is_not_parsed(work: Workspace) -> None:
    work.write("app.h", "void solve(void);\n")
    work.write(
        "app.c",
        '#include <omp.h>\n#include "app.h"\n// omp for\nvoid f(void) { void nested(void) {} }\n',
    )
    assert work.tool("--adopt=openmp,solve", "gcc", "-c", "app.c").stderr == ""
    assert "Clang cannot read it" in work.tool("--adopt=f", "gcc", "-c", "app.c").stderr
    assert "cannot adopt 'f*'" in work.tool("--adopt=f*", "gcc", "-c", "app.c", status=2).stderr


@COMPILERS
def test_each_instantiation_has_its_own_kernel(work: Workspace, cc: str) -> None:
    case = CASES / "cxx_lambdas_and_class_templates.cpp"
    done = work.tool("--pick=random:1", CXX[cc], *STRICT, "-std=c++14", case, "-o", "app")
    assert done.stderr.count("the type 'Late', which has no name") == 2
    assert done.stderr.count("remark") == 4
    assert [function for function, _ in optimised(work)] == ["main"] * 5 + ["scale"] * 6


def test_gccs_pointers_to_variable_length_arrays_in_cxx(work: Workspace) -> None:
    work.write(
        "app.cpp",
        """
        void fill(void *memory, int n) {
          int (*a)[n] = (int (*)[n])memory;
        #pragma omp for
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) a[i][j] = i - j;
        #pragma omp for
          for (int i = 0; i < n; i++) {
            int (*b)[n] = (int (*)[n])memory;
            b[i][0] += 1;
          }
        }
        int main() { static int a[30][30]; fill(a, 30); return a[29][0]; }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:1", "g++", "-fopenmp", "app.cpp", "-o", "app")
    work.run("./app", status=30)
    assert [r["status"] for r in explained(work, "--adopt=openmp", "app.cpp")] == [
        "optimised",
        "refused",
    ]


def test_a_lambda_in_a_pack_expansion_is_left_alone(work: Workspace) -> None:
    work.write(
        "app.cpp",
        """
        int a[500];
        template <class... Ts> void all() {
          ([] {
        #pragma loopwright
            for (int i = 0; i < 500; i++) a[i] += sizeof(Ts);
          }(), ...);
        }
        template <class T> void unused() {
        #pragma loopwright
          for (int i = 0; i < 500; i++) a[i] = T();
        }
        int main() { all<char, long>(); return a[499]; }
        """,
    )
    assert ":9:" not in work.tool("--pick=random:1", "g++", "app.cpp", "-o", "app").stderr
    work.run("./app", status=9)
    assert explained(work, "app.cpp")[-1]["status"] == "not_instantiated"


@pytest.fixture
def library(work: Workspace) -> Workspace:
    """Headers that are reached twice, by two ways, and from two sources."""
    work.write("include/factor.h", "static const char *const where = __FILE__;\n#define FACTOR 3\n")
    work.write(
        "include/once.h",
        """
        #pragma once
        #include "factor.h"
        static inline void scale(int n, int *a) {
          _Pragma("omp autotune for")
          for (int i = 0; i < n; i++) a[i] = a[i] * FACTOR + __LINE__;
        }
        static inline const char *name(void) { return __FILE__; }
        """,
    )
    work.write("include/outer.h", "#ifndef OUTER\n#define OUTER\n#include <once.h>\n#endif\n")
    work.write(
        "src/fill.inc",
        """
        static void NAME(int n, int *a) {
        #pragma omp parallel for
          for (int i = 0; i < n; i++) a[i] += VALUE;
        }
        #undef NAME
        #undef VALUE
        """,
    )
    work.write("src/other.c", "#include <once.h>\nvoid other(int *a) { scale(700, a); }\n")
    work.write(
        "src/app.c",
        """
        #include <stdio.h>
        #include "outer.h"
        #include "../include/once.h"
        #include "outer.h"
        #define NAME ones
        #define VALUE 1
        #include "fill.inc"
        #define NAME counts
        #define VALUE i
        #include "fill.inc"
        void other(int *a);
        int main(void) {
          static int a[700];
          ones(700, a), counts(700, a), scale(700, a), other(a);
          printf("%d %s %s", a[699], name(), where);
        }
        """,
    )
    return work


@COMPILERS
def test_regions_in_headers(library: Workspace, cc: str) -> None:
    command = ["--adopt=openmp", "--pick=random:1", cc, *STRICT, "-g", "-Iinclude", "-MMD", "-c"]
    assert library.tool(*command, "src/app.c", "src/other.c").stderr == ""
    library.run(cc, "-fopenmp", "app.o", "other.o", "-o", "app")
    value, name, where = library.run("./app").stdout.split()
    assert (value, name, where) == ("6320", "include/once.h", "include/factor.h")
    assert optimised(library) == [("counts", 2), ("ones", 2), ("scale", 4)]
    listed = set(library.read("app.d").replace("\\\n", "").split()) - {"src/../include/once.h"}
    headers = {"include/outer.h", "include/once.h", "include/factor.h", "src/fill.inc"}
    assert listed == {"app.o:", "src/app.c", *headers}
    before = (library.path / "app.o").read_bytes()
    library.tool(*command, "src/app.c")
    assert (library.path / "app.o").read_bytes() == before


def test_a_header_that_a_flag_includes_is_left_as_written(library: Workspace) -> None:
    command = ["gcc", "-Iinclude", "-include", "include/outer.h", "src/app.c", "src/other.c"]
    assert "cannot be rewritten" in library.tool(*command, "-o", "app").stderr
    assert library.run("./app").stdout.startswith("6320 ")


ADJACENT = """
    #include <stdio.h>
    #include <stdlib.h>
    void both(int n, double *A, double *x, double *y, double *z) {
    DIRECTIVE
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) y[i] += A[i * n + j] * x[j];
    DIRECTIVE
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) z[i] += A[i * n + j] * y[i];
    }
    int main(void) {
      int n = 300;
      double *A = calloc(n * (n + 3), sizeof *A), *x = A + n * n, *y = x + n, *z = y + n;
      for (int i = 0; i < n * (n + 1); i++) A[i] = 2;
      both(n, A, x, y, z);
      printf("%g", z[299]);
    }
"""


@pytest.mark.parametrize("directive", ["#pragma loopwright", "#pragma omp parallel for"])
def test_adjacent_nests_are_fused(work: Workspace, directive: str) -> None:
    work.write("app.c", ADJACENT.replace("DIRECTIVE", directive))
    joint, second = explained(work, "--adopt=openmp", "app.c")
    assert any(step.startswith("fuse") for step in joint["scripts"][0]["steps"])
    assert (joint["line"], second["line"], second["status"]) == (4, 7, "joined")
    work.tool("--adopt=openmp", "gcc", *STRICT, "app.c", "-o", "app")
    assert work.run("./app").stdout == "720000"
    assert optimised(work) == [("both", 4)]
    apart = explained(work, "--adopt=openmp", "--skip=app.c:7", "app.c")
    assert [region["status"] for region in apart] == ["optimised", "skipped"]


def test_a_construct_on_one_nest_does_not_reach_its_neighbour(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        int a[900], total;
        int main(void) {
        #pragma omp parallel reduction(+: total)
          {
        #pragma omp single
        #pragma loopwright
            for (int i = 0; i < 900; i++) a[i] = 1;
        #pragma loopwright
            for (int i = 0; i < 900; i++) total += a[i];
          }
          return total / 900;
        }
        """,
    )
    work.tool("gcc", *STRICT, "app.c", "-o", "app")
    work.run("./app", status=3)


def test_a_refused_neighbour_holds_no_nest_back(work: Workspace) -> None:
    text = ADJACENT.replace("DIRECTIVE", "#pragma loopwright").replace("* y[i]", "* rand()")
    work.write("app.c", text)
    assert [region["status"] for region in explained(work, "app.c")] == ["optimised", "refused"]


TUNED = """
    #include <stdio.h>
    enum { N = 200 };
    static double a[N][N], c[N][N], all;
    int main(int argc, char **argv) {
      const int n = N - argc + !argv;
      double most = 0;
      for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 7;
    #pragma omp DIRECTIVE reduction(+: all) reduction(max: most)
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
          double part[2][2] = {{0, 0}, {0, 1}};
          for (int k = 0; k < n; k++) part[1][0] += a[i][k] * a[k][j];
          all += c[i][j] = part[1][0] + part[1][1] + part[0][1];
          if (c[i][j] > most) most = c[i][j];
        }
      printf("%.0f %.0f", all, most);
    }
"""


@pytest.mark.parametrize(
    ("directive", "threads"),
    [("parallel for collapse(2)", 3), ("parallel\n    {\n    #pragma omp for", 1)],
    ids=["parallel_for", "for"],
)
def test_adopted_loops_are_tuned(work: Workspace, directive: str, threads: int) -> None:
    text = TUNED.replace("DIRECTIVE", directive)
    work.write("app.c", text.replace("printf", "}" * directive.count("{") + "printf"))
    work.tool("--adopt=openmp", "gcc", *STRICT, "app.c", "-o", "app")
    wanted = work.run("./app", env={"LOOPWRIGHT_OFF": "1"}).stdout
    done = work.tool("tune", "--budget=3s", "--", "./app")
    assert "computes something else" not in done.stderr
    assert f" threads={threads} " in work.read("loopwright.schedules")
    work.tool("--adopt=openmp", "--frozen", "gcc", *STRICT, "app.c", "-o", "app")
    assert work.run("./app").stdout == wanted


def test_private_arrays_and_pointers(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #include <stdio.h>
        static int a[300][4];
        int main(void) {
          int t[4] = {9, 9, 9, 9}, *row = t, j;
        #pragma omp parallel for private(t, row, j)
          for (int i = 0; i < 300; i++) {
            row = a[i];
            for (j = 0; j < 4; j++) t[j] = i + j;
            for (j = 0; j < 4; j++) row[j] = t[3 - j];
          }
          printf("%d %d %d", a[299][0], t[0], row == t);
        }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:1", "gcc", *STRICT, "app.c", "-o", "app")
    assert work.run("./app").stdout == "302 9 1"
    assert optimised(work) == [("main", 5)]


@pytest.mark.parametrize(
    ("around", "own", "term", "taken"),
    [
        ("default(none) shared(a)", "", "scaled(i)", False),
        ("default(none) shared(a, scale)", "", "scaled(i)", True),
        ("firstprivate(k)", "", "shifted(i)", False),
        ("", "firstprivate(k)", "shifted(i)", False),
        ("", "", "shifted(i)", True),
    ],
)
def test_a_callee_sees_the_original_of_what_a_construct_copies(work, around, own, term, taken):
    change = "k *= 10;" if "firstprivate" in around else ""
    work.write(
        "app.cpp",
        f"""
        double scale = 2, a[9999];
        static double scaled(int i) {{ return scale * i; }}
        int main() {{
          double k = 7;
          auto shifted = [&](int i) {{ return k + i; }};
        #pragma omp parallel {around}
          {{
            {change}
        #pragma omp for {own}
            for (int i = 0; i < 9999; i++) a[i] = {term};
          }}
          return a[7];
        }}
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:1", "g++", "-O2", "-fopenmp", "app.cpp", "-o", "app")
    work.run("./app", status=14)
    (region,) = explained(work, "--adopt=openmp", "app.cpp")
    assert ("does not share it" in region.get("reason", "")) != taken

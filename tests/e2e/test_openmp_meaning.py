"""Adopted and marked loops keep the meaning that the OpenMP specification gives them."""

import json

import pytest
from workspace import Workspace

# By name, the body of a function that sets `r`, with the value that it must get. n is 1000, and
# a[i] is i.
Cases = dict[str, tuple[str, int]]

PRELUDE = """
#include <library.h>
#include <stdio.h>
enum { N = 1000 };
static long a[N], b[N];
struct Holder { long *to, scale, sum; };
#define PRIVATES t, u
"""

# Comes from -isystem, as the headers of CMake's imported targets do.
LIBRARY = """
    static long per_thread = 1;
    #pragma omp threadprivate(per_thread)
    #ifdef __cplusplus
    template <class T> void add_to(T &sum, T term) {
      _Pragma("omp atomic") sum += term;
    }
    #endif
"""

TAKEN: Cases = {
    "lists_from_macros": (
        """long t = 3, u = 4;
        #pragma omp parallel for private(PRIVATES)
        for (int i = 0; i < n; i++) t = a[i], u = 2 * t, b[i] = u;
        r = b[999] + t + u;""",
        2005,
    ),
    "last_of_a_rectangle": (
        """long t = -1;
        #pragma omp parallel for collapse(2) lastprivate(t)
        for (int i = 0; i < n / 10; i++)
          for (int j = 0; j < 10; j++) t = a[10 * i + j], b[10 * i + j] = t;
        r = t;""",
        999,
    ),
    "last_counter": (
        """int i = -1;
        #pragma omp parallel for lastprivate(i)
        for (i = 0; i < n; i += 7) b[i] = 1;
        r = i;""",
        1001,
    ),
    "array_section": (
        """long counts[4] = {1, 1, 1, 1}, *p = counts;
        #pragma omp parallel for reduction(+: p[0:4]) num_threads(7)
        for (int i = 0; i < n; i++)
          for (int j = 0; j < 4; j++) p[j] += a[i] * j;
        r = counts[2];""",
        999001,
    ),
    "team_counts_down": (
        """
        #pragma omp parallel
        {
        #pragma omp for nowait
          for (int i = n - 1; i >= 0; i -= 3) b[i] = a[i];
        #pragma omp for reduction(+: r)
          for (int i = n - 1; i >= 0; i -= 3) r += b[i];
        }""",
        166833,
    ),
}

# With the words that the refusal must have.
REFUSED: dict[str, tuple[str, int, str]] = {
    "last_with_a_step_from_data": (
        """long t = -1;
        #pragma omp parallel for lastprivate(t)
        for (int i = 0; i < n; i += n / 100) t = a[i], b[i] = t;
        r = t;""",
        990,
        "by a constant",
    ),
    "last_of_an_upper_triangle": (
        """long t = -1;
        #pragma omp parallel for collapse(2) lastprivate(t)
        for (int i = 0; i < 30; i++)
          for (int j = i + 1; j < 30; j++) t = a[30 * i + j], b[30 * i + j] = t;
        r = t;""",
        869,
        "'lastprivate'",
    ),
    "store_through_a_copied_struct": (
        """long found = -1;
        struct Holder h = {&found, 0, 0};
        #pragma omp parallel for firstprivate(h)
        for (int i = 0; i < n; i++) {
          b[i] = 1;
          if (a[i] == 77) *h.to = i;
        }
        r = found;""",
        77,
        "'firstprivate'",
    ),
    "copy_of_the_regions_own_struct": (
        """
        #pragma loopwright
        {
          struct Holder h;
          h.sum = 5;
        #pragma omp parallel for firstprivate(h)
          for (int i = 0; i < n; i++) h.sum = a[i], b[i] = h.sum;
          r = h.sum;
        }""",
        5,
        "struct",
    ),
    "read_of_a_reductions_copy": (
        """long s = 5;
        #pragma omp parallel for reduction(+: s)
        for (int i = 0; i < n; i++) b[i] = a[i] + s;
        r = b[10];""",
        10,
        "'reduction'",
    ),
    "declared_operator": (
        """struct Holder h = {0, 3, 0};
        #pragma omp declare reduction(+: struct Holder: omp_out.sum += omp_in.sum)
        #pragma omp parallel for reduction(+: h)
        for (int i = 0; i < n; i++) h.sum += a[i], h.scale += 1;
        r = h.sum + h.scale;""",
        499503,
        "declared",
    ),
    "section_of_the_regions_own_pointer": (
        """b[1] = 0;
        #pragma loopwright
        {
          long *p = b;
        #pragma omp parallel for reduction(+: p[0:2])
          for (int i = 0; i < 300 * n; i++) p[a[i % N] & 1] += 1;
        }
        r = b[1];""",
        150000,
        "'p'",
    ),
    "threadprivate_in_a_library": (
        """
        #pragma omp parallel
        per_thread = 2;
        #pragma omp parallel for
        for (int i = 0; i < n; i++) b[i] = per_thread;
        r = b[999];""",
        2,
        "threadprivate",
    ),
    "team_counter_would_wrap": (
        """
        #pragma omp parallel
        {
        #pragma omp for reduction(+: r)
          for (unsigned i = n - 1; i > 0; i -= 2) r += a[i];
        }""",
        250000,
        "wrap around",
    ),
}


def write_program(work: Workspace, bodies: dict[str, str]) -> None:
    work.write("system/library.h", LIBRARY)
    text = PRELUDE
    for name, body in bodies.items():
        text += f"static long {name}(int n) {{\nlong r = 0;\n{body}\nreturn r;\n}}\n"
    text += "int main(int argc, char **argv) {\nfor (int i = 0; i < N; i++) a[i] = i;\n"
    for name in bodies:
        text += f'printf("{name} %ld\\n", {name}(N + 1 - argc));\n'
    work.write("app.c", text + "}\n")


def results(work: Workspace, **env: str) -> dict[str, int]:
    settings = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive", **env}
    lines = work.run("./app", env=settings).stdout.splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


def reasons(work: Workspace, source: str, *flags: str) -> list[tuple[str, str]]:
    """The function of each region, and why it is refused, if it is."""
    done = work.tool("--adopt=openmp", "explain", "--json", source, "--", *flags)
    return [(r["function"], r.get("reason", "")) for r in json.loads(done.stdout)["regions"]]


FLAGS = ["-O1", "-fopenmp", "-isystem", "system"]
BUILD = ["--adopt=openmp", "--pick=random:1"]


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_clauses_hold_with_fewer_threads_than_were_asked_for(work: Workspace, cc: str) -> None:
    write_program(work, {name: body for name, (body, _) in TAKEN.items()})
    work.tool(*BUILD, cc, *FLAGS, "app.c", "-o", "app")
    wanted = {name: value for name, (_, value) in TAKEN.items()}
    assert results(work) == wanted
    assert results(work, OMP_NUM_THREADS="5", OMP_THREAD_LIMIT="2") == wanted
    assert results(work, OMP_NUM_THREADS="9", OMP_DYNAMIC="true") == wanted
    assert {r["function"] for r in work.profile("./app") if r["optimised_calls"]} == set(TAKEN)


def test_what_a_region_cannot_express_is_left_to_the_compiler(work: Workspace) -> None:
    write_program(work, {name: body for name, (body, _, _) in REFUSED.items()})
    work.tool(*BUILD, "clang-19", *FLAGS, "app.c", "-o", "app")
    assert results(work) == {name: value for name, (_, value, _) in REFUSED.items()}
    outermost = dict(reversed(reasons(work, "app.c", "clang-19", *FLAGS)))
    for name, (_, _, words) in REFUSED.items():
        assert words in outermost[name], name


@pytest.mark.parametrize(
    ("before", "loop", "words"),
    [
        ("", "for (long &x : a) x = 1;", "a range-based 'for'"),
        ("#include <library.h>", "for (long i = 0; i < 99; i++) add_to(a[0], i);", "omp atomic"),
        ("", "for (int i = 0; i < 99; i++) { [[omp::directive(atomic)]] a[0]++; }", "attribute"),
        (
            "#pragma omp declare variant(two) match(construct={parallel})",
            "for (int i = 0; i < 99; i++) a[i] = one();",
            "declare variant",
        ),
    ],
)
def test_other_forms_of_openmp_are_named(
    work: Workspace, before: str, loop: str, words: str
) -> None:
    work.write("system/library.h", LIBRARY)
    work.write(
        "app.cpp",
        f"""
        long a[99];
        static int two() {{ return 2; }}
        {before}
        static int one() {{ return 1; }}
        void f() {{
        #pragma omp parallel for
          {loop}
        }}
        """,
    )
    [(_, reason)] = reasons(work, "app.cpp", "g++", *FLAGS)
    assert words in reason


@pytest.mark.parametrize(
    ("flags", "status"), [("-fopenmp-simd", 10), ("-fopenmp-simd -fno-openmp-simd", 17)]
)
def test_simd_alone_obeys_only_the_clauses_of_simd(
    work: Workspace, flags: str, status: int
) -> None:
    work.write(
        "app.c",
        """
        int a[64];
        int main(void) {
          int t = 0, u = 0, v = 0;
        #pragma omp parallel for simd firstprivate(t)
          for (int i = 0; i < 64; i++) t = 1, a[i] = t;
        #pragma omp parallel for schedule(simd: static) private(u)
          for (int i = 0; i < 64; i++) u = 9, a[i] += u;
        #pragma omp parallel for simd private(v)
          for (int i = 0; i < 64; i++) v = 7, a[i] += v;
          return t + u + v;
        }
        """,
    )
    for launch in (work.run, lambda *words: work.tool(*BUILD, *words)):
        launch("gcc", "-O1", *flags.split(), "app.c", "-o", "app")
        work.run("./app", status=status)

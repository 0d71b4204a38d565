"""`loopwright verify`. Kernels are made wrong by editing the source that `emit` writes."""

import re

import pytest
from workspace import Workspace

PROGRAM = """
    #include <stdio.h>
    #include <stdlib.h>
    void scale(int n, double *y, const double *x) {
    #pragma loopwright
      for (int i = 2; i < n; i++) y[i] += 12345 * x[i];
    }
    long count(int n, const short *x) {
      long total = 0;
    #pragma loopwright
      for (int i = 0; i < n; i++) total += x[i] ^ 23456;
      return total;
    }
    void fill(int n, signed char **rows) {
    #pragma loopwright
      for (int i = -1; i < 1; i++)
        for (int j = 0; j < n; j++) rows[i][j] = rows[i][j] - 119;
    }
    int main(void) {
      static double x[100], y[100];
      static short s[100];
      signed char *rows[] = {calloc(100, 1), calloc(100, 1)};
      x[7] = 1;
      scale(5, y, x), scale(100, y, x), scale(50, y + 1, y);
      const long total = count(100, s);
      fill(100, rows + 1);
      printf("%g %ld %d\\n", y[8], total, rows[0][9]);
    }
"""
OUTPUT = "1.52399e+08 2345600 -119\n"


def build_with_faults(work: Workspace, faults: dict[str, str], *options: str) -> None:
    work.write("app.c", PROGRAM)
    work.tool("--pick=random:1", *options, "emit", "app.c", "-o", "out.c", "--", "-O2")
    ours, users = work.read("out.c").split("#include <stdio.h>")
    for right, wrong in faults.items():
        ours, count = re.subn(rf"\b{right}", wrong, ours)
        assert count > 0
    (work.path / "out.c").write_text(ours + "#include <stdio.h>" + users)
    work.run("gcc", "-O2", "out.c", "-o", "app")


def test_right_kernels_show_no_difference(work: Workspace) -> None:
    build_with_faults(work, {})
    done = work.tool("verify", "--", "./app")
    assert done.stdout == OUTPUT
    assert "app.c:4 in scale: compared 2 of 3 calls\n" in done.stderr
    assert "no difference in 4 calls" in done.stderr


@pytest.mark.parametrize(
    ("faults", "report"),
    [
        ({"12345": "12346", "119": "118"}, "scale\n  y[7] is 12345 as written, and 12346 when"),
        ({"23456": "23457"}, "count\n  total is 2345600 as written, and 2345700 when"),
        ({"119": "118"}, "fill\n  rows[-1][0] is -119 as written, and -118 when"),
    ],
)
def test_the_first_difference_is_named_and_the_program_is_not_disturbed(work, faults, report):
    build_with_faults(work, faults)
    done = work.tool("verify", "--", "./app", status=1)
    assert report in done.stderr
    assert "n=100" in done.stderr
    assert done.stdout == OUTPUT


def test_rounding_is_allowed_unless_the_build_is_strict(work: Workspace) -> None:
    last_bit = {r"12345\.0*": "12345.000000000002"}
    build_with_faults(work, last_bit)
    work.tool("verify", "--", "./app")
    build_with_faults(work, last_bit, "--fp=strict")
    assert "a fault in Loopwright" in work.tool("verify", "--", "./app", status=1).stderr

    build_with_faults(work, {r"12345\.0*": "12345.0000001"})
    assert "--fp=strict" in work.tool("verify", "--", "./app", status=1).stderr
    work.tool("verify", "--tolerance", "10000", "--", "./app")


def test_a_run_that_compares_nothing_fails(work: Workspace) -> None:
    build_with_faults(work, {})
    done = work.tool("verify", "--", "env", "LOOPWRIGHT_OFF=1", "./app", status=1)
    assert "no call ran optimised" in done.stderr
    assert "reached no marked region" in work.tool("verify", "--", "true", status=1).stderr
    work.tool("verify", "--", "sh", "-c", "./app; exit 7", status=7)


def test_threads_holes_and_twins_raise_no_false_alarm(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #include <sys/mman.h>
        enum { N = 300 };
        float grid[N][N], large[1 << 20];
        void columns(void) {
        #pragma omp parallel
        #pragma omp for
          for (int j = 0; j < N; j++)
            for (int i = 1; i < N; i++) grid[i][j] = grid[i - 1][j] + 1;
        }
        void masked(int n, float *out, const float *in) {
        #pragma loopwright
          for (int i = 0; i < n; i++)
            if (in[i] > 0) out[i] = 2 * in[i];
        }
        int main(void) {
          float *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          mprotect(page + 1024, 4096, PROT_NONE);
          for (int turn = 0; turn < 20; turn++) grid[0][turn] = turn, columns();
          large[5] = 1;
          masked(2 * 1024, page, large);
          masked(1000, large, large);
          masked(1 << 20, large, large);
          return page[5] != 2 || large[5] != 4 || grid[N - 1][3] != N + 2;
        }
        """,
    )
    work.tool("--adopt=openmp", "--pick=random:2", "gcc", "-O2", "-fopenmp", "app.c", "-o", "app")
    done = work.tool("verify", "--threads=3", "--", "./app", env={"LOOPWRIGHT_CAPTURE_MB": "2"})
    assert re.search(r"in columns: compared (\d+) of \1 calls", done.stderr)
    assert "in masked: compared 2 of 3 calls; 1 too large to copy" in done.stderr


def build_with_statement(work: Workspace, source: str, statement: str, *flags: str) -> None:
    """The last region's kernel ends with that statement. `slot` is its last array of floats."""
    work.write("app.c", source)
    options = ["--adopt=openmp", "--pick=random:1"]
    work.tool(*options, "emit", "app.c", "-o", "out.c", "--", "-O2", *flags)
    text = work.read("out.c")
    name = re.findall(r"\{(lw_\w+_kernel0),", text)[-1]
    [slot] = re.findall(r"\by = .*lw_arg\[(\d+)\]", text.split(f"int {name}(")[-1])[:1]
    wrapper = (
        f"static int wrong(lw_value *a, int t) {{ float *y = a[{slot}].p; {name}(a, t); "
        f"{statement}; return 1; }}\n"
    )
    table = text.rindex("static const lw_variant ", 0, text.index(f"{{{name},"))
    text = text[:table] + wrapper + text[table:].replace(f"{{{name},", "{wrong,")
    (work.path / "out.c").write_text(text)
    work.run("gcc", "-O2", *flags, "out.c", "-o", "app")


AFTER_A_TEAM = """
    float data[200], other[200];
    void masked(int n, float *y) {
    #pragma omp parallel
    #pragma omp for
      for (int i = 0; i < n; i++) other[i] += 1;
    #pragma loopwright
      for (int i = 0; i < n; i++) if (i != 7) y[i] += 1e9f;
    }
    int main(void) { masked(100, data + 50); }
"""


@pytest.mark.parametrize(
    ("statement", "report"),
    [
        ("y[99] = 0", "y[99] is 1000000000 as written, and 0 when"),
        ("y[100] = 3", "y[100] is 0 as written, and 3 when"),
        ("y[-2] = 3", "y[-2] is 0 as written, and 3 when"),
        ("y[7] = 1", "y[7] is 0 as written, and 1 when"),
    ],
)
def test_missed_and_stray_stores_show(work: Workspace, statement: str, report: str) -> None:
    build_with_statement(work, AFTER_A_TEAM, statement, "-fopenmp")
    assert report in work.tool("verify", "--threads=2", "--", "./app", status=1).stderr


@pytest.mark.parametrize(("kind", "factor"), [("float", "0.9f"), ("double", "1.0001f")])
def test_a_long_sum_is_not_allowed_any_value(work: Workspace, kind: str, factor: str) -> None:
    source = f"""
        float x[3000000];
        {kind} total[1];
        void add(int n, {kind} *y) {{
        #pragma loopwright
          for (int i = 0; i < n; i++) y[0] += x[i];
        }}
        int main(void) {{ x[5] = 1; add(3000000, total); }}
    """
    build_with_statement(work, source, f"*({kind} *)y *= {factor}")
    assert "y[0] is 1 as written" in work.tool("verify", "--", "./app", status=1).stderr


def test_a_call_that_never_ends_is_not_counted(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        int main(int n, char **words) {
          static int a[9];
        #pragma loopwright
          for (int i = 0; i < 9; i++) a[i] += n;
        }
        """,
    )
    work.tool("--pick=random:1", "emit", "app.c", "-o", "out.c", "--", "-O2")
    before, _, after = work.read("out.c").rpartition("a[i] += n;")
    (work.path / "out.c").write_text(before + "__builtin__exit(0);" + after)
    work.run("gcc", "-O2", "out.c", "-o", "app")
    assert "compared 0 of 1 call" in work.tool("verify", "--", "./app", status=1).stderr


def test_members_of_two_types_raise_no_false_alarm(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        struct { int n; float v; } p[999];
        float x[999];
        int main(int n, char **words) {
          for (int i = 0; i < 999; i++) x[i] = 1.f / (i + 3), p[i].v = 1.f / (i + 7);
          float a = n / 3.f;
        #pragma loopwright
          for (int i = 0; i < 999; i++) p[i].n++, p[i].v = a * p[i].v + x[i];
        }
        """,
    )
    # Only the kernel fuses its multiply-add.
    flags = ["-std=c99", "-O2", "-march=native"]
    work.tool("--pick=random:1", "gcc", *flags, "app.c", "-o", "app")
    work.tool("verify", "--", "./app")

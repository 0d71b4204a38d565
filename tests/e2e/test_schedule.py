"""`loopwright schedule`: the polyhedral scheduler alone, on C and on OpenScop."""

import pytest
from workspace import Workspace

TRISOLV = r"""
    #include <stdio.h>
    static void solve(int n, double L[n][n], double b[n], double x[n]) {
    #pragma scop
      for (int i = 0; i < n; i++) {
        x[i] = b[i];
        for (int j = 0; j < i; j++) x[i] -= L[i][j] * x[j];
        x[i] = x[i] / L[i][i];
      }
    #pragma endscop
    }
    int main(void) {
      static double L[9][9], b[9], x[9];
      for (int i = 0; i < 81; i++) L[i / 9][i % 9] = b[i % 9] = 1 + i * 7 % 11;
      solve(9, L, b, x);
      for (int i = 0; i < 9; i++) printf("%a\n", x[i]);
    }
    """

# for (i = n; i >= 0; i--) a[i] = a[i + 1];
BACKWARDS = """
    <OpenScop>
    C
    CONTEXT
    0 3 0 0 0 1
    1
    <strings>
    n
    </strings>
    1
    4
    DOMAIN
    2 4 1 0 0 1
    1 1 0 0
    1 -1 1 0
    SCATTERING
    3 7 3 1 0 1
    0 -1 0 0 0 0 0
    0 0 -1 0 -1 0 0
    0 0 0 -1 0 0 0
    WRITE
    2 6 2 1 0 1
    0 -1 0 0 0 1
    0 0 -1 1 0 0
    READ
    2 6 2 1 0 1
    0 -1 0 0 0 1
    0 0 -1 1 0 1
    0
    </OpenScop>
    """


def function(loops: str, name: str = "f") -> str:
    parameters = "int n, int m, double *x, double *y, double A[n][n], int *ends"
    return f"void {name}({parameters}) {{\n#pragma loopwright\n{{ {loops} }}\n}}\n"


def steps(text: str) -> list[str]:
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def test_the_plain_guide_gives_the_published_loop_of_trisolv(work: Workspace) -> None:
    work.write("a.c", TRISOLV)
    options = ["--fp=strict", "--slp=plain", "a.c"]
    printed = work.tool("schedule", *options, "-o", "b.c").stdout
    assert "#   S1(i, j): [18, 0], vectors along i\n" in printed
    outer, inner = (line.split()[2] for line in printed.splitlines()[-4::2])
    assert printed.endswith(
        f"# for {outer} from 0 to n - 1\n"
        f"#   S2: x[{outer}] = x[{outer}] / L[{outer}][{outer}]\n"
        f"#   for {inner} from {outer} + 1 to n - 1\n"
        f"#     S1: x[{inner}] = x[{inner}] - L[{inner}][{outer}] * x[{outer}]\n"
    )
    for name in "ab":
        work.run("gcc", "-O1", "-ffp-contract=off", f"{name}.c", "-o", name)
    assert work.run("./b").stdout == work.run("./a").stdout
    assert work.profile("./b")[0]["optimised_calls"] == 1


def test_the_output_is_a_script_that_gives_the_scop(work: Workspace) -> None:
    work.write("a.c", TRISOLV)
    work.write("none", "")
    work.tool("apply", "none", "a.c", "-o", "a.scop")
    printed = work.tool("schedule", "a.scop", "--slp=plain", "-o", "b.scop").stdout
    assert "[18, 0], vectors along i" in printed
    assert steps(printed)
    work.write("script", printed)
    assert work.tool("apply", "script", "a.scop").stdout == work.read("b.scop")
    assert work.tool("schedule", "a.scop", "--slp=plain", "-o", "-").stdout == work.read("b.scop")


def test_the_weighted_guide_keeps_rows_contiguous(work: Workspace) -> None:
    work.write("a.c", TRISOLV)
    printed = work.tool("schedule", "--slp", "a.c").stdout
    assert "vectors along j" in printed
    assert steps(printed) == ["shift S0 i 0"]


@pytest.mark.parametrize(("fusion", "nests"), [("max", 1), ("smart", 2), ("min", 3)])
def test_fusion_decides_the_number_of_nests(work: Workspace, fusion: str, nests: int) -> None:
    rows = "for (int i = 0; i < n; i++)"
    loops = (
        f"{rows} x[i] = i; {rows} y[i] = x[i]; {rows} for (int j = 0; j < n; j++) A[i][j] = y[i];"
    )
    work.write("a.c", function(loops))
    assert work.tool("schedule", "a.c", "--fusion", fusion).stdout.count("# for ") == nests


def test_a_relaxed_constraint_is_named(work: Workspace) -> None:
    loops = "for (int i = 1; i < n; i++) for (int j = 1; j < n - 1; j++)"
    work.write("a.c", function(f"{loops} A[i][j] = A[i - 1][j + 1] + A[i][j - 1];"))
    assert "vectors along i, relaxed" in work.tool("schedule", "--slp=plain", "a.c").stdout


def test_a_loop_that_counts_down_is_scheduled(work: Workspace) -> None:
    work.write("a.scop", BACKWARDS)
    done = work.tool("schedule", "a.scop", "--slp")
    assert (done.stderr, steps(done.stdout)) == ("", [])
    assert "S0(i): [0]\n" in done.stdout


def test_what_cannot_be_scheduled_keeps_its_order_with_a_remark(work: Workspace) -> None:
    many = "".join(f"A[{k}][i] = i;" for k in range(60))
    work.write(
        "a.c",
        function(f"for (int i = 0; i < n; i++) {{ {many} }}")
        + function(
            "for (int i = 0; i < n; i++) for (int j = 0; j < ends[i]; j++) x[i] += y[j];", "g"
        )
        + function(
            "for (int i = 0; i < n; i++) x[i] = 1; for (int i = 0; i < n; i++) y[i] = x[i];", "h"
        ),
    )
    done = work.tool("schedule", "a.c")
    assert "region 1: the original order is kept: the scheduler found no schedule" in done.stderr
    assert "region 2: the original order is kept: data decides the length" in done.stderr
    assert steps(done.stdout) == ["region 2", "region 3", "fuse S0 i"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["a.scop", "--fusion=most"], 2, "--fusion takes one of smart, max, min, not 'most'"),
        (["a.scop", "--slp=fancy"], 2, "--slp takes one of weighted, plain, not 'fancy'"),
        (["a.scop", "-o", "a.scop"], 2, "would overwrite a.scop"),
        (["absent.scop"], 1, "absent.scop"),
        (["short.scop"], 1, "short.scop:"),
        (["empty.scop"], 1, "empty.scop holds no scop"),
        (["unmarked.c"], 1, "no marked loops"),
    ],
)
def test_bad_input_is_named(work: Workspace, words: list[str], status: int, message: str) -> None:
    work.write("a.scop", BACKWARDS)
    work.write("short.scop", BACKWARDS[: BACKWARDS.index("WRITE")])
    work.write("empty.scop", "# nothing\n")
    work.write("unmarked.c", "int f(void) { return 0; }\n")
    done = work.tool("schedule", *words, status=status)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_deep_nest_with_a_shared_row_is_distributed_in_bounded_time(work: Workspace) -> None:
    """Its dependences have many redundant constraints, each a multiplier in Farkas' lemma."""
    rows = "for (int p = 0; p < m; p++)"
    work.write(
        "a.c",
        f"""
        void f(int n, int k, int m, double A[n][k][m], double C[m][m], double *sum) {{
        #pragma loopwright
          for (int r = 0; r < n; r++)
            for (int q = 0; q < k; q++) {{
              {rows} {{ sum[p] = 0; for (int s = 0; s < m; s++) sum[p] += A[r][q][s] * C[s][p]; }}
              {rows} A[r][q][p] = sum[p];
            }}
        }}
        """,
    )
    work.write("none", "")
    work.tool("apply", "none", "--as-written", "a.c", "-o", "a.scop")
    done = work.tool("schedule", "a.scop", "--fusion=min")
    assert (done.stderr, steps(done.stdout)) == ("", ["split S1 p"])

"""`loopwright explain` speaks of the user's lines, loops and arrays."""

import json
from typing import Any

import pytest
from workspace import Workspace

FLAGS = ["--", "gcc", "-O2", "-fopenmp"]


def write_nest(work: Workspace, nest: str) -> None:
    """The nest starts at line 4."""
    work.write(
        "app.c",
        "struct grid { double *cells; int step; }; double total; int getchar(void);\n"
        "void f(int n, double (*a)[n], double (*b)[n], double *x, struct grid g, int *at) {\n"
        f"#pragma loopwright\n{nest}\n}}\n",
    )


def region_of(work: Workspace, nest: str, *options: str) -> Any:
    write_nest(work, nest)
    report = work.tool("explain", "--json", "--target=avx2", *options, "app.c", *FLAGS).stdout
    return json.loads(report)["regions"][0]


def nests_of(work: Workspace, nest: str, *options: str) -> Any:
    return region_of(work, nest, *options)["scripts"][0]["nests"]


def test_the_verdict_tells_what_a_script_does(work: Workspace) -> None:
    nest = """{ for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) a[i][j] = 1;
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) b[i][j] = a[i][j]; }"""
    form = region_of(work, nest)["hash"]
    compiler = json.loads(work.tool("explain", "--json", "app.c", *FLAGS).stdout)["compiler"]
    work.write(
        "loopwright.schedules",
        f"""
        version 1
        region {form} target=avx2 compiler={compiler} fp=reorder threads=2 size=6
          fuse S0 i
          tile S0 i 32
          tile S1 j 8
          vectorize S1 j
          parallel S0 i/32
        """,
    )
    text = work.tool("explain", "--target=avx2", "app.c", *FLAGS).stdout
    assert text.split("\n\n")[1].splitlines() == [
        "app.c:3 in f: optimised",
        "  as tuned for threads=2 size=6",
        "  line 5: threads over i, tiles of 32 along i, loops over i fused",
        "    no vectors: the script leaves them to the compiler",
        "  line 7: threads over i, vectors of 4 along j, tiles of 32 along i, loops over i fused",
    ]


@pytest.mark.parametrize(
    ("body", "option", "reason", "advice"),
    [
        (
            "g.cells[i] = g.cells[i - 1] * x[i];",
            "",
            "line 5 reads g.cells[i - 1], which an earlier iteration of i writes as g.cells[i]",
            "new ones to a second array",
        ),
        (
            "x[at[i]] = i;",
            "",
            "line 5 writes x[at[i]], which an earlier iteration of i may write too",
            "#pragma omp parallel for",
        ),
        (
            "total += x[i];",
            "--fp=strict",
            "line 5 writes total, which an earlier iteration of i writes too",
            "--fp=reorder",
        ),
        (
            "{ x[i] = total;\n total = total * x[i] + 1; }",
            "",
            "line 5 reads total, which an earlier iteration of i writes at line 6",
            "compute total from i alone",
        ),
    ],
)
def test_the_dependence_that_orders_a_loop_is_named(
    work: Workspace, body: str, option: str, reason: str, advice: str
) -> None:
    [nest] = nests_of(work, f"for (int i = 1; i < n; i++)\n{body}", *option.split())
    [obstacle] = nest["obstacles"]
    assert (obstacle["lacking"], obstacle["reason"]) == ("threads or vectors", reason)
    assert advice in obstacle["advice"]


def test_a_loop_with_threads_may_still_lack_vectors(work: Workspace) -> None:
    [nest] = nests_of(
        work,
        "for (int i = 0; i < n; i++)\n"
        "for (int j = 1; j < n / 2; j++) a[i][2 * j] += a[i][2 * j - 2];",
    )
    assert "threads over i" in nest["done"]
    [obstacle] = nest["obstacles"]
    assert obstacle["lacking"] == "vectors"
    assert "reads a[i][2 * j - 2], which an earlier iteration of j" in obstacle["reason"]


def test_prefix_sums_of_rows_take_their_lanes_from_the_outer_loop(work: Workspace) -> None:
    [nest] = nests_of(
        work,
        "for (int i = 0; i < n; i++)\nfor (int j = 1; j < n; j++) a[i][j] += a[i][j - 1];",
    )
    assert "vectors of 4 along i" in nest["done"]
    assert nest["obstacles"] == []


def test_a_loop_that_data_end_is_told_of_in_those_words(work: Workspace) -> None:
    [nest] = nests_of(work, "for (int i = 0; i < n && x[i] > 0; i++) x[i + 1] *= 2;")
    assert nest["obstacles"][0]["reason"] == "data decide at which iteration loop i ends"


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("x[i] = getchar();", "move the call out of the nest"),
        ("if (x[i] < 0) return;", "set a flag and `break`"),
    ],
)
def test_a_refusal_comes_with_advice(work: Workspace, body: str, advice: str) -> None:
    assert advice in region_of(work, f"for (int i = 0; i < n; i++) {body}")["advice"]
    assert f"  advice: {advice}" in work.tool("explain", "app.c").stdout


def test_guards_use_the_sources_names(work: Workspace) -> None:
    nest = "for (long i = 0; i < n / g.step; i++) g.cells[i] = x[i + 1];"
    guards = region_of(work, nest)["guards"]
    assert "g.step > 0" in guards
    assert any(guard.startswith("g.cells does not overlap x") for guard in guards)
    assert not [guard for guard in guards if "lw_" in guard]

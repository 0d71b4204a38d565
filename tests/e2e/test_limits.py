"""Past a limit, a build keeps the loop as written and other commands refuse. Both name it."""

import json
import os
import re
from pathlib import Path

import pytest
from workspace import TOOL, Done, Workspace

MEGABYTE = 1 << 20
# Sanitizers reserve far more address space than they use, and make stack frames larger.
HAS_SANITIZER = b"__asan_init" in TOOL.read_bytes()


def confined(work: Workspace, *words: str | Path, status: int = 0) -> Done:
    """Runs the tool in 2 GB."""
    limit = f"--stack={64 * MEGABYTE}" if HAS_SANITIZER else f"--as={2048 * MEGABYTE}"
    return work.run("prlimit", limit, TOOL, *words, status=status)


def program(body: str, before: str = "") -> str:
    """Runs the body once, with a[i] = 0 and b[i] = 1, and prints a[i]."""
    return f"""
        int printf(const char *, ...);
        {before}
        void f(int n, int *a, const int *b) {{
        #pragma loopwright
          for (int i = 0; i < n; i++) {{ {body} }}
        }}
        int main(int n, char **words) {{
          int a[1] = {{0}}, b[1] = {{1}};
          f(n, a, b);
          printf("%d", a[0]);
        }}
        """


def loops(depth: int) -> str:
    return "".join(f"for (int i{d} = 0; i{d} < n; i{d}++) " for d in range(depth - 1))


def calls(depth: int) -> str:
    chain = (f"static int g{d + 1}(int x) {{ return g{d}(x) + 1; }}" for d in range(1, depth))
    return "static int g1(int x) { return x; }" + "".join(chain)


def total(terms: int) -> str:
    return f"a[i] = {'+'.join(['b[i]'] * terms)};"


CASES = "".join(f"case {k}: a[i] = {k + 6}; break;" for k in range(600))
PAST_LIMITS = {
    "more than 500 statements": (program("a[i] += b[i];" * 501), 501),
    "it has more than 500 statements": (program("{ int t = b[i]; a[i] += t; }" * 3000), 3000),
    "more than 6000 dependences": (program("a[i] = a[i] * b[i] + 1;" * 200), 200),
    "more than 12 loops deep": (program(loops(13) + "a[i] += b[i];"), 1),
    "calls are more than 40 deep": (program("a[i] = g41(b[i]);", calls(41)), 41),
    "nested more than 1000 deep": (program(total(1001)), 1001),
    "jumps are nested more than 1000 deep": (program(f"switch (b[i]) {{ {CASES} }}"), 7),
    "more than 10000 operators": (program(total(11_000)), 11_000),
    "nested too deeply to parse": (program(f"a[i] = {'~' * 4000}b[i];"), 1),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_past_a_limit_the_loop_is_built_as_written(work: Workspace, limit: str) -> None:
    source, expected = PAST_LIMITS[limit]
    work.write("app.c", source)
    assert re.search(f"remark: .*left as written.*{limit}", confined(work, "gcc", "app.c").stderr)
    assert work.run("./a.out").stdout == str(expected)


BELOW_LIMITS = {
    "depth": (program(loops(12) + "a[i] += b[i];"), 1),
    "calls": (program("a[i] = g40(b[i]);", calls(40)), 40),
    "nesting": (program(total(980)), 980),
    "table": (program(total(2), f"int table[] = {{ {'2 * 3, ' * 20_000} }};"), 2),
}


@pytest.mark.parametrize("limit", BELOW_LIMITS)
def test_below_a_limit_the_loop_is_taken(work: Workspace, limit: str) -> None:
    source, expected = BELOW_LIMITS[limit]
    work.write("app.c", source)
    assert "left as written" not in confined(work, "--pick=random:1", "gcc", "app.c").stderr
    assert "lw_r0" in work.run("nm", "a.out").stdout
    assert work.run("./a.out").stdout == str(expected)


def test_calls_that_multiply_are_given_up(work: Workspace) -> None:
    chain = (f"static void g{d + 1}(void) {{ g{d}(); g{d}(); }}" for d in range(35))
    work.write("app.c", program("g35();", "static void g0(void) {}" + "".join(chain)))
    assert "more than 200000 calls" in confined(work, "explain", "app.c").stdout


@pytest.mark.full
def test_a_macro_that_multiplies_is_given_up(work: Workspace) -> None:
    macros = "".join(f"\n#define M{d + 1} M{d} M{d}" for d in range(40))
    work.write("app.c", program("", f"#define M0 1,{macros}\nchar table[] = {{M40}};"))
    assert "more than 4000000 tokens" in confined(work, "emit", "app.c", "-o-", status=1).stderr


def test_only_so_many_regions_are_taken(work: Workspace) -> None:
    region = "void f{}(int *a) {{\n#pragma loopwright\nfor (int i = 0; i < 9; i++) a[i] = 0; }}\n"
    work.write("app.c", "".join(region.format(k) for k in range(2001)))
    (remark,) = confined(work, "--only=f1999,f2000", "gcc", "-c", "app.c").stderr.splitlines()
    assert "line 6002" in remark and "more than 2000 regions" in remark


def test_a_source_may_be_too_large(work: Workspace) -> None:
    work.write("app.c", program(total(2)) + f"// {'x' * 64 * MEGABYTE}\n")
    assert "larger than 64 MB" in confined(work, "gcc", "app.c").stderr
    assert work.run("./a.out").stdout == "2"
    os.truncate(work.path / "app.c", 4096 * MEGABYTE)
    assert "larger than 64 MB" in confined(work, "emit", "app.c", "-o-", status=1).stderr
    work.write("cc", '#!/bin/sh\ncase "$*" in *-dM*) exec gcc "$@" ;; esac\n').chmod(0o755)
    assert "larger than 64 MB" in confined(work, "./cc", "-c", "app.c").stderr
    (work.path / "app.c").unlink()


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("apply /dev/zero app.c", "16 MB, the limit for a script"),
        ("apply /dev/null /dev/zero", "64 MB, the limit for an OpenScop file"),
        ("--schedules /dev/zero gcc app.c", "16 MB, the limit for a schedules file"),
        ("scan -p /dev/zero", "256 MB, the limit for a compilation database"),
    ],
)
def test_an_endless_file_is_refused(work: Workspace, command: str, limit: str) -> None:
    work.write("app.c", program(total(2)))
    assert limit in confined(work, *command.split(), status=1).stderr


def test_deep_json_is_refused(work: Workspace) -> None:
    work.write("app.c", program(total(2)))
    deep = "[" * 200_000 + "]" * 200_000
    work.write("script", f'{{"version": {deep}, "regions": []}}')
    assert "is not known" in confined(work, "apply", "script", "app.c", status=1).stderr
    work.write("compile_commands.json", deep)
    assert "not a compilation database" in confined(work, "scan", "-p", ".", status=1).stderr


def test_a_script_has_so_many_steps(work: Workspace) -> None:
    work.write("app.c", program(total(2)))
    steps = "reverse S0 i\n" * 10_000
    work.write("script", steps)
    confined(work, "apply", "script", "app.c", "-o", "out.c")
    work.run("gcc", "-fopenmp", "out.c")
    assert work.run("./a.out").stdout == "2"
    work.write("script", steps := steps + "reverse S0 i\n")
    assert "more than 10000 steps" in confined(work, "apply", "script", "app.c", status=1).stderr

    report = json.loads(work.tool("explain", "--json", "app.c", "--", "gcc").stdout)
    key = " ".join(f"{field}={report[field]}" for field in ("target", "compiler", "fp"))
    entry = f"region {report['regions'][0]['hash']} {key} threads=1 size=9\n{steps}"
    work.write("loopwright.schedules", f"version 1\n{entry}")
    assert "more than 10000 steps" in confined(work, "gcc", "app.c").stderr
    assert work.run("./a.out").stdout == "2"


def test_the_faulty_step_of_a_long_script_is_found(work: Workspace) -> None:
    work.write("app.c", program("a[i + 1] = a[i];"))
    harmless = "shift S0 i 1\nshift S0 i -1\n" * 200
    work.write("script", f"{harmless}reverse S0 i\n{harmless}")
    assert "step 401, 'reverse" in confined(work, "apply", "script", "app.c", status=1).stderr


def scop(statements: int, depth: int = 1) -> str:
    """Statements in one nest of loops of two iterations, which all write one scalar."""

    def relation(kind: str, outputs: int, inputs: int, rows: list[dict[int, int]]) -> str:
        columns = outputs + inputs + 2
        lines = (
            " ".join(str(row.get(c, row.get(c - columns, 0))) for c in range(columns))
            for row in rows
        )
        return f"{kind}\n{len(rows)} {columns} {outputs} {inputs} 0 0\n" + "\n".join(lines) + "\n"

    bounds = [row for d in range(1, depth + 1) for row in ({0: 1, d: 1}, {0: 1, d: -1, -1: 1})]
    counters = [{d: -1, depth + 1 + d: 1} for d in range(1, depth + 1)]
    text = f"<OpenScop>\nC\n{relation('CONTEXT', 0, 0, [])}0\n{statements}\n"
    for place in range(statements):
        text += "3\n" + relation("DOMAIN", depth, 0, bounds)
        text += relation("SCATTERING", depth + 1, depth, [*counters, {depth + 1: -1, -1: place}])
        text += relation("WRITE", 1, depth, [{1: -1, -1: 1}]) + "0\n"
    return text + "</OpenScop>\n"


@pytest.mark.parametrize(
    ("statements", "depth", "message"),
    [
        (1001, 1, "more than 1000 statements"),
        (1, 33, "more than 32 iterators"),
        (1000, 1, "more than 20000 dependences"),
        (1, 32, "it breaks a dependence"),
    ],
)
def test_limits_of_a_scop(work: Workspace, statements: int, depth: int, message: str) -> None:
    work.write("in.scop", scop(statements, depth))
    work.write("script", "reverse S0 i\n")
    assert message in confined(work, "apply", "script", "in.scop", status=1).stderr

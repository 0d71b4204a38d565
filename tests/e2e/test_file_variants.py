"""Every file that people edit means the same, however an editor has saved it."""

import json
import re
import textwrap
from collections.abc import Callable

import pytest
from tuning import FLAGS, SCHEDULES, SWEEP
from workspace import Workspace

Variant = Callable[[str], str]


def with_tabs(text: str) -> str:
    return text.replace(" ", "\t")


def with_blank_lines(text: str) -> str:
    return "\n" + re.sub(r"(?<!\\)\n", "\n\n \n", text)


def with_crlf(text: str) -> str:
    return text.replace("\n", "\r\n")


def with_mark(text: str) -> str:
    return "\ufeff" + text


def with_all(text: str) -> str:
    return with_mark(with_crlf(with_tabs(with_blank_lines(text)).strip()))


VARIANTS = pytest.mark.parametrize(
    "vary", [with_crlf, with_mark, with_tabs, with_blank_lines, str.rstrip, with_all]
)

SOURCE = r"""
    #include \
      "twice.h"
    #define EACH(i, n) \
      _Pragma("loopwright") \
      for (int i = 0; i < n; i++)
    const char *pattern = "a\
    /*";
    static void add(int n, int *a, const int *b) {
    #pragma omp autotune for \
        map(tofrom: a[0:n]) \
        map(to: b[0:n])
      for (int i = 0; i < n; i++)  // This goes on: \
        a[i] = 0;
        a[i] += b[\
    i];
    }
    int main(int n, char **words) {
      int a[1] = {1}, b[1] = {2};
      add(n, a, b);
      twice(n, a);
      EACH(i, n) a[i] += 10;
    #include "last.inc"
      return words ? a[0] : 0;
    }
"""
HEADER = """
    #pragma once
    static void twice(int n, int *a) {
    #pragma loopwright
      for (int i = 0; i < n; i++) a[i] *= 2;
    }
"""
FRAGMENT = """
    #pragma scop
    for (int i = 0; i < n; i++) b[i] = 7;
    #pragma endscop
"""
NEST = """
    void f(int n, int (*a)[n]) {
    #pragma loopwright
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) a[i][j] += FACTOR;
    }
"""
SCRIPT = "# A comment.\ninterchange S0 j i\ntile S0 i 24  # Another.\n"
CALL = ["gcc", "-DFACTOR=3"]


def save(work: Workspace, name: str, text: str, vary: Variant) -> None:
    (work.path / name).write_bytes(vary(textwrap.dedent(text).removeprefix("\n")).encode())


@VARIANTS
@pytest.mark.parametrize("cc", ["gcc -x c", "clang-19 -x c++"])
def test_sources_and_headers(work: Workspace, vary: Variant, cc: str) -> None:
    for name, text in {"app.c": SOURCE, "twice.h": HEADER, "last.inc": FRAGMENT}.items():
        save(work, name, text, vary)
    assert not work.tool("--pick=random:1", *cc.split(), "-fopenmp", "-w", "app.c").stderr
    work.tool("profile", "--json", "profile.json", "--", "./a.out", status=(1 + 2) * 2 + 10)
    found = {
        (region["file"].removeprefix("./"), region["line"])
        for region in json.loads(work.read("profile.json"))["regions"]
    }
    markers = {
        (name, number)
        for name in ("app.c", "twice.h", "last.inc")
        for number, line in enumerate(work.read(name).split("\n"), 1)
        if re.search(r"#pragma\s(omp|loopwright|scop)|^\s+EACH", line)
    }
    assert found == markers


@VARIANTS
def test_a_marker_is_found_past_continued_lines(work: Workspace, vary: Variant) -> None:
    save(work, "app.c", 'const char *pattern = "a\\\n/*";' + NEST, vary)
    save(work, "outer.c", '#include \\\n"app.c"\n', vary)
    work.tool(*CALL, "-c", "outer.c")
    assert "lw_r0" in work.run("nm", "outer.o").stdout


@VARIANTS
def test_a_continued_pragma_is_read_whole(work: Workspace, vary: Variant) -> None:
    save(work, "app.c", '#pragma GCC \\\n  optimize("wrapv")' + NEST, vary)
    assert "left as written" in work.tool(*CALL, "-c", "app.c").stderr


@VARIANTS
def test_scripts_and_scops(work: Workspace, vary: Variant) -> None:
    work.write("app.c", NEST)
    work.tool("apply", "/dev/null", "app.c", "-o", "plain.scop", "--", *CALL)
    work.write("plain.txt", SCRIPT)
    expected = work.tool("apply", "plain.txt", "plain.scop").stdout
    assert "24" in expected
    in_json = work.tool("export", "plain.txt", "plain.scop", "--format", "json").stdout
    # JSON allows no tab inside a string.
    save(work, "varied.json", re.sub(r'"[^"]*"', lambda s: s[0].replace(" ", ""), in_json), vary)
    save(work, "varied.txt", SCRIPT, vary)
    for script in ("varied.txt", "varied.json"):
        assert work.tool("apply", script, "plain.scop").stdout == expected
    save(work, "varied.scop", work.read("plain.scop"), vary)
    assert work.tool("apply", "plain.txt", "varied.scop").stdout.split() == expected.split()


@VARIANTS
def test_a_schedules_file_is_read(work: Workspace, vary: Variant) -> None:
    work.write("app.c", NEST)
    explain = ["explain", "--json", "app.c", "--", *CALL]
    report = json.loads(work.tool(*explain).stdout)
    key = " ".join(f"{field}={report[field]}" for field in ("target", "compiler", "fp"))
    entry = f"region {report['regions'][0]['hash']} {key} threads=1 size=9\n  gain 2\n{SCRIPT}"
    save(work, SCHEDULES, f"version 1\n{entry}", vary)
    (script,) = json.loads(work.tool("--frozen", *explain).stdout)["regions"][0]["scripts"]
    assert script["steps"] == ["interchange S0 j i", "tile S0 i 24"]


def test_a_schedules_file_is_updated(work: Workspace) -> None:
    other = "region ffffffffffffffff target=neon compiler=gcc-9 fp=strict threads=1 size=9"
    kept = f"# Ours.\nversion 1\n# Theirs.\n{other}\n  tile S0 i 24  # By hand.\n"
    save(work, SCHEDULES, kept, with_all)
    work.write("app.c", SWEEP)
    work.tool("gcc", *FLAGS)
    work.tool("tune", "--budget", "1s", "--", "./app", "300")
    lines = [line.split() for line in work.read(SCHEDULES).splitlines()]
    assert all(lines.count(line.split()) == 1 for line in kept.splitlines())
    assert lines[-1] == kept.splitlines()[-1].split()
    work.tool("--frozen", "gcc", *FLAGS)


@VARIANTS
def test_response_files(work: Workspace, vary: Variant) -> None:
    main = "int main(void) { int a[1][1] = {{0}}; f(1, a); return a[0][0]; }"
    work.write("app.c", f"#ifndef FACTOR\n#define FACTOR 1\n#endif{NEST}{main}")
    save(work, "flags", "-DFACTOR=5 -O1\n'app.c'\n-o app\n", vary)
    assert not work.tool("--pick=random:1", "clang-19", "@flags").stderr
    assert "lw_r0" in work.run("nm", "app").stdout
    work.run("./app", status=5)


@VARIANTS
def test_compilation_databases(work: Workspace, vary: Variant) -> None:
    work.write("app.c", NEST.replace("#pragma loopwright", ""))
    entry = {"directory": ".", "file": "app.c", "arguments": [*CALL, "-fopenmp", "-c", "app.c"]}
    save(work, "compile_commands.json", json.dumps([entry], indent=2) + "\n", vary)
    loops = json.loads(work.tool("scan", "--json", "-p", ".").stdout)["loops"]
    assert [(loop["function"], loop["line"]) for loop in loops] == [("f", 3)]

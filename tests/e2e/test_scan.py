"""`loopwright scan` ranks unmarked loops."""

import json
from typing import Any

import pytest
from workspace import Workspace

SOURCE = """
    #include <stdio.h>
    #include "axpy.h"
    void product(int n, REAL *c, const REAL *a, const REAL *b) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
    void marked(int n, REAL *a) {
      for (int t = 0; t < n; t++)
    #pragma loopwright
        for (int i = 0; i < n; i++)
          for (int j = 0; j < n; j++) a[i * n + j] *= 2;
    }
    void chatty(int n, REAL *a) {
      for (int i = 0; i < n; i++) {
        printf("%d", i);
        for (int j = 0; j < n; j++) a[j] += 1;
      }
      for (int i = 0; i < 3; i++) a[i] = 0;
    }
"""


@pytest.fixture
def project(work: Workspace) -> Workspace:
    work.write("src/app.c", SOURCE)
    work.write("src/other.c", '#include "axpy.h"\n')
    work.write(
        "src/axpy.h",
        """
        static inline void axpy(int n, REAL *y, const REAL *x) {
          for (int i = 0; i < n; i++) y[i] += 2 * x[i];
        }
        """,
    )
    return work


def scanned(work: Workspace, *words: str) -> Any:
    return json.loads(work.tool("scan", "--json", *words).stdout)


def places(loops: Any) -> list[tuple[str, int, str]]:
    return [(loop["file"], loop["line"], loop["function"]) for loop in loops]


RANKED = [("src/app.c", 4, "product"), ("src/app.c", 17, "chatty"), ("src/axpy.h", 2, "axpy")]


def test_loops_are_ranked_and_refused_nests_say_why(project: Workspace) -> None:
    words = ["src/app.c", "--", "-O2", "-fopenmp", "-DREAL=float"]
    result = scanned(project, *words)
    assert places(result["loops"]) == RANKED
    assert "threads over" in " ".join(result["loops"][0]["plan"])
    assert places(result["refused"]) == [("src/app.c", 15, "chatty")]
    assert result["refused"][0]["reason_line"] == 16
    assert "printf" in result["refused"][0]["reason"]
    assert "\nsrc/app.c:4 in product: 3 deep" in project.tool("scan", *words).stdout


def test_flags_come_from_the_compilation_database(project: Workspace) -> None:
    folder = str(project.path / "build")
    entries = [
        {"directory": folder, "command": "loopwright -q gcc -DREAL='float' -c ../src/app.c"},
        {"directory": folder, "arguments": ["gcc", "-DREAL=float", "-c", "../src/other.c"]},
        {"directory": folder, "command": "gcc -c ../src/gone.c"},
    ]
    project.write("build/compile_commands.json", json.dumps(entries))
    done = project.tool("scan", "--json", "-p", "build")
    assert places(json.loads(done.stdout)["loops"]) == RANKED
    assert "gone.c: remark: the file is not scanned" in done.stderr
    assert places(scanned(project, "-p", "build", "src/other.c")["loops"]) == RANKED[2:]


def test_bad_input_is_named(project: Workspace) -> None:
    assert "needs files" in project.tool("scan", status=2).stderr
    assert "CMAKE_EXPORT_COMPILE_COMMANDS" in project.tool("scan", "-p", "src", status=1).stderr
    assert "unknown type name 'REAL'" in project.tool("scan", "src/app.c", status=1).stderr
    project.write("compile_commands.json", '[{"file": 3}]')
    assert "not a compilation database" in project.tool("scan", "-p", ".", status=1).stderr

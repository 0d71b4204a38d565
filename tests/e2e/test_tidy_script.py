"""scripts/tidy.py batches and skips files without losing a warning."""

import json
import sys

from workspace import ROOT, Done, Workspace

FILES = ["src/a.cpp", "src/b.cpp", "src/c.cpp"]


def write_project(work: Workspace) -> None:
    work.write("src/shared.h", "#pragma once\nint shared();\n")
    work.write("src/a.cpp", '#include "shared.h"\nstatic int clash() { return 1; }\n')
    work.write("src/b.cpp", "static int clash() { return 2; }\n")
    work.write("src/c.cpp", "#ifdef BAD\nint Bad_Name();\n#endif\n")


def tidy(work: Workspace, status: int, flags: str = "") -> Done:
    entries = [{"file": str(work.path / name), "command": f"c++ {flags}"} for name in FILES]
    work.write("build/compile_commands.json", json.dumps(entries))
    return work.run(sys.executable, ROOT / "scripts/tidy.py", "build", *FILES, status=status)


def test_files_may_share_a_private_name_and_are_checked_once(work: Workspace) -> None:
    write_project(work)
    assert "checking 3 of 3" in tidy(work, 0).stdout
    assert "checking 0 of 3" in tidy(work, 0).stdout


def test_a_changed_flag_is_noticed_and_a_failure_is_not_remembered(work: Workspace) -> None:
    write_project(work)
    tidy(work, 0)
    assert "src/c.cpp:2:5: error" in tidy(work, 1, "-DBAD").stdout
    assert "checking 1 of 3" in tidy(work, 1, "-DBAD").stdout


def test_a_changed_header_is_noticed(work: Workspace) -> None:
    write_project(work)
    tidy(work, 0)
    work.write("src/shared.h", "#pragma once\nint Bad_Name();\n")
    output = tidy(work, 1).stdout
    assert "checking 1 of 3" in output
    assert "shared.h:2:5: error" in output

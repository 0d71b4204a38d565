"""The program generator catches a tool with one line broken. Needs the build in build/."""

import json
import shlex

import pytest
from test_generated_programs import try_programs
from workspace import ROOT, Workspace

BUILD = ROOT / "build"
MUTANTS = {
    "dependence test": (
        "src/analysis/dependences.cpp",
        "ways.push_back({join(tied, {distance - 1})",
        "ways.push_back({join(tied, {distance - 2})",
    ),
    "overlap guard": (
        "src/codegen/survey.cpp",
        'isWritten(model_, array.name) ? "LW_WRITTEN" : "0"',
        '"0"',
    ),
    "partial tiles": (
        "src/codegen/block.cpp",
        "? 0 : point->length - 1",
        "? 0 : point->length - 2",
    ),
}


def build_mutant(work: Workspace, file: str, right: str, wrong: str) -> None:
    """The broken object stands first in the link, so the library's own is never taken."""
    text = (ROOT / file).read_text()
    assert text.count(right) == 1
    (work.path / "mutant.cpp").write_text(text.replace(right, wrong))
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    [compile_] = [shlex.split(c["command"]) for c in commands if c["file"].endswith(file)]
    work.run(*compile_[: compile_.index("-o")], "-w", "-c", "mutant.cpp")

    line = work.run("ninja", "-C", BUILD, "-t", "commands", "-s", "bin/loopwright").stdout
    compiler, *link = [word for word in shlex.split(line) if word not in (":", "&&")]
    link[link.index("-o") + 1] = str(work.path / "mutant")
    work.run("env", "-C", BUILD, compiler, work.path / "mutant.o", *link)


@pytest.mark.full
@pytest.mark.parametrize("part", MUTANTS)
def test_a_broken_part_is_caught(work: Workspace, part: str) -> None:
    build_mutant(work, *MUTANTS[part])
    options = ["--seeds=0:20", "--scripts=1", "--no-shrink", "--stop-at-fault"]
    assert "difference: nest" in try_programs(work, work.path / "mutant", *options, status=1)

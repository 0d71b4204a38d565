"""A slice of the program generator's run, and a sign that it can fail."""

import re
import sys

from workspace import ROOT, TOOL, Workspace

from fuzz.programs.nests import generate
from fuzz.programs.shrink import shrink


def try_programs(work: Workspace, tool: object, *options: str, status: int) -> str:
    environment = {"PYTHONPATH": str(ROOT), "LOOPWRIGHT": str(tool)}
    command = [sys.executable, "-m", "fuzz.programs", "--jobs=1", "--findings=found", *options]
    return work.run(*command, env=environment, status=status).stdout


def test_generated_programs_agree_with_their_plain_builds(work):
    summary = try_programs(work, TOOL, "--seeds=0:4", "--nests=5", "--scripts=1", status=0)
    assert summary.startswith("20 pairs")
    assert int(re.search(r"(\d+)% transformed", summary)[1]) >= 50


def test_generated_programs_agree_under_the_models_scripts(work):
    options = ["--untuned", "--seeds=4:6", "--nests=5", "--scripts=1"]
    assert try_programs(work, TOOL, *options, status=0).startswith("10 pairs")


def test_a_wrong_build_is_caught_and_saved(work):
    wrong = work.write(
        "wrong",
        f"""
        #!/bin/sh
        [ "$1" = profile ] || sed -i 's/; i++/; i += 2/' program.c*
        exec '{TOOL}' "$@"
        """,
    )
    wrong.chmod(0o755)
    options = ["--seeds=0:1", "--nests=5", "--scripts=1", "--no-shrink"]
    assert "difference: nest" in try_programs(work, wrong, *options, status=1)
    [found] = (work.path / "found").iterdir()
    assert found.read_text().count("#pragma loopwright") == 1


def test_the_shrinker_leaves_only_what_fails():
    program = generate(3, 20)
    small = shrink(program, lambda candidate: "fabs" in candidate.text())
    [nest] = small.nests
    assert len(nest.calls) == 1
    [statement] = nest.body
    assert "fabs" in "".join(statement.lines())
    assert len("".join(statement.lines())) < 120

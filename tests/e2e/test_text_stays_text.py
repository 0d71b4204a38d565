"""Names and script words are never run or compiled, and what the tool keeps is private.

test_runners.py does the same for ssh and Slurm, and test_report.py for the source on the page.
"""

import html
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

import pytest
from tuning import SCHEDULES, SWEEP, cached_trials, keys, tuner
from workspace import TOOL, Workspace

ODD = 'it\'s "a" $(touch marker) `touch marker`;touch marker;<b>%s%n{} --\\'
# In a path, these end a comment, make a trigraph, and end a comment across a spliced line.
FOLDER = f"{ODD}*/what??/\n#error folder\n*\\\n"
SOURCE = f"{FOLDER}/{ODD}\n.c"
FUNCTION = "swéep$"
PRINTED = "11083\n"


@pytest.fixture
def app(work: Workspace) -> Iterator[Workspace]:
    work.write(SOURCE, SWEEP.replace("sweep", FUNCTION).replace("<stdio.h>", '"beside.h"'))
    work.write(f"{FOLDER}/beside.h", "#include <stdio.h>\n")
    yield work
    assert not list(work.path.rglob("marker"))


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_names_in_generated_c(app: Workspace, cc: str) -> None:
    flags = [cc, "-O1", "-g", "-std=c99", f"-DNOTE={ODD!r}", "-o", "app"]
    scratch = app.path / 'a "b"\nc'
    scratch.mkdir()
    done = app.tool("--pick=random:1", *flags, SOURCE, env={"TMPDIR": str(scratch)})
    assert done.stderr == ""
    assert app.run("./app", "300").stdout == PRINTED
    [region] = app.profile("./app", "300")
    assert (region["file"], region["function"], region["optimised_calls"]) == (SOURCE, FUNCTION, 1)

    assert "no #include can name" in app.tool("emit", SOURCE, "-o", "far.c", status=1).stderr
    app.tool("emit", SOURCE, "-o", f"{FOLDER}/near.c", "--", cc, "-O1")
    app.run(*flags, f"{FOLDER}/near.c")
    assert app.run("./app", "300").stdout == PRINTED


def test_names_in_the_cache_the_schedules_file_and_the_report(app: Workspace) -> None:
    cache = app.path / ".cache/loopwright"
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    compiler = app.write(f"{FOLDER}/cc", '#!/bin/sh\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    build = [compiler, "-O1", f"-frandom-seed={ODD}", SOURCE, "-o", ODD]
    app.tool(*build)
    usual = os.umask(0)
    try:
        with tuner(app, "--", f"./{ODD}", "300") as run:
            run.wait_for_trials(2)
            folders = list((app.path / "scratch").iterdir())
            captures = list(app.path.glob("scratch/*/*.*.capture"))
            assert {mode_of(folder) for folder in folders} == {0o700}
            assert {mode_of(capture) for capture in captures} == {0o600}
            run.interrupt()
    finally:
        os.umask(usual)
    assert mode_of(cache) == 0o700
    assert cached_trials(app)

    assert len(keys(app)) == 1
    assert app.tool("--frozen", *build).stderr == ""
    assert app.run(f"./{ODD}", "300").stdout == PRINTED
    page = app.tool("report", "-o", "-").stdout
    assert "<b>" not in page
    assert f"{SOURCE}:7 in {FUNCTION}" in html.unescape(page)


STEPS = ["{}", "tile {} i 8", "tile S0 {} 8", "tile S0 i {}", "tile S0 i 8 at {}", "shift S0 i {}"]
STEPS += ["cut S0 i>={}", "skew S0 j i {}", "parallel S0 i {}", "pack S0 {} at i", "expand {}"]


def test_no_word_of_a_schedules_file_reaches_the_code(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    explain = ["explain", "--json", "app.c", "--", "gcc"]
    report = json.loads(work.tool(*explain).stdout)
    key = f"{report['regions'][0]['hash']} target={report['target']} compiler={report['compiler']}"
    words = ["marker", 'system("marker")', "*/marker/*", "1;marker", "$(marker)"]
    steps = [
        step.format(word) for step in STEPS for word in words if step != "{}" or word.isalpha()
    ]
    steps.append(f"origin {ODD} */ marker\ntile S0 i 8  # */ marker")
    entries = [
        f"region {key} fp=reorder threads={number + 1} size=3\n{step}\n"
        for number, step in enumerate(steps)
    ]
    work.write(SCHEDULES, "version 1\n" + "".join(entries))
    done = work.tool("emit", "app.c", "-o", "-", "--", "gcc")
    assert done.stderr.count("warning: ") == len(steps) - 1
    assert "tile S0 i 8\n" in done.stdout
    assert "marker" not in done.stdout


def test_the_path_of_a_schedules_file_is_no_command_to_make(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    schedules = work.write(f"a;touch marker;/{SCHEDULES}", "version 1\n")
    work.run(TOOL, f"--schedules={schedules}", "gcc", "-MMD", "-c", "app.c")
    assert work.read("app.d").split() == ["app.o:", "app.c"]

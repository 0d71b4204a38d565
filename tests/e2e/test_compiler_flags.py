"""A region means what the compiler takes it to mean, whichever way a flag gets there."""

import pytest
from workspace import TOOL, Workspace

APP = """
    #include <stddef.h>
    #include <stdio.h>
    struct Pair { char c; long x; };
    enum Way { UP, DOWN };
    long a[64];
    int big = 2147483647 - 20;
    float tiny = 0x1p-30f, hole = __builtin_nanf("");
    int main(void) {
    #pragma loopwright
      for (int i = 0; i < 64; i++) a[i] = VALUE;
      printf("%ld", a[63]);
    }
"""
WRAPS = "big + i < 0 ? 1 : 2"


def build(work: Workspace, value: str, *command: str) -> str:
    """Returns the remarks."""
    work.write("app.c", APP.replace("VALUE", value))
    return work.tool("--pick=random:1", *command, "-O1", "app.c", "-o", "app").stderr


@pytest.mark.parametrize(
    ("command", "value", "wanted"),
    [
        ("gcc -Wp,-DWAY=2 -UWAY -DWAY=3 -w", "WAY", 2),
        ("clang-19 -Wp,-DWAY=2 -UWAY -DWAY=3 -w", "WAY", 2),
        ("gcc -fshort-wchar -fno-short-wchar", "sizeof(L'a')", 4),
        ("gcc -fshort-enums", "sizeof(enum Way)", 1),
        ("gcc -mlong-double-64", "sizeof(long double)", 8),
        ("gcc -fwrapv", WRAPS, 1),
        ("gcc --include-directory-after . --define-macro WAY=4", "WAY", 4),
        ("clang-19 -mthread-model posix -Xanalyzer -DWAY=1 -w", "sizeof(L'a')", 4),
    ],
)
def test_the_loop_follows_the_flags(work: Workspace, command: str, value: str, wanted: int) -> None:
    assert build(work, value, *command.split()) == ""
    assert work.run("./app").stdout == str(wanted)
    assert work.profile("./app")[0]["optimised_calls"] == 1


@pytest.mark.parametrize(
    ("command", "value", "wanted", "words"),
    [
        ("gcc --unsigned-char", "(char)(137 + i)", 200, "--unsigned-char"),
        ("clang-19 -ffp-eval-method=double", "1 + tiny - 1 > 0", 1, "-ffp-eval-method"),
        ("gcc -fpack-struct", "sizeof(struct Pair)", 9, "-fpack-struct"),
        ("gcc -mfpmath=387", "1 + tiny - 1 > 0", 1, "excess precision"),
        ("clang-19 -ftrapping-math", "i", 63, "-ffp-exception-behavior=strict"),
    ],
)
def test_a_flag_that_cannot_be_followed_is_named(
    work: Workspace, command: str, value: str, wanted: int, words: str
) -> None:
    remarks = build(work, value, *command.split())
    assert work.run("./app").stdout == str(wanted)
    assert words in remarks


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_flags_that_a_wrapper_adds_count(work: Workspace, cc: str) -> None:
    work.write("cc", f'#!/bin/sh\nexec {cc} $(cat added) "$@"\n').chmod(0o755)
    work.write("added", "-fwrapv -fshort-enums")
    assert build(work, f"({WRAPS}) + 10 * sizeof(enum Way)", "./cc") == ""
    assert work.run("./app").stdout == "11"
    work.write("added", "-frounding-math")
    assert "-frounding-math" in build(work, "i", "./cc")
    work.write("added", "-ffp-contract=off")
    assert '"fp": "strict"' in work.tool("explain", "--json", "app.c", "--", "./cc").stdout


def test_flags_in_a_pipe_are_not_guessed(work: Workspace) -> None:
    work.write("cc", '#!/bin/sh\necho -funsigned-char | clang-19 "$@"\n').chmod(0o755)
    work.write("app.c", APP.replace("VALUE", "(char)(137 + i)"))
    command = ["--pick=random:1", "./cc", "@/dev/stdin", "app.c", "-o", "app"]
    done = work.run("sh", "-c", ': | "$@"', "-", TOOL, *command)
    assert work.run("./app").stdout == "200"
    assert "@/dev/stdin" in done.stderr


def test_strict_mode_takes_back_clangs_own_relaxations(work: Workspace) -> None:
    build(work, "hole != hole", "--fp=strict", "clang-19", "-fno-honor-nans")
    assert work.run("./app").stdout == "1"


def test_a_function_that_clang_lets_be_replaced_is_not_inlined(work: Workspace) -> None:
    work.write("one.h", "int one(void) { return 1; }\n")
    flags = ["clang-19", "-fPIC", "-include", "one.h"]
    assert build(work, "one()", *flags) == ""
    assert "could replace" in build(work, "one()", *flags, "-fsemantic-interposition")

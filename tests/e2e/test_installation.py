"""What a new user meets: packages, doctor, help, completion and colour."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workspace import ROOT, TOOL, Workspace

EXAMPLE = ROOT / "examples/matrix_product.c"
COMMANDS = re.findall(r"^loopwright ([a-z]+) ", (ROOT / "docs/commands.md").read_text(), re.M)


def check_installation(work: Workspace, prefix: Path) -> None:
    tool = prefix / "bin/loopwright"
    assert "FAIL" not in work.run(tool, "doctor").stdout
    work.run(tool, "gcc", "-O2", "-fopenmp", EXAMPLE, "-o", "app")
    assert "no difference" in work.run(tool, "verify", "--", "./app", "200").stderr
    (prefix / "lib/loopwright/clang/include/stddef.h").unlink()
    assert f"{prefix}/lib/loopwright/clang lacks" in work.run(tool, "doctor", status=1).stdout


def test_an_installation_can_be_moved(work: Workspace) -> None:
    work.run("cmake", "--install", TOOL.parents[1], "--prefix", work.path / "first")
    prefix = (work.path / "first").rename(work.path / "second place")
    libraries = work.run("ldd", prefix / "bin/loopwright").stdout
    assert all(f"lib{name}.so" in libraries for name in ("isl", "gmp"))
    assert all(str(prefix) in line for line in re.findall(r".*lib(?:isl|gmp|fmt).*", libraries))
    check_installation(work, prefix)
    shutil.rmtree(prefix)


@pytest.mark.full
def test_the_debian_package_and_the_tarball(work: Workspace) -> None:
    work.run("cpack", "--config", TOOL.parents[1] / "CPackConfig.cmake", "-B", "out")
    [deb], [tarball] = work.path.glob("out/*.deb"), work.path.glob("out/*.tar.gz")
    assert "libisl" in work.run("dpkg-deb", "--field", deb, "Depends").stdout
    work.run("dpkg-deb", "--extract", deb, "debian")
    assert not list(work.path.glob("debian/**/libisl.so*"))
    check_installation(work, work.path / "debian/usr")
    work.run("tar", "xf", tarball)
    [prefix] = work.path.glob("loopwright-*")
    assert list(prefix.glob("lib/loopwright/libisl.so*"))
    check_installation(work, prefix)


def test_doctor_tries_both_languages(work: Workspace) -> None:
    assert work.tool("doctor").stdout.count("gave the right result") == 2
    assert "add -fopenmp" in work.tool("doctor", "--", "clang-19", "-O2").stdout


def test_a_missing_compiler_gets_one_line(work: Workspace) -> None:
    work.write("unmarked.c", "int x;")
    advice = "there is no clang++-99; install it, on Debian with `apt install clang-99`"
    for source in (EXAMPLE, "unmarked.c"):
        done = work.tool("clang++-99", "-c", source, status=1)
        assert done.stderr == f"loopwright: error: {advice}\n"
    assert advice in work.tool("doctor", env={"CXX": "clang++-99"}).stdout
    assert advice in work.tool("doctor", env={"CC": "clang++-99"}, status=1).stdout


def test_a_missing_openmp_runtime_is_named(work: Workspace) -> None:
    script = '#!/bin/sh\ncase " $* " in *" -fno-openmp "*) ;; *) extra=-labsent ;; esac\n'
    work.write("cc", script + 'exec clang-19 "$@" $extra\n').chmod(0o755)
    advice = "./cc has no OpenMP runtime; install it, on Debian with `apt install libomp-19-dev`"
    assert work.tool("./cc", "-fopenmp", EXAMPLE, status=1).stderr.endswith(f"{advice}\n")
    assert advice in work.tool("doctor", env={"CC": "./cc"}, status=1).stdout


def test_a_missing_python_package_is_named(work: Workspace) -> None:
    words = [sys.executable, "-S", "-c", "from loopwright import heuristic_intent"]
    done = work.run(*words, env={"PYTHONPATH": str(ROOT / "python")}, status=1)
    assert done.stderr.endswith("loopwright needs numpy; install it with `pip install numpy`\n")


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"gcc"}))
def test_help_has_an_example(work: Workspace, command: str) -> None:
    assert f"Example:\n  loopwright {command} " in work.tool(command, "--help").stdout


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["ex"], "explain export"),
        (["tune", "--bud"], "--budget"),
        (["verify", "--tol"], "--tolerance"),
        (["tune", "--tol"], ""),
        (["--fp", "=", "s"], "strict"),
        (["--target", "avx"], "avx avx2 avx512"),
        (["gcc", "--f"], ""),
        (["tune", "--", "ex"], ""),
    ],
)
def test_completion(work: Workspace, words: list[str], offers: str) -> None:
    script = work.tool("completion", "bash").stdout
    script += f"COMP_WORDS=(loopwright {shlex.join(words)}) COMP_CWORD={len(words)}\n"
    assert work.run("bash", "-c", script + '_loopwright; echo "${COMPREPLY[@]}"').stdout == (
        offers + "\n"
    )


def on_a_terminal(**env: str) -> bytes:
    screen, terminal = pty.openpty()
    subprocess.run([TOOL, "--no-such"], stderr=terminal, env={"TERM": "xterm", **env}, check=False)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    return shown


def test_colour_is_only_for_terminals_that_want_it(work: Workspace) -> None:
    assert b"\x1b[31m error:" in on_a_terminal()
    for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert on_a_terminal(**env).startswith(b"loopwright: error: ")
    assert work.tool("--no-such", status=2).stderr.startswith("loopwright: error: ")

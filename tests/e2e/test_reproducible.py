"""The same source, flags and schedules give the same bytes, wherever and however they are built."""

import json
import os
import shlex
from collections.abc import Callable

import pytest
from workspace import TOOL, Workspace

COMPILERS = pytest.mark.parametrize("cc", ["gcc", "clang-19"])
FILES = {
    "src/app.c": """
        #include "beside.h"
        #include <far.h>
        static void add(int n, int *a, const int *b) {
        #pragma omp autotune for
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) a[i] += b[i * n + j] * FACTOR;
        }
        int main(int n, char **words) {
          int a[1] = {__FILE__[0] != 0}, b[1] = {2};
          add(n, a, b);
          twice(n, a);
          negate(n, a);
          return a[0] != -14 || !plainFile()[0] || !words;
        }
        """,
    "src/beside.h": """
        #include "plain.h"
        static void twice(int n, int *a) {
        #pragma loopwright
          for (int i = 0; i < n; i++) a[i] *= 2;
        }
        """,
    "src/plain.h": """
        #define FACTOR 3
        static const char *plainFile(void) { return __FILE__; }
        """,
    "include/far.h": """
        static void negate(int n, int *a) {
        #pragma loopwright
          for (int i = 0; i < n; i++) a[i] = -a[i];
        }
        """,
}
RELATIVE = "-Iinclude src/app.c"
ABSOLUTE = '-I"$PWD"/include "$PWD"/src/app.c'
MAP = '-ffile-prefix-map="$PWD"=.'

Build = Callable[[str], list[bytes]]


@pytest.fixture
def build(work: Workspace) -> Build:
    """Gives the output of a command in two folders, with all else that a build sees differing."""
    folders = [Workspace(work.path / name) for name in ("one", "another/one")]
    cores = sorted(os.sched_getaffinity(0))
    for folder in folders:
        for name, text in {**FILES, "tmp/.keep": ""}.items():
            folder.write(name, text)

    def run(words: str) -> list[bytes]:
        command = ["sh", "-c", f"{shlex.quote(str(TOOL))} {words}"]
        for folder, threads, usable in zip(folders, "17", (cores[:1], cores), strict=True):
            env = {"TMPDIR": str(folder.path / "tmp"), "OMP_NUM_THREADS": threads}
            done = folder.run("taskset", "-c", ",".join(map(str, usable)), *command, env=env)
            assert not done.stderr
        return [(folder.path / "out").read_bytes() for folder in folders]

    return run


@COMPILERS
@pytest.mark.parametrize(
    "flags",
    [
        f"-c -fopenmp {RELATIVE}",
        f"-c -g {MAP} {ABSOLUTE}",
        f"-g {MAP} {RELATIVE}",
        f"-g -flto -frandom-seed=1 {MAP} {RELATIVE}",
        f"-c -fsanitize=address {RELATIVE}",
    ],
)
def test_outputs_are_the_same_in_any_folder(build: Build, cc: str, flags: str) -> None:
    first, second = build(f"{cc} {flags} -o out")
    assert first == second
    assert b"lw_r2" in first


@pytest.mark.parametrize("flag", ["-flto", "-flto=thin", "-fprofile-generate"])
def test_clang_keeps_no_trace_of_the_copy(build: Build, flag: str) -> None:
    first, second = build(f"clang-19 -c {flag} {RELATIVE} -o out")
    assert first == second


def test_gcc_repeats_an_object_for_link_time_optimisation(build: Build) -> None:
    """Such an object names the working folder, with or without Loopwright."""
    command = f"gcc -c -flto -frandom-seed=1 {RELATIVE} -o out"
    assert build(command) == build(command)


def test_a_wrapper_may_close_descriptors(work: Workspace, build: Build) -> None:
    script = """
        #!/usr/bin/env python3
        import subprocess, sys
        sys.exit(subprocess.call(["gcc", *sys.argv[1:]], close_fds=True))
        """
    wrapper = work.write("cc", script)
    wrapper.chmod(0o755)
    assert b"lw_r2" in build(f"{shlex.quote(str(wrapper))} -flto {RELATIVE} -o out")[0]
    work.run("one/out")


def test_schedules_and_emit_give_the_same_bytes(work: Workspace, build: Build) -> None:
    flags = "gcc -Iinclude -fopenmp"
    report = json.loads(build(f"explain --json src/app.c -- {flags} > out")[0])
    form = next(region["hash"] for region in report["regions"] if region["function"] == "add")
    key = " ".join(f"{field}={report[field]}" for field in ("target", "compiler", "fp"))
    entry = f"version 1\nregion {form} {key} threads=4 size=9\n  tile S0 j 24\n"
    untuned = build(f"{flags} -c src/app.c -o out")[0]
    for folder in ("one", "another/one"):
        work.write(f"{folder}/loopwright.schedules", entry)
    first, second = build(f"{flags} -c src/app.c -o out")
    assert first == second != untuned
    first, second = build(f"--quiet emit src/app.c -o out -- {flags}")
    assert first == second
    assert b"tile S0 j 24" in first

"""Every program in tests/programs prints what its plain build prints, whatever the schedule."""

import math
from dataclasses import dataclass
from pathlib import Path

import pytest
from workspace import ROOT, Workspace

from bench.header import read_header


@dataclass(frozen=True)
class Toolchain:
    c: str
    cxx: str | None
    flags: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()


GCC = Toolchain("gcc", "g++")
CLANG = Toolchain("clang-19", "clang++-19")
ARM = Toolchain("aarch64-linux-gnu-gcc", None, ("-static",), ("qemu-aarch64",))


@dataclass(frozen=True)
class Build:
    toolchain: Toolchain
    pick: str
    flags: str
    target: str | None = None
    strict: bool = False

    def __str__(self) -> str:
        words = [self.toolchain.c, self.pick, self.target, "strict" if self.strict else None]
        return "-".join(filter(None, words))

    @property
    def options(self) -> list[str]:
        target = [f"--target={self.target}"] if self.target else []
        return [f"--pick={self.pick}", *target, *(["--fp=strict"] if self.strict else [])]


# A schedule for any x86 target runs on any x86: the compiler splits vectors that are too wide.
NATIVE = "-O3 -march=native -fopenmp"
BUILDS = [
    Build(GCC, "best", NATIVE),
    Build(CLANG, "best", "-O3 -march=native"),
    Build(GCC, "random:1", "-O2 -march=native -fopenmp", "avx512"),
    Build(CLANG, "random:2", NATIVE, "avx2"),
    Build(GCC, "random:3", "-O2 -fopenmp", "sse2", strict=True),
]
MORE_BUILDS = [
    Build(GCC, "best", NATIVE, strict=True),
    Build(GCC, "random:4", NATIVE, "avx2"),
    Build(CLANG, "random:5", NATIVE, "avx512", strict=True),
    Build(CLANG, "random:6", "-O2 -fopenmp", "sse2"),
    Build(ARM, "best", "-O2 -fopenmp", "neon"),
    Build(ARM, "random:7", "-O2 -fopenmp", "neon"),
    Build(ARM, "random:8", "-O2 -fopenmp", "neon", strict=True),
]


class Program:
    """A source file, and what the comments at its top ask for; see tests/programs/README.md."""

    def __init__(self, path: Path) -> None:
        header = read_header(path)
        self.path = path
        self.expect = header.get("expect", "optimised")
        self.tolerance = float(header.get("tolerance", "0"))
        self.flags = header.get("flags", "").split()
        self.options = header.get("loopwright", "").split()
        self.may_use_threads = header.get("threads") != "no"
        self.arguments: list[list[str]] = [[]]
        if path.parent.name == "dense":
            self.flags.append("-DPRINT_VALUES")
            self.arguments = [["37"], ["151"]]
        elif path.parent.name == "apps":
            self.arguments = [["37"]]

    def __str__(self) -> str:
        return self.path.stem

    def compiler(self, toolchain: Toolchain) -> str | None:
        return toolchain.c if self.path.suffix == ".c" else toolchain.cxx

    def command(self, toolchain: Toolchain, flags: list[str]) -> list[str]:
        flags = [flag for flag in flags if flag != "-fopenmp" or self.may_use_threads]
        flags += [*toolchain.flags, *self.flags]
        return [str(self.compiler(toolchain)), *flags, str(self.path), "-o", "app", "-lm"]

    def runs(self, toolchain: Toolchain) -> list[list[str]]:
        return [[*toolchain.emulator, "./app", *arguments] for arguments in self.arguments]


PROGRAMS = [
    Program(path)
    for path in sorted((ROOT / "tests/programs").glob("*/*"))
    if path.suffix in (".c", ".cpp")
]
MALFORMED = [program for program in PROGRAMS if program.expect.startswith("error")]


def is_quick(program: Program, build: Build) -> bool:
    return build in (BUILDS[::2] if program.path.parent.name == "apps" else BUILDS)


TRIALS = [
    pytest.param(program, build, marks=[] if is_quick(program, build) else [pytest.mark.full])
    for program in PROGRAMS
    for build in BUILDS + MORE_BUILDS
    if program not in MALFORMED and program.compiler(build.toolchain)
]

plain_outputs: dict[tuple[Program, Toolchain], list[str]] = {}


def plain_output(work: Workspace, program: Program, toolchain: Toolchain) -> list[str]:
    """What each run prints without the tool."""
    # Clang's OpenMP rejects the marker, so gcc speaks for it.
    toolchain = GCC if toolchain == CLANG else toolchain
    if (program, toolchain) not in plain_outputs:
        work.run(*program.command(toolchain, ["-O1", "-ffp-contract=off"]))
        runs = program.runs(toolchain)
        plain_outputs[program, toolchain] = [work.run(*run).stdout for run in runs]
    return plain_outputs[program, toolchain]


def agree(got: str, want: str, tolerance: float) -> bool:
    try:
        return got == want or (
            tolerance > 0 and math.isclose(float(got), float(want), rel_tol=tolerance)
        )
    except ValueError:
        return False


@pytest.mark.parametrize(("program", "build"), TRIALS, ids=str)
def test_prints_what_the_plain_build_prints(
    work: Workspace, program: Program, build: Build
) -> None:
    wanted = plain_output(work, program, build.toolchain)
    # The flag is for the code outside the regions, such as the checksums.
    flags = build.flags.split() + (["-ffp-contract=off"] if build.strict else [])
    if build.strict and program.path.parent.name == "apps":
        flags.append("-fno-math-errno")  # Or else their calls of `exp` leave them as written.
    command = program.command(build.toolchain, flags)
    work.tool(*build.options, *program.options, *command)

    tolerance = 0 if build.strict else program.tolerance
    runs = program.runs(build.toolchain)
    for threads in ["1", "3"] if "-fopenmp" in command else ["1"]:
        # Threads that spin while they wait would starve the others of a small machine.
        env = {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
        for run, want in zip(runs, wanted, strict=True):
            got = work.run(*run, env=env, timeout=120).stdout
            assert len(got.split()) == len(want.split()) > 0
            pairs = zip(got.split(), want.split(), strict=True)
            wrong = [pair for pair in pairs if not agree(*pair, tolerance)]
            assert not wrong, f"{' '.join(run)} on {threads} threads: (got, want) {wrong[:3]}"

    if program.expect != "any" and build.pick != "best":
        regions = work.profile(*runs[0])
        taken = [region["optimised_calls"] > 0 for region in regions]
        if program.expect == "optimised":
            assert any(taken), regions
        else:
            assert taken == [True] * program.path.read_text().count("#pragma loopwright"), regions


@pytest.mark.parametrize("toolchain", [GCC, CLANG], ids=lambda toolchain: toolchain.c)
@pytest.mark.parametrize("program", MALFORMED, ids=str)
def test_malformed_directive_is_an_error_at_its_line(
    work: Workspace, program: Program, toolchain: Toolchain
) -> None:
    done = work.tool(*program.command(toolchain, ["-O2"]), status=1)
    assert f"{program.path.name}:{program.expect.split()[-1]}:" in done.stderr
    assert not (work.path / "app").exists()

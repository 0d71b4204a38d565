"""Every program in tests/programs prints what its plain build prints, whatever the schedule."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from workspace import ROOT, Workspace

from bench.header import read_header


@dataclass(frozen=True)
class Toolchain:
    name: str
    c: str
    cxx: str
    flags: str = ""
    runners: tuple[str, ...] = ("",)  # Each program runs under each of these.


def on_arm(name: str, flags: str, *cpus: str) -> Toolchain:
    runners = tuple(f"qemu-aarch64 -cpu {cpu}" for cpu in cpus)
    prefix = "aarch64-linux-gnu-"
    return Toolchain(name, prefix + "gcc", prefix + "g++", f"-static {flags}", runners)


def sve_of(*lengths: int) -> list[str]:
    return [f"max,sve-default-vector-length={bits // 8}" for bits in lengths]


GCC = Toolchain("gcc", "gcc", "g++")
CLANG = Toolchain("clang", "clang-19", "clang++-19")
NEON = on_arm("neon", "", "cortex-a72")
SVE = on_arm("sve", "-march=armv8.2-a+sve", *sve_of(128, 512))
SVE_256 = on_arm("sve256", "-march=armv8.2-a+sve -msve-vector-bits=256", *sve_of(256))
SVE_512 = on_arm("sve512", "-march=armv8.2-a+sve -msve-vector-bits=512", *sve_of(512))
# qemu 7.2 aborts on the conversions from float that Clang's own vectoriser writes.
RVV = replace(
    CLANG,
    name="rvv",
    flags="-static --target=riscv64-linux-gnu -march=rv64gcv -fno-vectorize -fno-slp-vectorize",
    runners=tuple(f"qemu-riscv64 -cpu rv64,v=true,vlen={n},vext_spec=v1.0" for n in (128, 256)),
)
ASAN = replace(
    GCC,
    name="asan",
    flags="-fsanitize=address,undefined -fno-sanitize-recover=all",
    runners=("env ASAN_OPTIONS=detect_leaks=0",),  # The programs free nothing.
)
# Archer tells TSan of OpenMP's barriers.
ARCHER = "OMP_TOOL_LIBRARIES=/usr/lib/llvm-19/lib/libarcher.so"
TSAN = replace(
    CLANG,
    name="tsan",
    flags="-fsanitize=thread",
    runners=(f"env {ARCHER} TSAN_OPTIONS=ignore_noninstrumented_modules=1",),
)


@dataclass(frozen=True)
class Build:
    toolchain: Toolchain
    pick: str
    flags: str
    target: str | None = None
    strict: bool = False

    def __str__(self) -> str:
        words = [self.toolchain.name, self.pick, self.target, "strict" if self.strict else None]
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
    Build(NEON, "best", "-O2 -fopenmp"),
    Build(NEON, "random:7", "-O2 -fopenmp", strict=True),
    Build(SVE, "random:8", "-O3 -fopenmp"),
    Build(SVE_256, "best", "-O2 -fopenmp"),
    Build(SVE_512, "random:9", "-O2 -fopenmp"),
    Build(RVV, "best", "-O2"),  # Debian has no libomp for it.
    Build(RVV, "random:10", "-O2", strict=True),
    Build(ASAN, "random:11", "-O1 -march=native -fopenmp"),
    Build(TSAN, "random:12", "-O1 -fopenmp"),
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

    def command(self, toolchain: Toolchain, flags: list[str]) -> list[str]:
        compiler = toolchain.c if self.path.suffix == ".c" else toolchain.cxx
        flags = [flag for flag in flags if flag != "-fopenmp" or self.may_use_threads]
        flags += [*toolchain.flags.split(), *self.flags]
        return [compiler, *flags, str(self.path), "-o", "app", "-lm"]

    def runs(self, runner: str) -> list[list[str]]:
        return [[*runner.split(), "./app", *arguments] for arguments in self.arguments]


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
    if program not in MALFORMED and not (build.toolchain == RVV and "-fopenmp" in program.flags)
]

plain_outputs: dict[tuple[Program, Toolchain], list[str]] = {}


def plain_output(work: Workspace, program: Program, toolchain: Toolchain) -> list[str]:
    """What each run prints without the tool."""
    # Clang's OpenMP rejects the marker, so gcc speaks for it.
    toolchain = GCC if toolchain in (CLANG, ASAN, TSAN) else toolchain
    toolchain = NEON if toolchain in (SVE, SVE_256, SVE_512) else toolchain
    if (program, toolchain) not in plain_outputs:
        work.run(*program.command(toolchain, ["-O1", "-ffp-contract=off"]))
        runs = program.runs(toolchain.runners[0])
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
    runs = [run for runner in build.toolchain.runners for run in program.runs(runner)]
    wanted = wanted * len(build.toolchain.runners)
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
        if program.expect == "optimised" and build.toolchain in (GCC, CLANG):
            work.tool("verify", "--", *runs[0], env={"OMP_WAIT_POLICY": "passive"})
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


@pytest.mark.full
@pytest.mark.parametrize(
    ("toolchain", "target"), [(NEON, "neon"), (SVE, "neon"), (SVE_256, "sve"), (RVV, "rvv")]
)
def test_the_flags_choose_the_target(work: Workspace, toolchain: Toolchain, target: str) -> None:
    source = ROOT / "examples/matrix_product.c"
    done = work.tool("explain", "--json", source, "--", toolchain.c, *toolchain.flags.split())
    assert json.loads(done.stdout)["target"] == target


@pytest.mark.full
def test_a_race_would_show(work: Workspace) -> None:
    work.write("app.c", "int x;\nint main(void) {\n#pragma omp parallel num_threads(3)\nx++;\n}\n")
    work.run(TSAN.c, TSAN.flags, "-fopenmp", "app.c")
    assert "data race" in work.run(*TSAN.runners[0].split(), "./a.out", status=66).stderr

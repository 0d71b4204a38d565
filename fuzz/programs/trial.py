"""Builds a program plainly and through Loopwright, and compares what the two print."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .program import Program

HERE = Path(__file__).parent
SANITIZERS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
BUILD_SECONDS, RUN_SECONDS = 300, 60


@dataclass(frozen=True)
class Build:
    """One way to build and run a program through Loopwright."""

    pick: str
    compiler: str
    flags: tuple[str, ...]
    threads: int

    def words(self, program: Program) -> list[str]:
        mode = "reorder" if program.exact else "strict"
        compiler = [self.compiler, *self.flags, "-fopenmp", *common_flags(program)]
        return ["-q", f"--pick={self.pick}", f"--fp={mode}", *compiler]


class Fault(Exception):  # noqa: N818
    """`kind` is the same for two faults that the shrinker may take as one."""

    def __init__(self, kind: str, details: str, nest: str | None = None) -> None:
        super().__init__(f"{kind}: {details}")
        self.kind = kind
        self.nest = nest


def common_flags(program: Program) -> list[str]:
    standard = ["-std=c++20"] if program.language == "c++" else []
    return ["-w", "-fno-math-errno", f"-I{HERE}", *standard]


class Bench:
    """A folder in which one program at a time is tried."""

    def __init__(self, tool: Path, folder: Path) -> None:
        self.tool = tool
        self.folder = folder
        self.run("harness", ["gcc", "-O2", "-c", HERE / "harness.c"], BUILD_SECONDS)

    def run(self, step: str, words: Sequence[str | Path], seconds: int, threads: int = 1) -> str:
        limited = ["timeout", "--signal=KILL", str(seconds), *map(str, words)]
        environment = {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
        environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        done = subprocess.run(
            limited,
            cwd=self.folder,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise Fault(f"{step} ended with {done.returncode}", done.stderr[-2000:])
        return done.stdout

    def sources(self, program: Program) -> list[str]:
        name = "program.c" if program.language == "c" else "program.cpp"
        (self.folder / name).write_text(program.text())
        return [name, "harness.o", "-lm", *(["-lstdc++"] if program.language == "c++" else [])]

    def reference(self, program: Program) -> list[str]:
        """The sanitizers hold the generator to its promise of no undefined behaviour."""
        compiler = ["gcc", "-O0", "-ffp-contract=off", *SANITIZERS, *common_flags(program)]
        self.run("plain build", [*compiler, *self.sources(program), "-o", "plain"], BUILD_SECONDS)
        return self.run("plain run", ["./plain"], RUN_SECONDS).splitlines()

    def compare(self, program: Program, build: Build, expected: Sequence[str]) -> set[str]:
        """Returns the nests of which some call ran a script's code."""
        words = [*build.words(program), *self.sources(program), "-o", "optimised"]
        self.run("build", [self.tool, *words], BUILD_SECONDS)
        profiled: list[str | Path] = [self.tool, "profile", "--json", "profile.json", "--"]
        output = self.run("run", [*profiled, "./optimised"], RUN_SECONDS, build.threads)
        for want, got in zip(expected, output.splitlines(), strict=True):
            if want != got:
                raise Fault("difference", f"{got}, not {want}", want.split()[0])
        regions = json.loads((self.folder / "profile.json").read_text())["regions"]
        return {region["function"] for region in regions if region["optimised_calls"]}

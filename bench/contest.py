"""Building a program in several ways, and timing the builds against one another."""

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.outputs import Reference
from bench.process import BenchError, run
from bench.settings import Settings

KERNEL_SECONDS = r"^kernel_seconds (\S+)$"
LIBRARY_KERNEL = r"^library_kernel (\S+)$"


@dataclass(frozen=True)
class Program:
    name: str
    words: Sequence[str]
    """Its sources and own flags, as the compiler takes them."""
    tolerance: float
    arguments: Sequence[str] = ()
    seconds_pattern: str = KERNEL_SECONDS


@dataclass(frozen=True)
class Binary:
    program: Program
    compiler: Sequence[str]
    path: Path

    @property
    def command(self) -> list[str]:
        return [str(self.path), *self.program.arguments]


@dataclass(frozen=True)
class Run:
    seconds: float
    results: str
    library_kernel: str | None


def build(
    settings: Settings, program: Program, compiler: Sequence[str], extra: Sequence[str] = ()
) -> Binary:
    path = Path(tempfile.mkdtemp(dir=settings.work)) / "program"
    run(settings, [*compiler, *settings.flags, *program.words, *extra, "-o", path, "-lm"])
    return Binary(program, compiler, path)


def build_ours(settings: Settings, program: Program) -> dict[str, Binary]:
    """The untuned build and, given a budget, the tuned one."""
    untuned = build(settings, program, settings.launcher(settings.no_schedules()))
    if not settings.budget:
        return {"untuned": untuned}
    schedules = untuned.path.with_name("loopwright.schedules")
    options = [f"--schedules={schedules}", f"--budget={settings.budget:g}s"]
    run(settings, [settings.tool, "tune", *options, "--", *untuned.command])
    return {"untuned": untuned, "tuned": build(settings, program, settings.launcher(schedules))}


def build_peers(settings: Settings, program: Program) -> dict[str, Binary]:
    return {name: build(settings, program, peer) for name, peer in settings.peers.items()}


def run_once(settings: Settings, binary: Binary) -> Run:
    done = run(settings, binary.command)
    text = f"{done.stdout}\n{done.stderr}"
    pattern = binary.program.seconds_pattern
    found = re.search(pattern, text, re.MULTILINE)
    try:
        seconds = float(found[1]) if found else 0
    except ValueError:
        seconds = 0
    if not found or not seconds > 0:
        raise BenchError(f"printed no time above zero that matches {pattern}")
    results = text[: found.start()] + text[found.end() :]
    library = re.search(LIBRARY_KERNEL, results, re.MULTILINE)
    results = re.sub(LIBRARY_KERNEL, "", results, flags=re.MULTILINE)
    return Run(seconds, results, library[1] if library else None)


def race(
    settings: Settings, binaries: Mapping[str, Binary], reference: Reference | None
) -> dict[str, list[float]]:
    """Each binary's times. They take turns, so that a slow spell falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in binaries}
    for _ in range(settings.runs):
        for name, binary in binaries.items():
            outcome = run_once(settings, binary)
            if reference:
                reference.check(name, outcome.results)
            times[name].append(outcome.seconds)
    return times


def optimised_calls(settings: Settings, binary: Binary) -> str:
    """How many of a run's region calls took the optimised path, as "3/4"."""
    profile = binary.path.with_name("profile.json")
    run(settings, [settings.tool, "profile", "--json", profile, "--", *binary.command])
    regions = json.loads(profile.read_text())["regions"]
    return "/".join(str(sum(r[key] for r in regions)) for key in ("optimised_calls", "calls"))

"""The polyhedral scheduler alone, with and without the SLP guide. The compiler vectorises."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from bench.contest import Binary, Program, optimised_calls
from bench.polybench.heat import checked_seconds, figures_of
from bench.polybench.kernels import FOLDER, HARNESS, Kernel, select_kernels
from bench.process import BenchError, run
from bench.settings import Settings
from bench.table import Table
from bench.vector_count import count_vector_instructions

GUIDES = {"unguided": [], "plain": ["--slp=plain"], "weighted": ["--slp"]}
# The compiler may regroup sums, as Loopwright's own vector code does by default.
REGROUPING = ["-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
NOTABLE = 1.1


@dataclass(frozen=True)
class Entrant:
    binary: Binary
    vector_instructions: int


class EntrantBuilder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        harness = settings.work / "scheduler_harness.o"
        run(settings, [*settings.compiler, "-O2", "-c", HARNESS, "-o", harness])
        self._flags = [*settings.flags, f"-I{FOLDER}", "-DDATASET_MEDIUM"]
        self._link = [*settings.flags, str(harness), "-lm"]

    def entrants(self, kernel: Kernel) -> dict[str, Entrant]:
        """The kernel as written, and under each guide. Equal schedules share an entrant."""
        entrants = {"as written": self._compile(kernel, kernel.path)}
        by_script: dict[str, Entrant] = {}
        for name, options in GUIDES.items():
            printed = self._tool("schedule", *options, kernel.path)
            script = "".join(line for line in printed.splitlines(True) if not line.startswith("#"))
            if script not in by_script:
                by_script[script] = (
                    self._apply(kernel, script) if script else entrants["as written"]
                )
            entrants[name] = by_script[script]
        return entrants

    def _tool(self, *words: str | Path) -> str:
        settings = self._settings
        return run(settings, [settings.tool, *words, "--", *settings.compiler, *self._flags]).stdout

    def _apply(self, kernel: Kernel, script: str) -> Entrant:
        folder = Path(tempfile.mkdtemp(dir=self._settings.work))
        (folder / "script").write_text(script)
        self._tool("apply", folder / "script", kernel.path, "-o", folder / "kernel.c")
        entrant = self._compile(kernel, folder / "kernel.c")
        optimised, calls = optimised_calls(self._settings, entrant.binary).split("/")
        if optimised != calls or calls == "0":
            raise BenchError(f"only {optimised} of {calls} calls ran the schedule")
        return entrant

    def _compile(self, kernel: Kernel, source: Path) -> Entrant:
        settings, compiler = self._settings, self._settings.compiler
        assembly = Path(tempfile.mkdtemp(dir=settings.work)) / "program.s"
        path = assembly.with_suffix("")
        run(settings, [*compiler, *self._flags, *REGROUPING, "-S", source, "-o", assembly])
        run(settings, [*compiler, assembly, *self._link, "-o", path])
        binary = Binary(Program(kernel.name, [str(source)], kernel.tolerance), compiler, path)
        return Entrant(binary, count_vector_instructions(settings, assembly, self._link))


def add_row(settings: Settings, table: Table, kernel: str, entrants: Mapping[str, Entrant]) -> None:
    figures_of(settings, entrants["as written"].binary, "save")
    binaries = {entrant.binary.path: entrant.binary for entrant in entrants.values()}
    times: dict[Path, list[float]] = {path: [] for path in binaries}
    for _ in range(settings.runs):
        for path, binary in binaries.items():
            times[path].append(checked_seconds(settings, binary))
    samples = table.samples[kernel] = {name: times[e.binary.path] for name, e in entrants.items()}
    row = table.rows[kernel] = {}
    for name, entrant in entrants.items():
        is_repeat = name in ("plain", "weighted") and entrant is entrants["unguided"]
        row[f"{name} ms"] = "same" if is_repeat else 1e3 * min(samples[name])
    for name, entrant in entrants.items():
        row[f"{name} vectors"] = entrant.vector_instructions


def summarise(table: Table) -> None:
    for guide in ("plain", "weighted") if table.samples else ():
        gains = {
            k: min(times["unguided"]) / min(times[guide]) for k, times in table.samples.items()
        }
        table.summary[f"{guide} over unguided, geometric mean"] = geometric_mean(gains.values())
        wins = [f"{kernel} {gain:.2f}" for kernel, gain in gains.items() if gain > NOTABLE]
        losses = [f"{kernel} {gain:.2f}" for kernel, gain in gains.items() if gain < 1 / NOTABLE]
        table.summary[f"{guide} wins"] = ", ".join(wins) or "nowhere"
        table.summary[f"{guide} loses"] = ", ".join(losses) or "nowhere"


def measure_scheduler(settings: Settings) -> Table:
    table = Table("The scheduler alone: time and vector instructions of a call, medium sizes")
    builder = EntrantBuilder(settings)
    for kernel in select_kernels(settings.kernels):
        with table.attempt(kernel.name):
            add_row(settings, table, kernel.name, builder.entrants(kernel))
    summarise(table)
    return table

"""More threads than the machine has: results are checked, and the balance is simulated."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.contest import Binary, build
from bench.polybench.builds import Builder
from bench.polybench.heat import checked_seconds, figures_of
from bench.polybench.kernels import Kernel, select_kernels
from bench.process import run
from bench.settings import KERNELS, Settings
from bench.table import Cell, Table
from bench.vector_count import increment

# What a fork and its barrier are taken to cost, in instructions: a few microseconds.
BARRIER = {16: 20_000, 64: 40_000}
CLAIM = (
    "-D__atomic_fetch_add(p, n, order)=({ void noteClaim(void); noteClaim(); (*(p) += n) - n; })"
)


def _counting(assembly: str) -> str:
    """Each run of instructions adds its length to a counter before control leaves or joins it."""
    lines, length = [], 0
    for line in assembly.splitlines(keepends=True):
        length += bool(re.match(r"\t[a-z]", line))
        if length and re.match(r"[\w.]+:|\t(j|call|ret|notrack|\.section|\.text|\.cfi_end)", line):
            lines.append(increment("instructions", length))
            length = 0
        lines.append(line)
    return "".join(lines)


def _simulate(settings: Settings, real: Binary) -> dict[str, float]:
    folder = Path(tempfile.mkdtemp(dir=settings.work))
    *words, harness = real.program.words
    run(settings, [*real.compiler, *settings.flags, CLAIM, *words, "-S", "-o", folder / "a.s"])
    (folder / "a.s").write_text(_counting((folder / "a.s").read_text()))
    team = [
        str(KERNELS / "simulated_team.c"),
        f"-DTHREADS={settings.threads}",
        "-Wl,--wrap=anotherCall",
    ]
    link: list[str | Path] = [folder / "a.s", *team, harness, "-lm", "-o", folder / "a"]
    run(settings, [*settings.compiler, "-O2", "-fopenmp", *link])
    printed = run(settings, [folder / "a"]).stdout
    return {key: float(value) for key, value in map(str.split, printed.splitlines())}


def _row(settings: Settings, builder: Builder, kernel: Kernel) -> dict[str, Cell]:
    figures_of(settings, builder.plain(kernel), "save")
    row: dict[str, Cell] = {}
    for threads, barrier in BARRIER.items():
        many = replace(settings, threads=threads)
        tool, *compiler = many.launcher(many.no_schedules())
        program = builder.program(kernel, kernel.path)
        binary = build(many, program, [tool, f"--threads={threads}", *compiler])
        checked_seconds(many, binary)
        counts = _simulate(many, binary)
        row[f"balance, {threads}"] = counts["work"] / counts["span"]
        row[f"barriers, {threads}"] = int(counts["forks"])
        row[f"speed-up, {threads}"] = counts["work"] / (counts["span"] + barrier * counts["forks"])
    return row


def measure_scaling(settings: Settings) -> Table:
    table = Table(f"Simulated speed-up of untuned builds, {settings.dataset} sizes")
    builder = Builder(settings)
    for kernel in select_kernels(settings.kernels):
        with table.attempt(kernel.name):
            table.rows[kernel.name] = _row(settings, builder, kernel)
    table.summarise_speedups([f"speed-up, {threads}" for threads in BARRIER])
    return table

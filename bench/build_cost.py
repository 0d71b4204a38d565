"""The time and memory that an untuned build adds to the compiler's own."""

import re
from pathlib import Path

from bench.process import peak_megabytes, wall_seconds
from bench.settings import DENSE, Settings
from bench.table import Table

MEMORY_RUNS = 3


def _add_row(settings: Settings, table: Table, name: str, source: Path) -> None:
    words = [*settings.flags, f"-I{DENSE}", "-c", str(source), "-o", str(settings.work / "out.o")]
    commands = {
        "plain": [*settings.compiler, *words],
        "ours": [*settings.launcher(settings.no_schedules()), *words],
    }
    times: dict[str, list[float]] = {key: [] for key in commands}
    for _ in range(settings.runs):
        for key, command in commands.items():
            times[key].append(wall_seconds(settings, command))
    # Watching the memory takes time, so it has runs of its own.
    memory = {
        key: max(peak_megabytes(settings, command) for _ in range(MEMORY_RUNS))
        for key, command in commands.items()
    }
    table.samples[name] = times
    table.rows[name] = {
        "plain ms": 1000 * min(times["plain"]),
        "added ms": 1000 * (min(times["ours"]) - min(times["plain"])),
        "plain MB": memory["plain"],
        "added MB": memory["ours"] - memory["plain"],
    }


def measure_build_cost(settings: Settings) -> Table:
    table = Table("What an untuned build adds")
    for source in sorted(DENSE.glob("*.c")):
        with table.attempt(source.stem):
            _add_row(settings, table, source.stem, source)
    if table.rows:
        table.summary["most ms for a nest (goal 1000)"] = max(table.column("added ms"))
        table.summary["most MB for a nest (goal 300)"] = max(table.column("added MB"))

    unmarked = settings.work / "unmarked.c"
    unmarked.write_text(re.sub(r"#pragma .*", "", (DENSE / "gemm.c").read_text()))
    with table.attempt("no marker"):
        _add_row(settings, table, "no marker", unmarked)
        table.summary["ms with no marker (goal 50)"] = table.rows["no marker"]["added ms"]
    return table

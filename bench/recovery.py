"""How short recovered scripts are, and how fast they are found, beside Chlore."""

import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench.process import BenchError, peak_megabytes, run, wall_seconds
from bench.scops import Statement, scop_text
from bench.settings import Settings
from bench.table import Cell, Table

LARGE = 200
CHLORE_SECONDS = 6
TRIVIAL = Statement("i", "i n-i", "0 i 0")
SPEEDUPS = ("speed-up: work", "speed-up: call", "speed-up: process")


def _steps_in(script: str) -> int:
    return sum(1 for line in script.splitlines() if line.partition("#")[0].strip())


def _checked_length(settings: Settings, source: Path, target: Path) -> int:
    """The script's length, once its replay has been found to leave nothing to recover."""
    script, replay = settings.work / "recovered.script", settings.work / "replay.scop"
    run(settings, [settings.tool, "recover", source, target, "-o", script])
    run(settings, [settings.tool, "apply", script, source, "--unchecked", "-o", replay])
    if _steps_in(run(settings, [settings.tool, "recover", replay, target]).stdout):
        raise BenchError("the script does not lead to the target")
    return _steps_in(script.read_text())


def _chlore_length(settings: Settings, source: Path, target: Path) -> int | None:
    impatient = replace(settings, timeout=CHLORE_SECONDS, budget=0)
    try:
        return run(impatient, [*settings.chlore, source, target]).stdout.count(";")
    except BenchError:
        return None


def _first_call_seconds(settings: Settings, pair: list[Path]) -> float:
    said = run(settings, [settings.tool, "recover", *pair, "--time"]).stderr
    return float(said.split()[-2]) / 1000


def _write_pair(stem: Path, source: list[Statement], target: list[Statement]) -> list[Path]:
    pair = [stem.with_suffix(".source.scop"), stem.with_suffix(".target.scop")]
    for path, statements in zip(pair, (source, target), strict=True):
        path.write_text(scop_text(statements))
    return pair


def _add_row(settings: Settings, table: Table, name: str, pair: list[Path], race: bool) -> None:
    row: dict[str, Cell] = {"steps": _checked_length(settings, *pair)}
    timers: dict[str, Callable[[], float]] = {
        "process": lambda: wall_seconds(settings, [settings.tool, "recover", *pair]),
        "call": lambda: _first_call_seconds(settings, pair),
    }
    if race and (length := _chlore_length(settings, *pair)) is not None:
        row["Chlore's steps"] = length
        trivial = _write_pair(settings.work / "trivial", [TRIVIAL], [TRIVIAL])
        timers |= {
            "trivial call": lambda: _first_call_seconds(settings, trivial),
            "Chlore": lambda: wall_seconds(settings, [*settings.chlore, *pair]),
            "Chlore's usage": lambda: wall_seconds(settings, settings.chlore),
            "Chlore's trivial": lambda: wall_seconds(settings, [*settings.chlore, *trivial]),
        }
    times: dict[str, list[float]] = {key: [] for key in timers}
    for _ in range(settings.runs):
        for key, timer in timers.items():
            times[key].append(timer())
    table.rows[name], table.samples[name] = row, times
    ms = {key: 1000 * min(values) for key, values in times.items()}
    row |= {"call ms": ms["call"], "process ms": ms["process"]}
    if "Chlore" in ms:
        row["Chlore's ms"] = ms["Chlore"]
        # Noise can swallow a difference, and the ratio is then left out.
        for heading, theirs, ours in (
            (SPEEDUPS[0], ms["Chlore"] - ms["Chlore's trivial"], ms["call"] - ms["trivial call"]),
            (SPEEDUPS[1], ms["Chlore"] - ms["Chlore's usage"], ms["call"]),
            (SPEEDUPS[2], ms["Chlore"], ms["process"]),
        ):
            if min(theirs, ours) > 0:
                row[heading] = theirs / ours


def _large_pair(folder: Path) -> list[Path]:
    """Every statement is skewed, shifted and permuted by itself, and put anywhere."""
    dice = random.Random(1)
    source, target = [], []
    for number in range(LARGE):
        rows = [f"{i}+{dice.randrange(3)}*t+{dice.randrange(3)}" for i in "ij"] + ["t"]
        dice.shuffle(rows)
        places = [dice.randrange(limit) for limit in (8, 4, 3, LARGE)]
        time = f"{number // 20} t {number // 4 % 5} i {number // 2 % 2} j {number % 2}"
        statement = Statement("t i j", "t p-t i n-i j m-j", time)
        source.append(statement)
        pairs = " ".join(f"{place} {row}" for place, row in zip(places, rows, strict=False))
        target.append(replace(statement, time=f"{pairs} {places[-1]}"))
    return _write_pair(folder / "large", source, target)


def measure_recovery(settings: Settings) -> Table:
    table = Table("Recovering scripts")
    for source in sorted(settings.pairs.glob("*.source.scop")) if settings.pairs else []:
        stem = source.name.removesuffix(".source.scop")
        for target in sorted(set(source.parent.glob(f"{stem}.*.scop")) - {source}):
            name = target.stem.removesuffix(".target")
            with table.attempt(name):
                races = name == stem and bool(settings.chlore)
                _add_row(settings, table, name, [source, target], races)
    if table.rows:
        table.summary["most process ms for a pair (goal 10)"] = max(table.column("process ms"))
    table.summarise_speedups(SPEEDUPS)

    name, pair = f"{LARGE} statements", _large_pair(settings.work)
    with table.attempt(name):
        _add_row(settings, table, name, pair, race=False)
        command = [settings.tool, "recover", *map(str, pair), "-o", str(settings.work / "script")]
        table.summary[f"ms for {name} (goal 1000)"] = table.rows[name]["process ms"]
        table.summary[f"MB for {name} (goal 100)"] = peak_megabytes(settings, command)
    return table

"""How short recovered scripts are, and how fast they are found, beside Chlore."""

import random
import re
from dataclasses import replace
from pathlib import Path

from bench.process import BenchError, peak_megabytes, run, wall_seconds
from bench.scops import Statement, scop_text
from bench.settings import Settings
from bench.table import Cell, Table

LARGE = 200
CHLORE_SECONDS = 6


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


def _add_row(settings: Settings, table: Table, name: str, pair: list[Path], race: bool) -> None:
    ours = [settings.tool, "recover", *map(str, pair)]
    row: dict[str, Cell] = {"steps": _checked_length(settings, *pair)}
    commands = {"ours": ours}
    if race and (length := _chlore_length(settings, *pair)) is not None:
        row["Chlore's steps"] = length
        commands["Chlore"] = [*settings.chlore, *map(str, pair)]
        commands["Chlore's start"] = settings.chlore  # With no files it prints its usage.
    times: dict[str, list[float]] = {key: [] for key in [*commands, "work"]}
    for _ in range(settings.runs):
        for key, command in commands.items():
            times[key].append(wall_seconds(settings, command))
        said = re.search(r"([\d.]+) ms", run(settings, [*ours, "--time"]).stderr)
        times["work"].append(float(said[1]) / 1000 if said else float("nan"))
    table.rows[name], table.samples[name] = row, times
    least = {key: min(values) for key, values in times.items()}
    row |= {"work ms": 1000 * least["work"], "process ms": 1000 * least["ours"]}
    if "Chlore" in least:
        row["Chlore's process ms"] = 1000 * least["Chlore"]
        row["speed-up of the work"] = (least["Chlore"] - least["Chlore's start"]) / least["work"]
        row["speed-up of the process"] = least["Chlore"] / least["ours"]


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
    pair = [folder / "large.source.scop", folder / "large.target.scop"]
    for path, statements in zip(pair, (source, target), strict=True):
        path.write_text(scop_text(statements))
    return pair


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
    table.summarise_speedups(["speed-up of the work", "speed-up of the process"])

    name, pair = f"{LARGE} statements", _large_pair(settings.work)
    with table.attempt(name):
        _add_row(settings, table, name, pair, race=False)
        command = [settings.tool, "recover", *map(str, pair), "-o", str(settings.work / "script")]
        table.summary[f"ms for {name} (goal 1000)"] = table.rows[name]["process ms"]
        table.summary[f"MB for {name} (goal 100)"] = peak_megabytes(settings, command)
    return table

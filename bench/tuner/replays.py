"""Recording subspaces, and replaying searches on them."""

import random
import statistics
from collections.abc import Callable
from pathlib import Path

from bench.contest import build
from bench.process import BenchError, run
from bench.settings import ROOT, Settings
from bench.table import Cell, Table
from bench.tuner.kernels import capture, search_kernels
from bench.tuner.recording import Recording

RECORDINGS = ROOT / "bench/search/recordings"
POINTS = 500
SEEDS = 20
EARLY_TRIALS = 40
MOST_TRIALS = 150
CLOSE, CLOSER = 0.1, 0.05

Searches = list[list[int]]


def _tool(settings: Settings) -> Path:
    return Path(settings.tool).with_name("search_bench")


def record_subspaces(settings: Settings) -> Table:
    table = Table(f"Subspaces recorded in {RECORDINGS.relative_to(ROOT)}")
    for program in search_kernels(settings):
        with table.attempt(program.name):
            binary = build(settings, program, settings.launcher(settings.no_schedules()))
            folder = capture(settings, binary)
            run(settings, [_tool(settings), "build", folder, str(POINTS)])
            path = RECORDINGS / f"{program.name}.txt"
            path.write_text(run(settings, [_tool(settings), "time", folder]).stdout)
            table.rows[program.name] = _describe(Recording(path))
    return table


def _describe(recording: Recording) -> dict[str, Cell]:
    excesses = [recording.excess(point) for point in recording.times]
    return {
        "points": len(excesses),
        "within 10%": sum(excess <= CLOSE for excess in excesses),
        "within 5%": sum(excess <= CLOSER for excess in excesses),
        "untuned, % over": 100 * recording.excess(0),
    }


def _searchers(settings: Settings, path: Path) -> dict[str, Callable[[], Searches]]:
    def printed(*command: str | Path) -> Searches:
        lines = run(settings, command, ROOT).stdout.splitlines()
        return [[int(point) for point in line.split()] for line in lines]

    extent = [str(path), str(SEEDS), str(EARLY_TRIALS)]
    longer = [str(path), str(SEEDS), str(MOST_TRIALS)]
    points = list(Recording(path).times)
    searchers: dict[str, Callable[[], Searches]] = {
        "ours": lambda: printed(_tool(settings), "replay", *extent),
        "ours, cold": lambda: printed(_tool(settings), "replay-cold", *extent),
        "random": lambda: [
            random.Random(seed).sample(points, len(points)) for seed in range(SEEDS)
        ],
    }
    if python := settings.peer_python:
        find = "import xgboost.libpath as l; print(l.find_lib_path()[0])"
        trees = [*extent, run(settings, [python, "-c", find]).stdout.strip()]
        searchers |= {
            "OpenTuner": lambda: printed(
                python, "-m", "bench.tuner.opentuner_search", *longer, str(CLOSER)
            ),
            "trees": lambda: printed(_tool(settings), "replay", *trees),
            "trees, cold": lambda: printed(_tool(settings), "replay-cold", *trees),
        }
    return searchers


def _score(recording: Recording, searches: Searches) -> dict[str, Cell]:
    if len(searches) != SEEDS:
        raise BenchError(f"{len(searches)} searches were replayed, not {SEEDS}")
    early = [min(map(recording.excess, tried[:EARLY_TRIALS])) for tried in searches]

    def trials_to(excess: float) -> float:
        return float(statistics.median(recording.trials_to(excess, tried) for tried in searches))

    return {
        f"% over after {EARLY_TRIALS}": 100 * statistics.median(early),
        "trials to 10%": trials_to(CLOSE),
        "trials to 5%": trials_to(CLOSER),
    }


def measure_replays(settings: Settings) -> Table:
    table = Table(f"Searches on recorded subspaces: medians of {SEEDS} seeds")
    for program in search_kernels(settings):
        with table.attempt(program.name):
            path = RECORDINGS / f"{program.name}.txt"
            recording = Recording(path)
            table.rows[program.name] = _describe(recording)
            for name, search in _searchers(settings, path).items():
                table.rows[f"{program.name}: {name}"] = _score(recording, search())
    return table

"""Recording subspaces, and replaying searches on them."""

import random
import statistics
from collections.abc import Callable
from pathlib import Path

from bench.contest import build
from bench.process import BenchError, Command, run
from bench.settings import ROOT, Settings
from bench.table import Cell, Table
from bench.tuner.kernels import capture, search_kernels
from bench.tuner.recording import Recording

RECORDINGS = ROOT / "bench/search/recordings"
POINTS = 500
SEEDS = 20
EARLY_TRIALS = 40
OPENTUNER_TRIALS = 60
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


def _printed_searches(settings: Settings, command: Command) -> Searches:
    lines = run(settings, command, ROOT).stdout.splitlines()
    if len(lines) != SEEDS:
        raise BenchError(f"{len(lines)} searches were replayed, not {SEEDS}")
    return [[int(point) for point in line.split()] for line in lines]


def _searchers(settings: Settings, path: Path) -> dict[str, Callable[[], Searches]]:
    def replay(*words: str) -> Searches:
        return _printed_searches(settings, [_tool(settings), *words])

    extent = [str(path), str(SEEDS), str(EARLY_TRIALS)]
    points = list(Recording(path).times)
    searchers: dict[str, Callable[[], Searches]] = {
        "ours": lambda: replay("replay", *extent),
        "ours, cold": lambda: replay("replay-cold", *extent),
        "random": lambda: [
            random.Random(seed).sample(points, len(points)) for seed in range(SEEDS)
        ],
    }
    if python := settings.peer_python:
        find = "import xgboost.libpath as l; print(l.find_lib_path()[0])"
        trees = [*extent, run(settings, [python, "-c", find]).stdout.strip()]
        searchers |= {
            "trees": lambda: replay("replay", *trees),
        }
    return searchers


def _median_trials(recording: Recording, searches: Searches, excess: float) -> float:
    return float(statistics.median(recording.trials_to(excess, tried) for tried in searches))


def _score(recording: Recording, searches: Searches) -> dict[str, Cell]:
    early = [min(map(recording.excess, tried[:EARLY_TRIALS])) for tried in searches]
    return {
        f"% over after {EARLY_TRIALS}": 100 * statistics.median(early),
        "trials to 10%": _median_trials(recording, searches, CLOSE),
        "trials to 5%": _median_trials(recording, searches, CLOSER),
    }


def _score_opentuner(settings: Settings, python: str, path: Path) -> dict[str, Cell]:
    """It is slow to replay, so a search ends once it is close, and gives only that figure."""
    extent = [str(path), str(SEEDS), str(OPENTUNER_TRIALS), str(CLOSE)]
    searches = _printed_searches(settings, [python, "-m", "bench.tuner.opentuner_search", *extent])
    return {"trials to 10%": _median_trials(Recording(path), searches, CLOSE)}


def measure_replays(settings: Settings) -> Table:
    table = Table(f"Searches on recorded subspaces: medians of {SEEDS} seeds")
    for program in search_kernels(settings):
        with table.attempt(program.name):
            path = RECORDINGS / f"{program.name}.txt"
            recording = Recording(path)
            table.rows[program.name] = _describe(recording)
            for name, search in _searchers(settings, path).items():
                table.rows[f"{program.name}: {name}"] = _score(recording, search())
            if python := settings.peer_python:
                table.rows[f"{program.name}: OpenTuner"] = _score_opentuner(settings, python, path)
    return table

"""The matrix product beside numpy's BLAS, and what launches and compilations cost."""

import os
import tempfile
from pathlib import Path

import numpy as np

import loopwright
from bench.table import Table
from bench.triton_suite.cases import Case, in_turn, wall_timer


def measure_blas(rounds: int) -> Table:
    table = Table("As a multiple of the speed of numpy's BLAS")
    case = Case("matmul", -1)
    with table.attempt(case.title):
        kernel = case.tuned()
        a, b, c = case.args[:3]
        timers = {
            "BLAS": wall_timer(lambda: np.matmul(a, b, out=c), 5),
            "Loopwright": wall_timer(lambda: case.launch(kernel), 5),
        }
        table.add_speedups(case.title, in_turn(timers, rounds, rest=0.2), "BLAS")
        table.rows[case.title]["configuration"] = " ".join(map(str, kernel.best_config.values()))
    return table


def _measure(table: Table, case: Case, rounds: int) -> None:
    default = case.module["DEFAULT"]
    blocks = default(case.shape) if callable(default) else default
    plain = case.module["kernel"]
    first_seconds = wall_timer(lambda: case.launch(plain, **blocks))()
    case.check("the plain launch")
    hinted = loopwright.heuristic_intent(budget=0)(plain)
    args, constants = case.args, {**case.constants, **blocks}
    # With an empty grid, all is done but the programs.
    timers = {
        "hinted": wall_timer(lambda: hinted[lambda meta: (0,)](*args, **constants), 1000),
        "plain": wall_timer(lambda: plain[lambda meta: (0,)](*args, **constants), 1000),
    }
    launches = {
        f"{who} launch µs": 1e6 * min(seconds) for who, seconds in in_turn(timers, rounds).items()
    }
    table.rows[case.title] = {"compilation s": first_seconds, **launches}


def measure_overheads(rounds: int, work: Path, names: list[str]) -> Table:
    table = Table("A first launch from an empty cache, and warm launches")
    os.environ["XDG_CACHE_HOME"] = os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp(dir=work)
    for name in names:
        case = Case(name, 0)
        with table.attempt(case.title):
            _measure(table, case, rounds)
    return table

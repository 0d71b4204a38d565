"""The paper's twelve shapes: beside serial C, and beside a grid of `@triton.autotune`."""

import ctypes
import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import loopwright
import triton
from bench.table import Table
from bench.triton_suite.cases import PAPER_KERNELS, Case, in_turn, wall_timer

# As people write them for a CPU: every power of two in a range, for each block.
GRIDS: dict[str, dict[str, tuple[int, ...]]] = {
    "matmul": dict.fromkeys(("BLOCK_M", "BLOCK_N", "BLOCK_K"), (8, 16, 32, 64)),
    "conv2d": {"BLOCK_H": (1, 2, 4, 8, 16, 32), "BLOCK_W": (4, 8, 16, 32, 64)},
    "softmax": {"BLOCK_N": tuple(4 << power for power in range(11))},
    "layernorm": {"BLOCK_N": tuple(4 << power for power in range(11))},
    "dropout": {"BLOCK_N": tuple(4 << power for power in range(11))},
    "rope": {"BLOCK_D": tuple(4 << power for power in range(11))},
}


def _cases() -> Iterator[Case]:
    return (Case(name, index) for name in PAPER_KERNELS for index in (0, 1))


def _repeater(name: str, arrays: int, sizes: int) -> str:
    """C that calls a function of serial.c many times, so that ctypes is not timed."""
    types = ["void *"] * arrays + ["int "] * sizes
    parameters = ", ".join(f"{kind}a{index}" for index, kind in enumerate(types))
    passed = ", ".join(f"a{index}" for index in range(len(types)))
    loop = f"while (n--) {name}({passed});"
    return f"void {name}({parameters}); void repeat(int n, {parameters}) {{ {loop} }}"


def measure_serial_c(compiler: list[str], rounds: int, work: Path) -> Table:
    table = Table("Table II's shapes, as a multiple of the speed of serial C")
    for case in _cases():
        with table.attempt(case.title):
            arrays = [
                ctypes.c_void_p(arg.ctypes.data) for arg in case.args if isinstance(arg, np.ndarray)
            ]
            library = work / f"{case.name}.so"
            if not library.exists():
                (work / "repeat.c").write_text(_repeater(case.name, len(arrays), len(case.shape)))
                sources = [str(Path(__file__).with_name("serial.c")), str(work / "repeat.c")]
                subprocess.run(
                    [*compiler, "-shared", "-fPIC", *sources, "-lm", "-o", str(library)], check=True
                )
            repeat = ctypes.CDLL(str(library)).repeat
            repeat(1, *arrays, *case.shape)
            case.check("serial C")
            case.spoil()
            kernel = case.tuned()
            fifty = wall_timer(lambda: repeat(50, *arrays, *case.shape))  # noqa: B023
            timers = {"C": lambda: fifty() / 50, "Loopwright": case.kernel_timer(kernel)}  # noqa: B023
            table.add_speedups(case.title, in_turn(timers, rounds), "C")
            table.rows[case.title]["configuration"] = " ".join(
                map(str, kernel.best_config.values())
            )
    table.summarise_speedups(["Loopwright"])
    return table


def measure_tuning(rounds: int, work: Path, names: list[str]) -> Table:
    table = Table("Hinted tuning beside @triton.autotune, each from an empty cache")
    for case in (case for case in _cases() if case.name in names):
        with table.attempt(case.title):
            os.environ["XDG_CACHE_HOME"] = os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp(
                dir=work
            )
            grid = GRIDS[case.name]
            configs = [
                triton.Config(dict(zip(grid, sizes, strict=True)))
                for sizes in itertools.product(*grid.values())
            ]
            native = triton.autotune(configs, key=[])(case.module["kernel"])
            grid_seconds = wall_timer(lambda: case.launch(native))()  # noqa: B023
            case.check("the autotuned kernel")
            case.spoil()

            os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=work)
            start = time.perf_counter()
            hinted = case.tuned()
            hinted_seconds = time.perf_counter() - start

            fixed = loopwright.heuristic_intent(budget=0)(case.module["kernel"])
            timers = {
                "autotuned": case.kernel_timer(fixed, **native.best_config.kwargs),
                "hinted": case.kernel_timer(hinted),
            }
            table.add_speedups(case.title, in_turn(timers, rounds), "autotuned")
            table.rows[case.title] |= {
                "grid": len(configs),
                "grid s": grid_seconds,
                "tuning s": hinted_seconds,
                "share of the grid's time": hinted_seconds / grid_seconds,
            }
    table.summarise_speedups(["hinted"])
    table.summary["share of the grids' time"] = sum(table.column("tuning s")) / sum(
        table.column("grid s")
    )
    return table

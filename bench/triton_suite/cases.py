"""The kernels of tests/programs/triton, and how contestants are timed."""

import math
import runpy
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import loopwright
from bench.process import BenchError
from bench.settings import ROOT

# Table II of Zhou, Zhang and Xing has the first two shapes of each of these.
PAPER_KERNELS = ("matmul", "softmax", "conv2d", "layernorm", "dropout", "rope")
ALL_KERNELS = (*PAPER_KERNELS, "attention", "embedding", "rmsnorm")

Timer = Callable[[], float]


class Case:
    def __init__(self, name: str, shape_index: int) -> None:
        self.module = runpy.run_path(str(ROOT / f"tests/programs/triton/{name}.py"))
        self.name, self.shape = name, self.module["SHAPES"][shape_index]
        self.title = f"{name} {'x'.join(map(str, self.shape))}"
        self.args, self.grid, self.constants = self.module["make"](self.shape)
        self.expected: dict[int, np.ndarray] = self.module["expected"](self.args)

    def launch(self, kernel: Any, **more: int) -> None:
        kernel[self.grid](*self.args, **self.constants, **more)

    def check(self, who: str, results: Mapping[int, np.ndarray] | None = None) -> None:
        """Compares the arguments that are written, or else `results`, with numpy's."""
        for index, got in (results or {index: self.args[index] for index in self.expected}).items():
            if not np.allclose(got, self.expected[index], **self.module["TOLERANCE"]):
                raise BenchError(f"{who} gives wrong results")

    def spoil(self) -> None:
        for index in self.expected:
            self.args[index].fill(np.nan)

    def tuned(self, **hints: Any) -> Any:
        kernel = loopwright.heuristic_intent(**hints)(self.module["kernel"])
        self.launch(kernel)
        self.check("the hinted kernel")
        return kernel

    def kernel_timer(self, kernel: Any, **config: int) -> Timer:
        """Times a hinted kernel without the launch, though with the fork of its threads."""
        # Samples must be equally long: of shorter ones, the least would be less.
        once = min(
            kernel.time(self.grid, *self.args, **self.constants, **config) for _ in range(20)
        )
        runs = math.ceil(1e-3 / once)
        return lambda: float(
            kernel.time(self.grid, *self.args, **self.constants, **config, runs=runs)
        )


def wall_timer(function: Callable[[], object], runs: int = 1) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        for _ in range(runs):
            function()
        return (time.perf_counter() - start) / runs

    return timer


def in_turn(timers: Mapping[str, Timer], rounds: int, rest: float = 0) -> dict[str, list[float]]:
    """With `rest`, each waits until the threads of the one before have stopped spinning."""
    samples: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            time.sleep(rest)
            timer()
            samples[name].append(timer())
    return samples

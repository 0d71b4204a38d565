"""One kernel's builds, timed in turn, with every result of every run checked."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bench.contest import Binary, optimised_calls, run_once
from bench.polybench.builds import Builder
from bench.polybench.kernels import Kernel
from bench.process import BenchError, run
from bench.settings import Settings

OURS = ("untuned", "tuned")


class WrongResultError(BenchError):
    pass


@dataclass
class Heat:
    kernel: Kernel
    flops: float
    footprint: int
    times: dict[str, list[float]]
    """Of the builds that were right in every run."""
    dropped: dict[str, BenchError] = field(default_factory=dict)
    optimised_calls: str = ""
    library_kernel: str | None = None

    def seconds(self, build: str) -> float:
        return min(self.times[build])

    @property
    def ours(self) -> str:
        """The tuned build, if there is one."""
        return "tuned" if "tuned" in self.times else "untuned"

    @contextmanager
    def dropping(self, build: str) -> Iterator[None]:
        """A peer that goes wrong leaves the heat. Any other build that does ends it."""
        try:
            yield
        except BenchError as error:
            if build in ("plain", *OURS):
                raise BenchError(f"{build}: {error}") from None
            self.times.pop(build, None)
            self.dropped[build] = error


def figures_of(settings: Settings, binary: Binary, action: str) -> dict[str, float]:
    """The figures that a kernel prints, on saving or comparing its results."""
    printed = run(settings, [binary.path, action, settings.work / "results"]).stdout
    lines = re.findall(r"^(\w+) ([\d.e+-]+|inf)$", printed, re.MULTILINE)
    figures = {key: float(value) for key, value in lines}
    if not figures.get("kernel_seconds"):
        raise BenchError("printed no time above zero")
    return figures


def checked_seconds(settings: Settings, binary: Binary) -> float:
    figures = figures_of(settings, binary, "compare")
    error, tolerance = figures.get("largest_error", math.inf), binary.program.tolerance
    if error > tolerance:
        raise WrongResultError(f"a result is off by {error:.3g}, where {tolerance:g} is allowed")
    return figures["kernel_seconds"]


def run_heat(settings: Settings, builder: Builder, kernel: Kernel) -> Heat:
    binaries = {"plain": builder.plain(kernel)} | builder.ours(kernel)
    first = figures_of(settings, binaries["plain"], "save")
    heat = Heat(kernel, first["flops"], int(first["bytes"]), {"plain": [first["kernel_seconds"]]})
    for name, recipe in builder.peers(kernel).items():
        with heat.dropping(name):
            binaries[name] = recipe()
    for turn in range(1, settings.runs + 1):
        for name, binary in binaries.items():
            times = heat.times.get(name, [])
            if name in heat.dropped or len(times) >= turn or sum(times) > settings.patience:
                continue
            with heat.dropping(name):
                heat.times[name] = [*times, checked_seconds(settings, binary)]
    heat.optimised_calls = optimised_calls(settings, binaries[heat.ours])
    if "OpenBLAS" in heat.times:
        heat.library_kernel = run_once(settings, binaries["OpenBLAS"]).library_kernel
    return heat

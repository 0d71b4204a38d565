"""Comparing what two builds of a program print."""

import math
import statistics

from bench.process import BenchError


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


class Reference:
    """The output that other builds must agree with."""

    def __init__(self, text: str, tolerance: float) -> None:
        self._words = text.split()
        self._tolerance = tolerance
        sizes = [abs(x) for x in map(_number, self._words) if x and math.isfinite(x)]
        if not sizes:
            raise BenchError("the output has no finite number but zero, so it proves nothing")
        self.telling_values = len(sizes)
        # A result near zero is what is left of larger terms, and carries their rounding errors.
        self._slack = tolerance * statistics.median_low(sizes)

    def check(self, name: str, text: str) -> None:
        words = text.split()
        if len(words) != len(self._words):
            raise BenchError(f"{name} printed {len(words)} words, not {len(self._words)}")
        for place, (got, want) in enumerate(zip(words, self._words, strict=True), 1):
            if got != want and not math.isclose(
                _number(got), _number(want), rel_tol=self._tolerance, abs_tol=self._slack
            ):
                raise BenchError(f"{name} printed {got}, not {want}, as word {place}")

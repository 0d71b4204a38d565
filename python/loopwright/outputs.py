"""The arrays that a kernel writes, kept safe through the trials."""

import ctypes
from dataclasses import dataclass

import numpy as np

from loopwright import _core
from loopwright.program import Program

# The difference allowed between two configurations, beside a value and the typical one.
TOLERANCES = {"f64": 1e-9, "f32": 1e-4, "f16": 4e-3, "bf16": 2e-2}
CHUNK = 1 << 16


@dataclass
class _Output:
    memory: np.ndarray
    before: np.ndarray
    element: str
    is_read: bool


def _numbers(raw: np.ndarray, element: str) -> np.ndarray:
    if element == "bf16":
        return (raw.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return raw.view(f"float{element[1:]}").astype(
        np.float64 if element == "f64" else np.float32, copy=False
    )


def _are_close(got: np.ndarray, want: np.ndarray, tolerance: float) -> bool:
    with np.errstate(all="ignore"):
        size, error = np.abs(want), np.abs(got - want)
        finite = np.isfinite(want)
        typical = size.mean() if finite.all() else size[finite].sum() / max(finite.sum(), 1)
        close = finite & (error <= tolerance * (size + typical))
        return bool(close.all() or (close | (got == want) | (np.isnan(got) & np.isnan(want))).all())


class Outputs:
    def __init__(self, program: Program, arguments: _core.Arguments) -> None:
        translation = program.translation
        overlaps = program.overlaps(arguments)
        self._outputs = []
        for parameter in sorted(translation.written):
            address, first, end = arguments.slot(program.positions[parameter])
            if end > first:
                span = (ctypes.c_uint8 * (end - first)).from_address(address + first)
                memory = np.frombuffer(memoryview(span), np.uint8)
                is_read = overlaps or parameter in translation.read
                self._outputs.append(
                    _Output(memory, memory.copy(), translation.element(parameter), is_read)
                )
        # Results are no more precise than the coarsest type that went into them.
        elements = [translation.element(parameter) for parameter in translation.read]
        self._coarsest = max((TOLERANCES.get(element, 0) for element in elements), default=0)
        self._expected: list[np.ndarray] = []
        self.feed_back = any(output.is_read for output in self._outputs)

    def restore(self, only_if_read: bool = False) -> None:
        for output in self._outputs:
            if output.is_read or not only_if_read:
                np.copyto(output.memory, output.before)

    def reset(self) -> None:
        """Before a checked run. What is only written is spoilt, so that a gap in it shows."""
        self.restore(only_if_read=True)
        for output in self._outputs:
            if not output.is_read:
                output.memory.fill(0xFF)

    def expect_these(self) -> None:
        self._expected = [output.memory.copy() for output in self._outputs]

    def are_as_expected(self) -> bool:
        for output, expected in zip(self._outputs, self._expected, strict=True):
            for start in range(0, len(expected), 4 * CHUNK):
                got, want = (
                    output.memory[start : start + 4 * CHUNK],
                    expected[start : start + 4 * CHUNK],
                )
                if np.array_equal(got, want):
                    continue
                if output.element not in TOLERANCES:
                    return False
                tolerance = max(TOLERANCES[output.element], self._coarsest)
                if not _are_close(
                    _numbers(got, output.element), _numbers(want, output.element), tolerance
                ):
                    return False
        return True

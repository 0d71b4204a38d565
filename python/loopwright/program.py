"""A kernel with all its constexprs fixed, from TTIR to a launch."""

import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

from loopwright import _core, frontend, toolchain
from loopwright.errors import KernelError, OutOfBoundsError
from loopwright.hardware import Hardware

ELEMENT_BYTES = {"f64": 8, "i64": 8, "f32": 4, "i32": 4, "f16": 2, "bf16": 2, "i16": 2}
# People call libdevice's `mul_rn` and its kin to have each result rounded.
NEVER_FUSED = re.compile("__nv_[fd](add|sub|mul)_rn")


class Program:
    """It has a build for arrays that overlap and one that checks bounds, each made when needed."""

    def __init__(
        self,
        ttir: str,
        place: str,
        parameters: Mapping[int, str],
        hardware: Hardware,
        vec_size: int,
        fuses: bool,
    ) -> None:
        self._fuses = fuses and not NEVER_FUSED.search(ttir)
        self.place = place
        self.positions = list(parameters)
        self._names = list(parameters.values())
        self._registers = (hardware.register_bits // 8, hardware.register_count, vec_size)
        self._builds: dict[tuple[bool, bool], tuple[_core.Translation, _core.Executable]] = {}
        try:
            self._module = _core.Module(ttir)
        except _core.Refused as error:
            raise KernelError(f"{place}: {error}") from None
        self.translation = self._translate(False, False)
        self._last: _core.Executable | None = None

    def _translate(self, overlaps: bool, checks: bool) -> _core.Translation:
        try:
            return self._module.translate(*self._registers, overlaps, checks)
        except _core.Refused as error:
            raise KernelError(str(error)) from None

    def _build(self, overlaps: bool, checks: bool) -> tuple[_core.Translation, _core.Executable]:
        if (overlaps, checks) not in self._builds:
            translation = (
                self._translate(overlaps, checks) if overlaps or checks else self.translation
            )

            def load(again: bool) -> _core.Executable:
                library = toolchain.build(translation.source, self.place, self._fuses, again)
                return _core.Executable(str(library), translation, self.positions)

            try:
                executable = load(False)
            except _core.Refused:
                executable = load(True)
            self._builds[overlaps, checks] = translation, executable
        return self._builds[overlaps, checks]

    def overlaps(self, arguments: _core.Arguments) -> bool:
        """Whether an array that it writes shares memory with another."""
        return self.translation.overlaps(arguments, self.positions)

    def prepare(self, arguments: _core.Arguments, checks: bool) -> _core.Executable:
        return self._build(self.overlaps(arguments), checks)[1]

    def launch(self, arguments: _core.Arguments, grid: Sequence[int], threads: int) -> None:
        """With 0 threads, it takes as many as pay."""
        last = self._last
        outcome = (
            last.launch(arguments, grid, threads) if last else (_core.Status.NEEDS_OTHER_BUILD,)
        )
        if outcome is None:
            return
        checks = _core.wants_checks()
        if outcome[0] is not _core.Status.NEEDS_OTHER_BUILD:
            self._report(arguments, checks, *outcome)
        self._last = self.prepare(arguments, checks)
        self.run(arguments, grid, threads, checks=checks)

    def run(
        self,
        arguments: _core.Arguments,
        grid: Sequence[int],
        threads: int,
        runs: int = 1,
        checks: bool = False,
    ) -> float:
        """Returns the seconds of one run, without the launch."""
        outcome, seconds = self.prepare(arguments, checks).repeat(arguments, grid, threads, runs)
        if outcome:
            self._report(arguments, checks, *outcome)
        return seconds / runs

    def _report(
        self,
        arguments: _core.Arguments,
        checks: bool,
        status: _core.Status,
        number: int,
        offset: int,
    ) -> NoReturn:
        if status is _core.Status.READ_ONLY:
            raise KernelError(
                f"{self.place}: the kernel writes '{self._names[number]}', which is read-only"
            )
        translation = self._build(self.overlaps(arguments), checks)[0]
        place, text, parameter = translation.notice(number)
        if parameter is None:
            raise KernelError(f"{place}: {text}")
        size = ELEMENT_BYTES.get(translation.element(parameter), 1)
        _, first, end = arguments.slot(self.positions[parameter])
        inside = f"reaches from {first // size} to {end // size - 1}" if end > first else "is empty"
        raise OutOfBoundsError(
            f"{place}: {text} at offset {offset} is outside "
            f"'{self._names[parameter]}', which {inside}"
        )


def explain_arguments(place: str, values: Mapping[str, object]) -> NoReturn:
    """Names the argument that `_core.Arguments` has turned down."""
    for name, value in values.items():
        try:
            _core.Arguments((value,), frontend.expand)
        except (TypeError, OverflowError) as error:
            reason = "does not fit in 64 bits" if isinstance(error, OverflowError) else error
            raise KernelError(f"{place}: the argument '{name}' {reason}") from None
    raise KernelError(f"{place}: the arguments cannot be passed")

"""Plain launches of a kernel that Triton has compiled."""

import itertools
from collections.abc import Sequence
from typing import Any

from loopwright import _core, frontend, hardware
from loopwright.backend import shortcut
from loopwright.hints import check_pins
from loopwright.program import Program, explain_arguments


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._place = frontend.place_of(source.fn)
        # The arguments are laid out as the shortcut has them, with those that Triton has built in.
        self._is_passed = [not parameter.is_constexpr for parameter in source.fn.params]
        names = itertools.compress(source.fn.arg_names, self._is_passed)
        self._types = {name: source.signature.get(name, "constexpr") for name in names}
        self._vec_size, self._threads = metadata.vec_size, metadata.thread_count
        check_pins(self._place, self._vec_size or None, self._threads or None)
        self._fuses = metadata.enable_fp_fusion
        self._program: Program | None = None
        shortcut.install(source.fn)

    def launch(self, arguments: _core.Arguments, grid: Sequence[int]) -> None:
        """Only after a call has brought the TTIR."""
        assert self._program
        self._program.launch(arguments, grid, self._threads)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        ttir: bytes,
        packed: object,
        about: object,
        on_enter: Any,
        on_exit: Any,
        *all_values: Any,
    ) -> None:
        given = zip(
            self._types.values(), itertools.compress(all_values, self._is_passed), strict=True
        )
        values = tuple(None if kind == "constexpr" else value for kind, value in given)
        try:
            arguments = _core.Arguments(values, frontend.expand)
        except (TypeError, OverflowError):
            explain_arguments(self._place, dict(zip(self._types, values, strict=True)))
        if self._program is None:
            parameters = frontend.passed(list(self._types), list(self._types.values()), values)
            self._program = Program(
                ttir.decode(), self._place, parameters, hardware.host(), self._vec_size, self._fuses
            )
        # Triton passes chains of hooks, which are mostly empty.
        if getattr(on_enter, "calls", on_enter):
            on_enter(about)
        self.launch(arguments, (x, y, z))
        if getattr(on_exit, "calls", on_exit):
            on_exit(about)

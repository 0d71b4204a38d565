"""Plain launches of a kernel that Triton has compiled."""

import itertools
from typing import Any

from loopwright import _core, frontend, hardware
from loopwright.hints import check_pins
from loopwright.program import Program, explain_arguments


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._place = frontend.place_of(source.fn)
        self._types = {name: kind for name, kind in source.signature.items() if kind != "constexpr"}
        self._is_passed = [name in self._types for name in source.fn.arg_names]
        self._vec_size, self._threads = metadata.vec_size, metadata.thread_count
        check_pins(self._place, self._vec_size or None, self._threads or None)
        self._program: Program | None = None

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
        values = tuple(itertools.compress(all_values, self._is_passed))
        try:
            arguments = _core.Arguments(values, frontend.expand)
        except (TypeError, OverflowError):
            explain_arguments(self._place, dict(zip(self._types, values, strict=True)))
        if self._program is None:
            parameters = frontend.passed(list(self._types), list(self._types.values()), values)
            self._program = Program(
                ttir.decode(), self._place, parameters, hardware.host(), self._vec_size
            )
        # Triton passes chains of hooks, which are mostly empty.
        if getattr(on_enter, "calls", on_enter):
            on_enter(about)
        self._program.launch(arguments, (x, y, z), self._threads)
        if getattr(on_exit, "calls", on_exit):
            on_exit(about)

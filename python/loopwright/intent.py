"""The decorator `heuristic_intent`, and the launches of a kernel that has it."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import triton
from loopwright import _core, frontend, toolchain
from loopwright.backend.compiler import CpuOptions
from loopwright.binder import LeftOut, make_binder
from loopwright.errors import HintError, KernelError
from loopwright.family import Family, GridSpec, Plan
from loopwright.hints import Hints, InputSize
from loopwright.program import explain_arguments
from loopwright.space import Config, Space
from loopwright.tuner import Trial

OPTIONS = {field.name for field in dataclasses.fields(CpuOptions)}


class HintedKernel:
    """Launch it as `kernel[grid](...)`. The first launch of each size class tunes it."""

    def __init__(self, kernel: Any, hints: Hints) -> None:
        self._heuristics: dict[str, Callable[[dict[str, Any]], Any]] = {}
        while isinstance(kernel, triton.runtime.Heuristics):
            self._heuristics.update(kernel.values)
            kernel = kernel.fn
        if not isinstance(kernel, triton.JITFunction):
            raise HintError(
                f"{frontend.place_of_any(kernel)}: heuristic_intent goes above @triton.jit, "
                f"in place of @triton.autotune; it was given a {type(kernel).__name__}"
            )
        self.__name__, self.__doc__ = kernel.__name__, kernel.__doc__
        self.fn, self.arg_names = kernel, kernel.arg_names
        self._place = frontend.place_of(kernel)
        hints.check(
            self._place, kernel.arg_names, [p.name for p in kernel.params if p.is_constexpr]
        )
        self._hints = hints
        self._bind = make_binder(kernel, hints.named_blocks)
        self._families: dict[object, Family] = {}
        self._last: Plan | None = None

    @property
    def best_config(self) -> Config | None:
        """That of the latest launch."""
        return self._last.config if self._last else None

    @property
    def trials(self) -> list[Trial]:
        """What was measured for the size class of the latest launch."""
        return self._last.trials if self._last else []

    def __getitem__(self, grid: GridSpec) -> Callable[..., None]:
        return functools.partial(self._launch, grid)

    def _launch(self, grid: GridSpec, /, *args: Any, **kwargs: Any) -> None:
        plan, arguments, counts = self._plan(grid, args, kwargs)
        plan.program.launch(arguments, counts, plan.threads)

    def time(self, grid: GridSpec, /, *args: Any, runs: int = 1, **kwargs: Any) -> float:
        """Launches it that many times. Returns the seconds of one run, without Python's part."""
        plan, arguments, counts = self._plan(grid, args, kwargs)
        return plan.program.run(arguments, counts, plan.threads, runs)

    def _plan(
        self, grid: GridSpec, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Plan, _core.Arguments, Sequence[int]]:
        family, arguments, values = self._family(args, kwargs)
        plan = self._last = family.plan(arguments, values, grid)
        if not callable(grid):
            return plan, arguments, grid
        values.update(plan.config.blocks)
        return plan, arguments, grid(values)

    def _family(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Family, _core.Arguments, dict[str, Any]]:
        if self._heuristics:
            self._apply_heuristics(args, kwargs)
        values, passed, constants, options = self._bind(*args, **kwargs)
        try:
            arguments = _core.Arguments(passed, frontend.expand)
        except (TypeError, OverflowError):
            explain_arguments(
                self._place, {p.name: values[p.name] for p in self.fn.params if not p.is_constexpr}
            )
        key = (arguments.key, constants, *options.items())
        family = self._families.get(key)
        if family is None:
            if unknown := options.keys() - OPTIONS:
                raise KernelError(f"{self._place}: the kernel has no parameter '{min(unknown)}'")
            tuned = [name for name, value in values.items() if value is LeftOut]
            family = self._families[key] = Family(self.fn, self._hints, values, tuned, options)
        for (name, _), (value, scope) in self.fn.used_global_vals.items():
            if scope.get(name) is not value and scope.get(name) != value:
                raise KernelError(
                    f"{self._place}: the global '{name}' has changed since the kernel was compiled"
                )
        return family, arguments, values

    def _apply_heuristics(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        for name, heuristic in self._heuristics.items():
            try:
                kwargs[name] = heuristic(
                    {**dict(zip(self.arg_names, args, strict=False)), **kwargs}
                )
            except KeyError as error:
                raise HintError(
                    f"{self._place}: the heuristic for {name} needs {error} at the launch"
                ) from None

    def space(self, grid: GridSpec, /, *args: Any, **kwargs: Any) -> Space:
        """The configurations among which that launch would be tuned. Nothing is run."""
        family, arguments, values = self._family(args, kwargs)
        return family.space(arguments, values, grid)

    def emit(self, /, *args: Any, **kwargs: Any) -> str:
        """C for launches with such arguments, which builds for any processor with no Python.

        Pass the block parameters, or `**kernel.best_config`.
        """
        family, _, values = self._family(args, kwargs)
        if left_out := [name for name, value in values.items() if value is LeftOut]:
            raise HintError(f"{self._place}: emit needs a size for {' and '.join(left_out)}")
        translation = family.program({}, kwargs.get("vec_size") or 0).translation
        return translation.source + translation.entry(toolchain.c_name(self.fn.__name__))


def _given_or(name: str, size: int, arguments: Mapping[str, Any]) -> Any:
    return arguments.get(name, size)


def heuristic_intent(
    kernel: Any = None,
    /,
    *,
    hardware: str | None = None,
    input_size: InputSize | None = None,
    thread_count_max: int | None = None,
    reference: Mapping[str, int] | None = None,
    budget: float | None = None,
    exhaustive: bool = False,
) -> Any:
    """Runs a `@triton.jit` kernel on the CPU, and tunes the block sizes that a launch leaves out.

    hardware: sse2, avx2, avx512, neon, sve or rvv; by default, this machine's.
    input_size: the extent that each block parameter tiles, as a number or an argument's name.
    thread_count_max: by default, as many as OpenMP would use.
    reference: block sizes that are known to be right, against which the others are checked.
    budget: the seconds that tuning may take; 0 takes the model's choice.
    exhaustive: measures every configuration.
    """
    hints = Hints(hardware, input_size, thread_count_max, reference, budget, exhaustive)

    def decorate(jitted: Any) -> Any:
        if not triton.knobs.runtime.interpret:
            return HintedKernel(jitted, hints)
        # Under TRITON_INTERPRET=1 nothing is compiled, and the reference fills the gaps.
        sizes = {
            name: functools.partial(_given_or, name, size)
            for name, size in (reference or {}).items()
        }
        return triton.heuristics(sizes)(jitted)

    return decorate if kernel is None else decorate(kernel)

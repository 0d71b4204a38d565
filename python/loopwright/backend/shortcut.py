"""Plain launches that repeat an earlier one in all that selects a compiled kernel.

Triton's own `run` spends longer on finding that kernel than a small one takes to finish.
"""

from typing import Any

from loopwright import _core, frontend
from loopwright.binder import make_binder
from triton import JITFunction, knobs
from triton.runtime import driver


def install(function: Any) -> None:
    parameters = function.signature.parameters.values()
    is_plain = all(parameter.kind is parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)
    if type(function) is JITFunction and is_plain and "run" not in vars(function):
        function.run = _Shortcut(function).run


class _Shortcut:
    def __init__(self, function: Any) -> None:
        self._function, self._bind = function, make_binder(function)
        self._driver = driver.active
        self._known: dict[object, tuple[Any, Any, object]] = {}

    def run(self, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        function = self._function
        try:
            values, passed, constants, options = self._bind(*args, **kwargs)
            arguments = _core.Arguments(passed, frontend.expand)
            key = (arguments.key, constants, function.debug, knobs.runtime.debug, *options.items())
            kernel, launcher, caches = self._known.get(key, (None, None, None))
        except (TypeError, OverflowError):
            key = None
        if key is None or warmup or not self._is_usual():
            return JITFunction.run(function, *args, grid=grid, warmup=warmup, **kwargs)
        if kernel and caches is function.device_caches.get(0):
            launcher.launch(arguments, grid(values) if callable(grid) else grid)
        elif kernel := JITFunction.run(function, *args, grid=grid, warmup=False, **kwargs):
            self._known[key] = kernel, kernel.run, function.device_caches[0]
        return kernel

    def _is_usual(self) -> bool:
        """Whether Triton would call no hook, and would find no global changed."""
        function, runtime = self._function, knobs.runtime
        for (name, _), (value, scope) in function.used_global_vals.items():
            if scope.get(name) is not value and scope.get(name) != value:
                return False
        on_enter, on_exit = runtime.launch_enter_hook, runtime.launch_exit_hook
        return driver.active is self._driver and not (
            function.pre_run_hooks
            or getattr(on_enter, "calls", on_enter)
            or getattr(on_exit, "calls", on_exit)
            or getattr(runtime, "add_stages_inspection_hook", None)
        )

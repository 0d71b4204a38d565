"""Triton kernels on CPUs, tuned from a person's hints."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from loopwright.errors import HintError, KernelError, OutOfBoundsError

if TYPE_CHECKING:
    from loopwright.intent import HintedKernel, heuristic_intent
    from loopwright.space import Config
    from loopwright.tuner import Trial

__all__ = [
    "Config",
    "HintError",
    "HintedKernel",
    "KernelError",
    "OutOfBoundsError",
    "Trial",
    "heuristic_intent",
]

_HOMES = {
    "Config": "space",
    "HintedKernel": "intent",
    "Trial": "tuner",
    "heuristic_intent": "intent",
}


def __getattr__(name: str) -> Any:
    # Triton imports this package while it is itself being imported, even to run on a GPU.
    if name not in _HOMES:
        raise AttributeError(f"module 'loopwright' has no attribute {name!r}")
    for package in ("numpy", "triton"):
        if package not in sys.modules and find_spec(package) is None:
            advice = f"loopwright needs {package}; install it with `pip install {package}`"
            raise ModuleNotFoundError(advice, name=package)
    globals()[name] = getattr(import_module(f"loopwright.{_HOMES[name]}"), name)
    return globals()[name]

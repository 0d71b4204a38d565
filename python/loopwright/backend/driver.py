"""The CPU as a device of Triton's."""

import time
from typing import Any

from triton.backends.driver import DriverBase

from loopwright.backend import startup
from loopwright.backend.compiler import TARGET

startup.look_for_amd_without_torch()


class _Event:
    def __init__(self, enable_timing: bool = True) -> None:
        self._seconds = 0.0

    def record(self) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, later: "_Event") -> float:
        return (later._seconds - self._seconds) * 1000


class _Device:
    """Stands in for `torch.cuda` and for a driver's `utils`."""

    Event = _Event

    def synchronize(self) -> None:
        """A launch returns when it is done."""

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        from loopwright import _core

        # Kernels size their grids from these, which leave a few programs for each thread.
        return {
            "multiprocessor_count": _core.available_threads(),
            "max_shared_mem": 1 << 30,
            "max_num_regs": 1024,
            "warpSize": 1,
        }

    def load_binary(self, name: str, binary: bytes, shared: int, device: int) -> tuple[object, ...]:
        """The module, the function, its registers, its spills, and the most threads."""
        return name, binary, 16, 0, 1024

    def unload_module(self, module: object) -> None:
        """The code goes with its launcher."""


class CpuDriver(DriverBase):  # type: ignore[misc]
    def __init__(self) -> None:
        from loopwright import frontend
        from loopwright.backend.launcher import Launcher

        frontend.accept_numpy()
        startup.identify_triton_without_reading_it()
        self.launcher_cls = Launcher
        self.utils = _Device()

    @classmethod
    def is_active(cls) -> bool:
        """Triton insists on exactly one active driver, so this one yields to any other."""
        from triton.backends import backends

        return not any(
            other.driver.is_active() for other in backends.values() if other.driver is not cls
        )

    def get_current_target(self) -> Any:
        return TARGET

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> _Device:
        return self.utils

    def get_benchmarker(self) -> Any:
        from triton.testing import do_bench

        return do_bench

    def get_empty_cache_for_benchmark(self) -> None:
        """Benchmarks run with warm caches, as a CPU's kernels mostly do."""

    def clear_cache(self, cache: None) -> None:
        """See get_empty_cache_for_benchmark."""

    def map_python_to_cpp_type(self, ty: str) -> str:
        if ty.startswith("*"):
            return "void*"
        if ty[0] in "iu":
            return f"{'u' if ty[0] == 'u' else ''}int{max(int(ty[1:]), 8)}_t"
        return "double" if ty == "fp64" else "float"

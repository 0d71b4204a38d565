"""Seconds of a process's first plain launch that Triton can do without."""

import contextlib
import functools
from pathlib import Path

# The devices through which AMD's runtime reaches a GPU, on Linux and under WSL.
AMD_DEVICES = (Path("/dev/kfd"), Path("/dev/dxg"))


def look_for_amd_without_torch() -> None:
    """AMD's driver imports PyTorch to ask for a GPU, even where there can be none."""
    with contextlib.suppress(ImportError):
        from triton.backends.amd.driver import HIPDriver

        ask_torch = HIPDriver.is_active
        HIPDriver.is_active = staticmethod(
            lambda: any(device.exists() for device in AMD_DEVICES) and ask_torch()
        )


def identify_triton_without_reading_it() -> None:
    """For the keys of its cache, Triton hashes half a gigabyte of its own library."""
    import triton

    triton.runtime.cache.triton_key = _stamp


@functools.cache
def _stamp() -> str:
    import triton

    root = Path(triton.__file__).parent
    patterns = ("_C/libtriton.*", "compiler/*.py", "language/**/*.py")
    files = sorted(file for pattern in patterns for file in root.glob(pattern))
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
    return f"{triton.__version__} {root} {stamps}"

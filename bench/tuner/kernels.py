"""The programs that the tuner is measured on."""

from pathlib import Path

from bench.contest import Binary, Program
from bench.process import run
from bench.settings import KERNELS, Settings

TOLERANCE = 1e-5
SOURCES = sorted(KERNELS.glob("search/*.c"))


def search_kernels(settings: Settings) -> list[Program]:
    return [
        Program(path.stem, [str(path)], TOLERANCE)
        for path in SOURCES
        if not settings.tuned_kernels or path.stem in settings.tuned_kernels
    ]


def capture(settings: Settings, binary: Binary) -> Path:
    """Runs the program as `tune` would, and returns the folder of its captures."""
    folder = binary.path.with_name("captures")
    folder.mkdir()
    run(
        settings,
        ["env", f"LOOPWRIGHT_OBSERVE={folder}", "LOOPWRIGHT_CAPTURE_MB=4096", *binary.command],
    )
    return folder

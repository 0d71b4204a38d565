"""The kernels, and what their first comments say of them."""

from dataclasses import dataclass
from pathlib import Path

from bench.header import read_header
from bench.settings import KERNELS

FOLDER = KERNELS / "polybench"
HARNESS = KERNELS / "polybench_harness.c"
DATASETS = ("small", "medium", "large")
TOLERANCE = "1e-10"


@dataclass(frozen=True)
class Kernel:
    path: Path
    groups: list[str]
    tolerance: float
    variant: str = ""
    """Tells apart the kernels that `flags` make of one file."""
    flags: tuple[str, ...] = ()
    passes: int = 1
    """How often any program must read its arrays, since a pass needs all of the one before."""

    @property
    def name(self) -> str:
        return self.variant or self.path.stem

    def has_version(self, macro: str) -> bool:
        return f"defined({macro})" in self.path.read_text()


def all_kernels() -> list[Kernel]:
    headers = {path: read_header(path) for path in sorted(FOLDER.glob("*.c"))}
    return [
        Kernel(
            path,
            header["groups"].split(),
            float(header.get("tolerance", TOLERANCE)),
            passes=int(header.get("passes", 1)),
        )
        for path, header in headers.items()
    ]


def select_kernels(names: list[str]) -> list[Kernel]:
    """The kernels that are named, or in a group that is. With no names, all."""
    kernels = all_kernels()
    known = {word for kernel in kernels for word in (kernel.name, *kernel.groups)}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"no kernel or group {unknown[0]!r}; there are {', '.join(sorted(known))}")
    return [k for k in kernels if not names or {k.name, *k.groups} & set(names)]

"""What every suite is told."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
APPS = ROOT / "tests/programs/apps"
DENSE = ROOT / "tests/programs/dense"
KERNELS = ROOT / "bench/kernels"


@dataclass(frozen=True)
class Settings:
    tool: str
    compiler: list[str]
    flags: list[str]
    threads: int
    runs: int
    budget: float
    """Seconds of tuning for each program; with 0, nothing is tuned."""
    peers: dict[str, list[str]]
    """Other compilers to time, by name."""
    translators: dict[str, list[str]]
    """Source-to-source tools to time, by name."""
    polly: list[str]
    blas: list[str]
    kernels: list[str]
    """Which kernels or groups the polybench suite runs; with none, all."""
    dataset: str
    patience: float
    """A build whose times add up to more seconds than this is not run again."""
    chart: Path
    tuned_kernels: list[str]
    """Which of bench/kernels/search the tuner's suites run; with none, all."""
    peer_python: str | None
    """One that has OpenTuner, xgboost and TVM."""
    tvm_seconds: float
    size: list[str]
    """The kernels' size argument, if any."""
    timeout: float
    work: Path
    pairs: Path | None
    """A folder of OpenScop files for the recovery suite."""
    chlore: list[str]

    @property
    def environment(self) -> dict[str, str]:
        threads = str(self.threads)
        # With a cache of its own, no tuning starts from the trials of an earlier benchmark.
        ours = {"OMP_NUM_THREADS": threads, "XDG_CACHE_HOME": str(self.work / "cache")}
        # numpy would leave huge pages in the heap, for TVM's arrays. No C program gets those.
        peers = {"OPENBLAS_NUM_THREADS": threads, "NUMPY_MADVISE_HUGEPAGE": "0"}
        return {**os.environ, **ours, **peers}

    def launcher(self, schedules: Path) -> list[str]:
        """The compiler behind the tool, which reads no schedules but these."""
        return [self.tool, f"--schedules={schedules}", *self.compiler]

    def no_schedules(self) -> Path:
        path = self.work / "none.schedules"
        path.touch()
        return path

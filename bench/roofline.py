"""The machine's peak arithmetic and read bandwidth, on the threads that the benchmarks use."""

from bench.contest import Program, build
from bench.process import run
from bench.settings import KERNELS, Settings

BEYOND_THE_CACHES = 1 << 30


class Roofline:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        probe = Program("roofline", [str(KERNELS / "roofline.c")], tolerance=0)
        # The machine's limits do not depend on what --flags allows the benchmarks.
        flags = ["-O3", "-march=native", "-fopenmp", "-ffp-contract=fast"]
        self._probe = build(settings, probe, settings.compiler, flags).path
        self.flops_per_second = float(run(settings, [self._probe]).stdout)

    def bytes_per_second(self, footprint: int = BEYOND_THE_CACHES) -> float:
        """How fast so many bytes can be read again and again."""
        return float(run(self._settings, [self._probe, str(footprint)]).stdout)

"""Small, thin and batched matrix products beside OpenBLAS."""

from dataclasses import replace

from bench.polybench.builds import Builder
from bench.polybench.heat import OURS, run_heat
from bench.polybench.kernels import TOLERANCE, Kernel
from bench.settings import KERNELS, Settings
from bench.table import Table

MACROS = ("BATCH", "ROWS", "COLUMNS", "TERMS")
SHAPES = {
    "small": [(1, 32, 32, 32), (1, 100, 100, 100)],
    "thin": [(1, 4000, 16, 1000), (1, 16, 4000, 1000), (1, 2000, 2000, 16)],
    "batched": [(2000, 12, 12, 12), (200, 48, 48, 48)],
}


def _kernel(kind: str, shape: tuple[int, ...]) -> Kernel:
    flags = (f"-D{name}={size}" for name, size in zip(MACROS, shape, strict=True))
    name = f"{kind} {'x'.join(str(size) for size in shape if size > 1)}"
    return Kernel(KERNELS / "products.c", [kind], float(TOLERANCE), name, tuple(flags))


def measure_products(settings: Settings) -> Table:
    table = Table("Small, thin and batched products, as a multiple of OpenBLAS's speed")
    settings = replace(settings, polly=[], translators={})
    builder = Builder(settings)
    for kernel in (_kernel(kind, shape) for kind, shapes in SHAPES.items() for shape in shapes):
        with table.attempt(kernel.name):
            heat = run_heat(settings, builder, kernel)
            if "OpenBLAS" in heat.dropped:
                raise heat.dropped["OpenBLAS"]
            table.add_speedups(kernel.name, heat.times, "OpenBLAS" if settings.blas else "plain")
    table.summarise_speedups(OURS)
    return table

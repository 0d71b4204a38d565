"""The wall time and the memory that `tune` takes."""

import time

from bench.contest import Program, build
from bench.process import peak_megabytes, wall_seconds
from bench.settings import APPS, DENSE, KERNELS, Settings
from bench.table import Table
from bench.tuner.kernels import capture

# Little data, much that is only read, and much that is all written.
PROGRAMS = [
    Program("attention", [str(APPS / "attention.c")], 0),
    Program("gemm", [str(DENSE / "gemm.c")], 0),
    Program("normal_equations", [str(DENSE / "normal_equations.c")], 0, ["8000"]),
    Program("rescale", [str(KERNELS / "rescale.c")], 0),
]


def measure_tuning_cost(settings: Settings) -> Table:
    table = Table(
        "What tuning costs; the goals are the budget plus 10%, and 500 MB plus three times the data"
    )
    for program in PROGRAMS:
        with table.attempt(program.name):
            binary = build(settings, program, settings.launcher(settings.no_schedules()))
            folder = capture(settings, binary)
            data = sum(file.stat().st_size for file in folder.glob("*.capture")) / 1e6
            own_seconds = wall_seconds(settings, binary.command)
            options = [f"--schedules={folder}/schedules", f"--budget={settings.budget:g}s"]
            start = time.perf_counter()
            peak = peak_megabytes(
                settings, [settings.tool, "tune", *options, "--", *binary.command]
            )
            table.rows[program.name] = {
                "s beyond the program's": time.perf_counter() - start - own_seconds,
                "captured MB": data,
                "peak MB": peak,
                "allowed MB": 500 + 3 * data,
            }
    return table

"""Textbook linear algebra beside OpenBLAS."""

from bench.contest import Program, build, build_ours, build_peers, race, run_once
from bench.header import read_header
from bench.outputs import Reference
from bench.settings import DENSE, Settings
from bench.table import Table


def measure_dense(settings: Settings) -> Table:
    table = Table("Speed as a multiple of OpenBLAS's")
    for path in sorted(DENSE.glob("*.c")):
        tolerance = float(read_header(path)["tolerance"])
        program = Program(path.stem, [str(path)], tolerance, settings.size)
        with table.attempt(program.name):
            library = build(settings, program, settings.compiler, ["-DBASELINE", *settings.blas])
            first = run_once(settings, library)
            table.summary["OpenBLAS kernel"] = first.library_kernel or "unknown"
            binaries = {"OpenBLAS": library}
            binaries |= build_ours(settings, program) | build_peers(settings, program)
            times = race(settings, binaries, Reference(first.results, tolerance))
            table.add_speedups(program.name, times, "OpenBLAS")
    table.summarise_speedups(["untuned", "tuned", *settings.peers])
    return table

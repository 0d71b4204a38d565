"""Application-style programs beside their own OpenMP."""

from dataclasses import replace

from bench.contest import Program, build, build_ours, build_peers, race, run_once
from bench.header import read_header
from bench.outputs import Reference
from bench.settings import APPS, Settings
from bench.table import Table


def measure_apps(settings: Settings) -> Table:
    table = Table("Speed as a multiple of the program's own OpenMP")
    for path in sorted(APPS.iterdir()):
        tolerance = float(read_header(path)["tolerance"])
        libraries = ["-lstdc++"] if path.suffix == ".cpp" else []
        program = Program(path.stem, [str(path), *libraries], tolerance, settings.size)
        with_openmp = replace(program, words=["-DBASELINE", *program.words])
        with table.attempt(program.name):
            tool, *compiler = settings.launcher(settings.no_schedules())
            binaries = {
                "OpenMP": build(settings, with_openmp, settings.compiler),
                **build_ours(settings, program),
                "adopted": build(settings, with_openmp, [tool, "--adopt=openmp", *compiler]),
                **build_peers(settings, with_openmp),
            }
            reference = Reference(run_once(settings, binaries["OpenMP"]).results, tolerance)
            table.add_speedups(program.name, race(settings, binaries, reference), "OpenMP")
    table.summarise_speedups(["untuned", "tuned", "adopted", *settings.peers])
    return table

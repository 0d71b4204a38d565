"""One matrix product, spelled in several ways, which should all run alike."""

from statistics import median

from bench.contest import Binary, Program, build, build_ours, race, run_once
from bench.outputs import Reference
from bench.settings import KERNELS, Settings
from bench.table import Table

TOLERANCE = 1e-10


def _program(settings: Settings, name: str) -> Program:
    sources = [KERNELS / "time_multiply.c", KERNELS / f"spellings/{name}.c"]
    return Program(name, list(map(str, sources)), TOLERANCE, settings.size)


def measure_spellings(settings: Settings) -> Table:
    table = Table("Seconds for each spelling of a matrix product")
    binaries: dict[str, Binary] = {}
    for path in sorted(KERNELS.glob("spellings/*.c")):
        with table.attempt(path.stem):
            for kind, binary in build_ours(settings, _program(settings, path.stem)).items():
                binaries[f"{path.stem} {kind}"] = binary
    with table.attempt("all spellings in turn"):
        # This order is the quickest without the tool.
        plain = build(settings, _program(settings, "ikj"), settings.compiler)
        reference = Reference(run_once(settings, plain).results, TOLERANCE)
        for key, times in race(settings, binaries, reference).items():
            name, kind = key.split()
            table.samples.setdefault(name, {})[kind] = times
            table.rows.setdefault(name, {})[kind] = min(times)
    for kind in ("untuned", "tuned"):
        if seconds := table.column(kind):
            table.summary[f"{kind}, spread in % (goal 15)"] = 100 * (
                max(seconds) / min(seconds) - 1
            )
            # On a shared machine one lucky run can set a least time that the others never see.
            medians = [median(row[kind]) for row in table.samples.values() if kind in row]
            table.summary[f"{kind}, spread of medians in %"] = 100 * (
                max(medians) / min(medians) - 1
            )
    return table

"""Programs named on the command line, beside their plain builds."""

from collections.abc import Mapping, Sequence

from bench.contest import (
    Binary,
    Program,
    build,
    build_ours,
    build_peers,
    optimised_calls,
    race,
    run_once,
)
from bench.outputs import Reference
from bench.settings import Settings
from bench.table import Table


def _check_apart(
    settings: Settings, binaries: Mapping[str, Binary], check_flags: Sequence[str]
) -> Reference:
    """Compares builds that differ from the timed ones by the flags that print the results."""

    def results(binary: Binary) -> str:
        printing = build(settings, binary.program, binary.compiler, check_flags)
        return run_once(settings, printing).results

    reference = Reference(results(binaries["plain"]), binaries["plain"].program.tolerance)
    for name, binary in binaries.items():
        if name != "plain":
            reference.check(name, results(binary))
    return reference


def measure_programs(
    settings: Settings, programs: Sequence[Program], check_flags: Sequence[str]
) -> Table:
    table = Table("Speed-up over the plain build")
    for program in programs:
        with table.attempt(program.name):
            plain = build(settings, program, settings.compiler)
            ours = build_ours(settings, program)
            binaries = {"plain": plain} | ours | build_peers(settings, program)
            if check_flags:
                reference = _check_apart(settings, binaries, check_flags)
            else:
                reference = Reference(run_once(settings, plain).results, program.tolerance)
            times = race(settings, binaries, None if check_flags else reference)
            calls = {
                f"{kind} calls optimised": optimised_calls(settings, ours[kind]) for kind in ours
            }
            table.add_speedups(program.name, times, "plain")
            table.rows[program.name] |= {**calls, "values compared": reference.telling_values}
    table.summarise_speedups(["untuned", "tuned", *settings.peers])
    return table

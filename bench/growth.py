"""How the tool's time and memory grow when an input is ten times its usual size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.process import Command, peak_megabytes, wall_seconds
from bench.scops import Statement, scop_text
from bench.settings import Settings
from bench.table import Table

FACTOR = 10


def _region(number: int = 0, statements: int = 1) -> str:
    """Each statement reads what the one before wrote. Regions of two numbers share no plan."""
    arrays = "".join(f", double *a{k}" for k in range(statements + 1))
    body = "".join(f"a{k + 1}[i] = a{k}[i] * {number + 2} + {k};\n" for k in range(statements))
    loop = f"for (int i = 0; i < n; i++) {{\n{body}}}"
    return f"void f{number}(int n{arrays}) {{\n#pragma loopwright\n{loop}}}\n"


def _write(settings: Settings, name: str, text: str) -> Path:
    path = settings.work / name
    path.write_text(text)
    return path


def _emit(settings: Settings, source: str, schedules: str = "") -> Command:
    path = _write(settings, "grown.schedules", f"version 1\n{schedules}")
    words: Command = [_write(settings, "grown.c", source), "-o", settings.work / "out.c", "--"]
    compiler = [*settings.compiler, *settings.flags]
    return [settings.tool, "emit", f"--schedules={path}", *words, *compiler]


def _statements(settings: Settings, count: int) -> Command:
    return _emit(settings, _region(statements=count))


def _regions(settings: Settings, count: int) -> Command:
    return _emit(settings, "".join(map(_region, range(count))))


def _lines(settings: Settings, count: int) -> Command:
    others = (f"int g{k}(int x) {{ return x * {k} + 1; }}\n" for k in range(count))
    return _emit(settings, "".join(others) + _region())


def _entries(settings: Settings, count: int) -> Command:
    key = "target=avx2 compiler=gcc-12 fp=reorder threads=2 size=9"
    entries = (f"region {k:016x} {key}\n" + "  tile S0 i 8\n" * 10 for k in range(count))
    return _emit(settings, _region(), "".join(entries))


def _apply(settings: Settings, script: str, name: str, text: str) -> Command:
    files = [_write(settings, "script", script), _write(settings, name, text)]
    return [settings.tool, "apply", *files, "-o", settings.work / f"out-{name}"]


def _steps(settings: Settings, count: int) -> Command:
    return _apply(settings, "reverse S0 i\n" * count, "grown.c", _region())


def _scop_statements(settings: Settings, count: int) -> Command:
    chain = [Statement("i", "i n-i-1", f"0 i {k}", f"A{k + 1}[i] A{k}[i]") for k in range(count)]
    return _apply(settings, "reverse S0 i\n", "grown.scop", scop_text(chain))


@dataclass(frozen=True)
class Input:
    usual: int
    command: Callable[[Settings, int], Command]


INPUTS = {
    "statements in a region": Input(20, _statements),
    "regions in a file": Input(20, _regions),
    "lines in a file": Input(5000, _lines),
    "entries in the schedules file": Input(1000, _entries),
    "steps in a script": Input(100, _steps),
    "statements in a scop": Input(50, _scop_statements),
}


def measure_growth(settings: Settings) -> Table:
    table = Table(f"The tool alone, on inputs of a usual size and of {FACTOR} times that")
    for name, grown in INPUTS.items():
        with table.attempt(name):
            times: dict[str, list[float]] = {}
            memory: dict[str, float] = {}
            for key, size in (("usual", grown.usual), ("large", FACTOR * grown.usual)):
                command = grown.command(settings, size)
                times[key] = [wall_seconds(settings, command) for _ in range(settings.runs)]
                memory[key] = peak_megabytes(settings, command)
            table.samples[name] = times
            table.rows[name] = {
                "usual size": grown.usual,
                **{f"{key} s": min(times[key]) for key in times},
                **{f"{key} MB": memory[key] for key in memory},
            }
    return table

"""Live tuning, beside hints and beside TVM's MetaSchedule."""

import json
import re
from dataclasses import replace
from pathlib import Path

from bench.contest import Binary, Program, build, build_ours, race, run_once
from bench.outputs import Reference
from bench.process import run
from bench.settings import Settings
from bench.table import Table
from bench.tuner.kernels import search_kernels

TVM_SCRIPT = Path(__file__).with_name("tvm_kernels.py")
TVM_KERNELS = ("product", "convolution", "stencil")


def _hinted(settings: Settings, untuned: Binary) -> dict[str, Binary]:
    profile = untuned.path.with_name("profile.json")
    run(settings, [settings.tool, "profile", "--json", profile, "--", *untuned.command])
    sizes = json.loads(profile.read_text())["regions"][0]["size_classes"][0]["sizes"]
    source = Path(untuned.program.words[0])
    explain: list[str | Path] = [
        settings.tool,
        "explain",
        "--json",
        source,
        "--",
        *settings.compiler,
        *settings.flags,
    ]
    target = json.loads(run(settings, explain).stdout)["target"]
    names = [name for name in sizes if re.search(rf"int {name}\b", source.read_text())]

    def with_hints(hardware: str, values: dict[str, int], threads: int) -> Binary:
        listed = ",".join(f"{name}={values[name]}" for name in names)
        hints = f"-DHINTS=hardware({hardware}) input_size({listed}) thread_count_max({threads})"
        return build(settings, untuned.program, untuned.compiler, [hints])

    return {
        "right hints": with_hints(target, sizes, settings.threads),
        "wrong hints": with_hints("sse2", dict.fromkeys(sizes, 9), 1),
    }


def _tune_with_tvm(settings: Settings, program: Program, python: str) -> dict[str, Binary]:
    """Its best after as long as we had, and after longer."""
    marks = [f"{seconds:g}" for seconds in sorted({settings.budget, settings.tvm_seconds})]
    folder = settings.work / f"tvm-{program.name}"
    words = [str(TVM_SCRIPT), program.name, str(settings.threads), str(folder)]
    patient = replace(settings, timeout=settings.timeout + settings.tvm_seconds)
    print(run(patient, [python, *words, "tune", *marks]).stdout, end="", flush=True)
    return {
        f"TVM {mark} s": Binary(
            replace(program, arguments=[*words, "time", mark]), [], Path(python)
        )
        for mark in marks
    }


def measure_live_tuning(settings: Settings) -> Table:
    baseline = "tuned" if settings.budget else "untuned"
    table = Table(f"Speed as a multiple of our {baseline} code's")
    for program in search_kernels(settings):
        with table.attempt(program.name):
            plain = run_once(settings, build(settings, program, settings.compiler))
            binaries = build_ours(settings, program)
            binaries |= _hinted(settings, binaries["untuned"])
            if settings.peer_python and settings.budget and program.name in TVM_KERNELS:
                binaries |= _tune_with_tvm(settings, program, settings.peer_python)
            times = race(settings, binaries, Reference(plain.results, program.tolerance))
            table.add_speedups(program.name, times, baseline)
    return table

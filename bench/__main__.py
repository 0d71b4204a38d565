"""Measure Loopwright, print the figures as tables, and write them as JSON."""

import argparse
import dataclasses
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import goals
from bench.apps import measure_apps
from bench.build_cost import measure_build_cost
from bench.contest import KERNEL_SECONDS, Program
from bench.dense import measure_dense
from bench.growth import measure_growth
from bench.machine import describe_machine
from bench.polybench.bandwidth import measure_bandwidth
from bench.polybench.kernels import DATASETS, select_kernels
from bench.polybench.products import measure_products
from bench.polybench.scaling import measure_scaling
from bench.polybench.sizes import measure_sizes
from bench.polybench.suite import measure_polybench
from bench.process import BenchError
from bench.programs import measure_programs
from bench.recovery import measure_recovery
from bench.scheduler import measure_scheduler
from bench.settings import ROOT, Settings
from bench.spellings import measure_spellings
from bench.table import Table
from bench.tuner.cost import measure_tuning_cost
from bench.tuner.kernels import SOURCES
from bench.tuner.live import measure_live_tuning
from bench.tuner.replays import measure_replays, record_subspaces

SUITES: dict[str, Callable[[Settings], Table]] = {
    "polybench": measure_polybench,
    "products": measure_products,
    "sizes": measure_sizes,
    "bandwidth": measure_bandwidth,
    "scaling": measure_scaling,
    "scheduler": measure_scheduler,
    "dense": measure_dense,
    "apps": measure_apps,
    "spellings": measure_spellings,
    "build-cost": measure_build_cost,
    "growth": measure_growth,
    "recovery": measure_recovery,
    "replays": measure_replays,
    "tuning": measure_live_tuning,
    "tuning-cost": measure_tuning_cost,
    "record": record_subspaces,
}
POLLY = (
    "clang-19 -fopenmp=libgomp"
    " -mllvm -polly -mllvm -polly-parallel -mllvm -polly-vectorizer=stripmine"
)
OWN_COLUMNS = ("plain", "untuned", "tuned", "adopted", "OpenMP", "OpenBLAS", "Polly")


def suite(text: str) -> str:
    if text not in ("goals", *SUITES):
        raise argparse.ArgumentTypeError(f"choose from goals, {', '.join(SUITES)}")
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def named_words(text: str) -> tuple[str, list[str]]:
    found = re.fullmatch(r"([\w.+-]+)=(.*\S.*)", text, re.DOTALL)
    if not found:
        raise argparse.ArgumentTypeError("expected NAME=WORDS")
    return found[1], shlex.split(found[2])


def peer(text: str) -> tuple[str, list[str]]:
    name, (command, *flags) = named_words(text)
    if name in OWN_COLUMNS:
        raise argparse.ArgumentTypeError(f"the name {name} is taken")
    found = shutil.which(command)
    if not found:
        raise argparse.ArgumentTypeError(f"cannot find the command {command}")
    return name, [str(Path(found).absolute()), *flags]


def kernel_names(text: str) -> list[str]:
    try:
        return [kernel.name for kernel in select_kernels(text.split(","))]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def pattern(text: str) -> str:
    try:
        if re.compile(text).groups:
            return text
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    raise argparse.ArgumentTypeError("needs a group for the seconds")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", type=suite, metavar="SUITE", help=f"goals, {', '.join(SUITES)}")
    add("--budget", type=float, default=30, help="seconds of tuning for each program, or 0")
    add("--runs", type=positive, default=7, help="timed runs of each build")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)))
    add("--compiler", type=shlex.split, default="gcc")
    add("--flags", type=shlex.split, default="-O3 -march=native -fopenmp", help="for every build")
    add("--size", type=positive, help="the size of dense, apps and spellings")
    add("--blas", type=shlex.split, default="-lopenblas", help="flags that link OpenBLAS")
    add("--peer", type=peer, action="append", default=[], metavar="NAME=COMPILER")
    add("--timeout", type=float, default=600, help="seconds for any one command")
    add("--json", type=Path, default=ROOT / "build/bench.json", metavar="FILE")

    add = parser.add_argument_group("the polybench suite").add_argument
    add("--kernels", type=kernel_names, default=[], metavar="NAME,...", help="kernels or groups")
    add("--dataset", choices=DATASETS, default="large")
    add("--patience", type=positive, default=10, help="seconds of runs after which a build rests")
    add("--translator", type=peer, action="append", default=[], metavar="NAME=COMMAND")
    add("--polly", type=shlex.split, default=POLLY, metavar="COMPILER", help="empty for none")
    add("--chart", type=Path, metavar="FILE", help="default: as --json, but ending in .svg")

    add = parser.add_argument_group("the recovery suite").add_argument
    add("--pairs", type=Path, metavar="FOLDER", help="holds K.source.scop and K.target.scop")
    add("--chlore", type=shlex.split, default="", metavar="COMMAND")

    add = parser.add_argument_group("the tuner's suites").add_argument
    add("--tuned-kernel", choices=[path.stem for path in SOURCES], action="append", default=[])
    add(
        "--peer-python", type=os.path.abspath, metavar="PYTHON", help="with OpenTuner, xgboost, TVM"
    )
    add("--tvm-seconds", type=float, default=600, help="TVM's longer budget")

    add = parser.add_argument_group("your own programs").add_argument
    add("--program", type=named_words, action="append", default=[], metavar="NAME=FILES_AND_FLAGS")
    add("--arguments", type=shlex.split, default="", help="to run them with")
    add("--seconds", type=pattern, default=KERNEL_SECONDS, help="a regex for the time they print")
    add("--check-flags", type=shlex.split, default="", help="flags that make them print results")
    add("--tolerance", type=float, default=1e-9, help="the relative difference allowed")
    return parser.parse_args()


def measure(args: argparse.Namespace, settings: Settings) -> int:
    machine = describe_machine(settings)
    print("".join(f"- {key}: {value}\n" for key, value in machine.items()), flush=True)
    usual = [] if args.program else [name for name in SUITES if name != "record"]
    tables: dict[str, Table] = {}
    suites: dict[str, Callable[[Settings], Table]] = {}
    for name in args.suites or usual:
        suites |= {part: SUITES[part] for part in (goals.SUITES if name == "goals" else [name])}
    if suites.keys() >= set(goals.SUITES):
        suites["goals"] = lambda _: goals.summarise_goals(tables)
    if programs := [
        Program(name, words, args.tolerance, args.arguments, args.seconds)
        for name, words in args.program
    ]:
        suites["programs"] = lambda given: measure_programs(given, programs, args.check_flags)

    args.json.parent.mkdir(parents=True, exist_ok=True)
    for name, measure_suite in suites.items():
        tables[name] = measure_suite(settings)
        print(tables[name].markdown(), flush=True)
        figures = {key: dataclasses.asdict(table) for key, table in tables.items()}
        args.json.write_text(json.dumps({"machine": machine, **figures}, indent=2) + "\n")
    return int(any(table.failures for table in tables.values()))


def main() -> int:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as work:
        settings = Settings(
            tool=os.environ.get("LOOPWRIGHT") or str(ROOT / "build/bin/loopwright"),
            compiler=args.compiler,
            flags=args.flags,
            threads=args.threads,
            runs=args.runs,
            budget=args.budget,
            peers=dict(args.peer),
            translators=dict(args.translator),
            polly=args.polly,
            blas=args.blas,
            kernels=args.kernels,
            dataset=args.dataset,
            patience=args.patience,
            tuned_kernels=args.tuned_kernel,
            peer_python=args.peer_python,
            tvm_seconds=args.tvm_seconds,
            chart=args.chart or args.json.with_suffix(".svg"),
            size=[str(args.size)] if args.size else [],
            timeout=args.timeout,
            work=Path(work),
            pairs=args.pairs,
            chlore=args.chlore,
        )
        try:
            return measure(args, settings)
        except (BenchError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130


if __name__ == "__main__":
    sys.exit(main())

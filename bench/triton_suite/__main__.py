"""Measure Triton kernels under Loopwright, and print the figures as tables."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from bench.table import Table
from bench.triton_suite.cases import ALL_KERNELS
from bench.triton_suite.overheads import measure_blas, measure_overheads
from bench.triton_suite.paper import measure_serial_c, measure_tuning

SUITES = ("serial-c", "tuning", "models", "blas", "overheads")


def measure(suite: str, args: argparse.Namespace, work: Path) -> Table:
    if suite == "serial-c":
        return measure_serial_c(args.compiler, args.runs, work)
    if suite == "tuning":
        return measure_tuning(args.runs, work, args.kernels)
    if suite == "blas":
        return measure_blas(args.runs)
    if suite == "overheads":
        return measure_overheads(args.runs, work, args.kernels)
    from bench.triton_suite.models import measure_models  # Only this one needs PyTorch.

    return measure_models(args.runs, args.kernels)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.triton_suite", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=SUITES)
    add(
        "--kernels",
        nargs="+",
        choices=ALL_KERNELS,
        default=ALL_KERNELS,
        help="for tuning, models and overheads",
    )
    add("--runs", type=int, default=7, help="timed runs of each contestant")
    add("--compiler", type=shlex.split, default="clang-19 -O3 -march=native", help="for serial C")
    args = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as work:
        for suite in args.suites:
            table = measure(suite, args, Path(work))
            print(table.markdown(), flush=True)
            failed = failed or bool(table.failures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

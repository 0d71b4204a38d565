"""Try generated loop programs under random scripts. Exits with 1 if any build differs."""

import argparse
import functools
import os
import random
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from .nests import generate
from .program import Program
from .shrink import shrink
from .trial import SANITIZERS, Bench, Build, Fault

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Tally:
    tried: int = 0  # Pairs of a nest and a script.
    transformed: int = 0
    faults: int = 0


def builds_for(seed: int, options: argparse.Namespace) -> list[Build]:
    dice = random.Random(seed)
    targets = [("-march=native",), ("-march=native",), ()]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        targets.append(("-march=haswell",))
    sanitizers = SANITIZERS if options.sanitize else ()
    return [
        Build(
            "best" if options.untuned else f"random:{seed * options.scripts + index}",
            options.compiler,
            (dice.choice(["-O1", "-O2", "-O2"]), *dice.choice(targets), *sanitizers),
            dice.choice([1, 2, 3, 5]),
        )
        for index in range(options.scripts)
    ]


def fails_like(fault: Fault, bench: Bench, build: Build, program: Program) -> bool:
    try:
        bench.compare(program, build, bench.reference(program))
    except Fault as other:
        return other.kind == fault.kind
    return False


def save(program: Program, build: Build, fault: Fault, stem: Path) -> None:
    path = stem.with_suffix(".c" if program.language == "c" else ".cpp")
    path.parent.mkdir(parents=True, exist_ok=True)
    command = shlex.join(["loopwright", *build.words(program), path.name])
    path.write_text(f"// {fault.kind}, on {build.threads} threads\n// {command}\n{program.text()}")
    print(f"{path}: {fault}", flush=True)


def try_seed(options: argparse.Namespace, seed: int) -> Tally:
    program, tally = generate(seed, options.nests), Tally()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.tool, Path(folder))
        expected = bench.reference(program)
        for index, build in enumerate(builds_for(seed, options)):
            try:
                tally.transformed += len(bench.compare(program, build, expected))
                tally.tried += len(program.nests)
            except Fault as fault:
                tally.faults += 1
                fails = functools.partial(fails_like, fault, bench, build)
                alone = replace(
                    program, nests=tuple(n for n in program.nests if n.name == fault.nest)
                )
                small = alone if alone.nests and fails(alone) else program
                small = shrink(small, fails) if options.shrink else small
                save(small, build, fault, options.findings / f"{seed}-{index}")
    return tally


def seed_range(text: str) -> range:
    first, end = text.split(":")
    return range(int(first), int(end))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz.programs", description=__doc__)
    tool = Path(os.environ.get("LOOPWRIGHT", ROOT / "build/bin/loopwright")).resolve()
    parser.set_defaults(tool=tool)
    add = parser.add_argument
    add("--seeds", type=seed_range, default="0:250", metavar="FIRST:END", help="one for a file")
    add("--nests", type=int, default=20, help="nests in a file")
    add("--scripts", type=int, default=3, help="random scripts for a nest")
    add("--untuned", action="store_true", help="take the model's script, and no random one")
    add("--compiler", default="gcc")
    add("--sanitize", action="store_true", help="build the generated code with ASan and UBSan")
    add("--shrink", action=argparse.BooleanOptionalAction, default=True)
    add("--findings", type=Path, default=ROOT / "build/findings", help="folder for what fails")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--stop-at-fault", action="store_true", help="try no more seeds after one has failed")
    options = parser.parse_args()
    tallies = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for tally in pool.map(functools.partial(try_seed, options), options.seeds):
            tallies.append(tally)
            if sys.stderr.isatty():
                print(f"{len(tallies)} of {len(options.seeds)} seeds", end="\r", file=sys.stderr)
            if tally.faults and options.stop_at_fault:
                pool.shutdown(cancel_futures=True)
                break
    tried, faults = sum(t.tried for t in tallies), sum(t.faults for t in tallies)
    share = sum(t.transformed for t in tallies) / max(tried, 1)
    print(f"{tried} pairs of a nest and a script agree, {share:.0%} transformed; {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

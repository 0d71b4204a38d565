"""Each export, run by its real consumer, must give the target's order of instances.

Halide and TVM are run by $EXPORTS_PYTHON, else by this Python. Clay is no package; $CLAY names it.
"""

import os
import random
import re
import sys
from itertools import product
from pathlib import Path

import pytest

from bench.scops import Statement, scop_text

pytestmark = pytest.mark.full

CONSUMERS = Path(__file__).with_name("consumers")
EXTENTS = {"i": 6, "j": 5, "k": 7}
NESTS = ("ijk", "ijk", "ij")
TARGETS = {
    "unchanged": ("0 i j k", "1 i j k", "2 i j"),
    "permuted": ("0 k i j", "1 j i k", "2 j i"),
    "tiled": ("0 i/4 j/3 k/2 i j k", "1 k/4 i j/2 k/2 k j", "2 j/2 i j"),
    "fused": ("0 i j 0 k", "0 i j 1 k", "0 i j 2"),
    "fused in tiles": ("0 j/2 0 i j 0 k", "0 j/2 0 i j 1 k/3 k", "0 j/2 1 j i"),
}


def scop_at(times):
    statements = []
    for s, (nest, time) in enumerate(zip(NESTS, times, strict=True)):
        bounds = " ".join(f"{i} {EXTENTS[i] - 1}-{i}" for i in nest)
        element = "".join(f"[{i}]" for i in nest)
        statements.append(Statement(" ".join(nest), bounds, time, f"A{s}{element}"))
    return scop_text(statements)


def order_of(times):
    events = []
    for s, (nest, time) in enumerate(zip(NESTS, times, strict=True)):
        for point in product(*(range(EXTENTS[i]) for i in nest)):
            values = dict(zip(nest, point, strict=True))
            rows = (row.partition("/") for row in time.split())
            when = [int(values.get(name, name)) // int(size or 1) for name, _, size in rows]
            events.append((when, (s, *point)))
    return [instance for _, instance in sorted(events)]


def export(work, times, tool, output):
    work.write("source.scop", scop_at(TARGETS["unchanged"]))
    work.write("target.scop", scop_at(times))
    work.tool("recover", "source.scop", "target.scop", "--format", tool, "-o", output)


def instances_in(text):
    lines = re.findall(r"^(?:Store )?S(\d)[^(\n]*\((.*?)\)", text, re.MULTILINE)
    return [(int(s), *map(int, re.findall(r"\d+", point))) for s, point in lines]


@pytest.mark.parametrize("tool", ["halide", "tvm"])
@pytest.mark.parametrize("name", TARGETS)
def test_python_frameworks(work, tool, name):
    export(work, TARGETS[name], tool, "exported.py")
    python = os.environ.get("EXPORTS_PYTHON", sys.executable)
    done = work.run(python, CONSUMERS / f"run_{tool}.py", "trace", env={"PYTHONPATH": "."})
    assert instances_in(done.stdout + done.stderr) == order_of(TARGETS[name])


@pytest.mark.parametrize("tool", ["halide", "tvm"])
def test_a_mapped_product_computes_the_same(work, tool):
    bounds = "i n-1-i j m-1-j k p-1-k"
    statement = Statement("i j k", bounds, "i j k", "C[i][j] C[i][j] A[i][k] B[k][j]")
    work.write("in.scop", scop_text([statement]))
    work.write(
        "s.script",
        "tile S0 i 4\ntile S0 j 8\ntile S0 k 16\ninterchange S0 i/4 k/16 j/8 k i j\n"
        "parallel S0 i/4\nunroll S0 i\nvectorize S0 j",
    )
    work.tool("export", "s.script", "in.scop", "--format", tool, "-o", "exported.py")
    python = os.environ.get("EXPORTS_PYTHON", sys.executable)
    done = work.run(python, CONSUMERS / f"run_{tool}.py", "product", env={"PYTHONPATH": "."})
    assert done.stdout == "equal\n"


@pytest.mark.parametrize("name", TARGETS)
def test_mlir(work, name):
    export(work, TARGETS[name], "mlir", "exported.mlir")
    passes = [
        "--transform-preload-library=transform-library-paths=exported.mlir",
        "--transform-interpreter",
        "--convert-linalg-to-loops",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ]
    work.run("mlir-opt-19", CONSUMERS / "payload.mlir", *passes, "-o", "lowered.mlir")
    work.run("mlir-translate-19", "--mlir-to-llvmir", "lowered.mlir", "-o", "lowered.ll")
    work.write(
        "main.c",
        r"""
        #include <stdio.h>
        void run(void);
        void visit3(long s, long i, long j, long k) { printf("S%ld(%ld %ld %ld)\n", s, i, j, k); }
        void visit2(long s, long i, long j) { printf("S%ld(%ld %ld)\n", s, i, j); }
        int main(void) { run(); }
        """,
    )
    work.run("clang-19", "-w", "lowered.ll", "main.c", "-o", "main")
    assert instances_in(work.run("./main").stdout) == order_of(TARGETS[name])


def random_time(dice, nest):
    rows = list(nest)
    for _ in range(dice.randrange(3)):
        d = dice.randrange(len(rows))
        term = dice.choice([f"+{nest[d - 1]}", f"-2*{nest[d - 1]}", "+1", "+n-2"])
        rows[d] = dice.choice([rows[d] + term, f"-{nest[d]}", f"3*{nest[d]}"])
    if dice.random() < 0.2:
        rows.append(dice.choice(["1", nest[0]]))
    if dice.random() < 0.5:
        dice.shuffle(rows)
    if dice.random() < 0.3:
        rows.insert(0, f"{dice.choice(nest)}/4")
    return " ".join(f"{dice.randrange(2)} {row}" for row in rows)


@pytest.mark.skipif("CLAY" not in os.environ, reason="$CLAY does not name a build of Clay")
@pytest.mark.parametrize("seed", range(40))
def test_clay_gives_the_targets_relations(work, seed):
    dice = random.Random(seed)
    work.write("source.scop", scop_at(["0 i 0 j 0 k 0", "0 i 0 j 1 k 0", "1 i 0 j 0"]))
    work.write("target.scop", scop_at([random_time(dice, nest) for nest in NESTS]))
    work.tool("recover", "source.scop", "target.scop", "--format", "clay", "-o", "s.clay")
    done = work.run(os.environ["CLAY"], "--script", "s.clay", "source.scop", timeout=20)
    work.write("replay.scop", done.stdout)
    left = work.tool("recover", "replay.scop", "target.scop").stdout
    assert [line for line in left.splitlines() if not line.startswith("#")] == []

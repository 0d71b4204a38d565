"""Runs the schedule in exported.py on a Halide pipeline; see test_exports.py."""

import sys

import halide as hl
import numpy as np
from exported import schedule


def trace():
    statements, outputs = {}, []
    for s, shape in enumerate([(6, 5, 7), (6, 5, 7), (6, 5)]):
        stage, loops = hl.Func(f"S{s}"), [hl.Var(name) for name in "ijk"[: len(shape)]]
        stage[tuple(loops)] = s
        statements[f"S{s}"] = (stage.trace_stores(), loops)
        outputs.append(hl.Buffer(hl.Int(32), list(shape)))
    schedule(statements)
    pipeline = hl.Pipeline([stage for stage, _ in statements.values()])
    pipeline.realize(outputs)


def product():
    a, b = (np.arange(n * m, dtype=np.int32).reshape(n, m) % 7 for n, m in [(13, 37), (37, 21)])
    left, right = hl.Buffer(a), hl.Buffer(b)
    i, j, k, c = hl.Var("i"), hl.Var("j"), hl.RDom([hl.Range(0, 37)]), hl.Func("c")
    c[j, i] = 0
    c[j, i] += left[k.x, i] * right[j, k.x]
    schedule({"S0": (c.update(0), [i, j, k.x])})
    print("equal" if np.array_equal(np.array(c.realize([21, 13])), a @ b) else "different")


{"trace": trace, "product": product}[sys.argv[1]]()

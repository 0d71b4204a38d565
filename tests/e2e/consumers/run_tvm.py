"""Runs the schedule in exported.py on a TensorIR function; see test_exports.py."""

import sys

import numpy as np
import tvm
from exported import schedule
from tvm import te


@tvm.register_global_func("visit")
def visit(s, *point):
    print(f"S{s}({' '.join(map(str, point))})")
    return s


def run(tensors, names, arrays):
    sch = tvm.s_tir.Schedule(te.create_prim_func(tensors))
    blocks = {name: sch.get_sblock(name) for name in names}
    schedule(sch, {name: (block, sch.get_loops(block)) for name, block in blocks.items()})
    arguments = [tvm.runtime.tensor(array) for array in arrays]
    tvm.compile(sch.mod, target="llvm")(*arguments)
    return arguments[-1].numpy()


def trace():
    shapes = [(6, 5, 7), (6, 5, 7), (6, 5)]

    def stage(s):
        return te.compute(shapes[s], lambda *at: tvm.tirx.call_packed("visit", s, *at), f"S{s}")

    run([stage(s) for s in range(3)], ["S0", "S1", "S2"], [np.zeros(s, "int32") for s in shapes])


def product():
    a, b = (np.arange(n * m, dtype=np.int32).reshape(n, m) % 7 for n, m in [(13, 37), (37, 21)])
    left, right = te.placeholder(a.shape, "int32"), te.placeholder(b.shape, "int32")
    k = te.reduce_axis((0, 37))
    c = te.compute((13, 21), lambda i, j: te.sum(left[i, k] * right[k, j], axis=k), "S0")
    result = run([left, right, c], ["S0"], [a, b, np.zeros((13, 21), "int32")])
    print("equal" if np.array_equal(result, a @ b) else "different")


{"trace": trace, "product": product}[sys.argv[1]]()

"""Three of bench/kernels/search for TVM, with the same inputs and output.

Usage: tvm_kernels.py KERNEL THREADS FOLDER tune SECONDS...
       tvm_kernels.py KERNEL THREADS FOLDER time SECONDS
The first keeps MetaSchedule's best after each of those times, and the second runs one of them.
"""

import importlib
import logging
import math
import os
import sys
import time
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
import tvm
from tvm import te

# It starts its builders anew for each batch, and learns only between batches. Its usual 64 trials
# of 100 ms would hardly fit into a short budget.
BATCH = 32
MILLISECONDS_OF_A_TRIAL = 40


def product() -> list[Any]:
    m, n, p = 576, 640, 512
    a, b, k = te.placeholder((m, p)), te.placeholder((p, n)), te.reduce_axis((0, p))
    return [te.compute((m, n), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="c"), a, b]


def convolution() -> list[Any]:
    filters, channels, side = 64, 32, 64
    image = te.placeholder((channels, side + 2, side + 2))
    weight = te.placeholder((filters, channels, 3, 3))
    c, dy, dx = (te.reduce_axis((0, extent)) for extent in (channels, 3, 3))

    def element(f: Any, y: Any, x: Any) -> Any:
        return te.sum(weight[f, c, dy, dx] * image[c, y + dy, x + dx], axis=[c, dy, dx])

    return [te.compute((filters, side, side), element, name="out"), image, weight]


def stencil() -> list[Any]:
    n = 128
    u = te.placeholder((n + 2,) * 3)
    around = [(0, 1, 1), (2, 1, 1), (1, 0, 1), (1, 2, 1), (1, 1, 0), (1, 1, 2)]

    def element(z: Any, y: Any, x: Any) -> Any:
        first, *others = (u[z + dz, y + dy, x + dx] for dz, dy, dx in around)
        return 0.4 * u[z + 1, y + 1, x + 1] + 0.1 * sum(others, first)

    return [te.compute((n,) * 3, element, name="next"), u]


def import_intrinsics() -> None:
    """Only those of x86, as all the others take a quarter of a minute."""
    package = types.ModuleType("tvm.s_tir.tensor_intrin")
    package.__path__ = [str(Path(tvm.__file__).parent / "s_tir/tensor_intrin")]
    sys.modules[package.__name__] = package
    importlib.import_module(f"{package.__name__}.x86")


def build(module: Any, target: Any, _: object) -> Any:
    """As its own builder does, less the seconds in which each imports the intrinsics of GPUs."""
    rewrite = tvm.s_tir.transform.RemoveWeightLayoutRewriteBlock(skip_tensor_rewrite=True)
    return tvm.driver.build(rewrite(module), target=target)


def tune(tensors: list[Any], threads: int, folder: Path, marks: Sequence[str]) -> None:
    """A batch that has begun before a mark counts for it."""
    import xgboost  # noqa: F401
    from tvm.s_tir import meta_schedule as ms

    import_intrinsics()
    function = te.create_prim_func(tensors)
    processor = tvm.target.codegen.llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": processor, "num-cores": threads})
    database = ms.database.MemoryDatabase()
    best = {}
    start = time.monotonic()

    def after_batch(*_: object) -> None:
        elapsed = time.monotonic() - start
        for mark in marks:
            if mark not in best and elapsed >= float(mark):
                best[mark] = ms.tir_integration.compile_tir(database, function, target)
                done = f"{len(database)} trials in {elapsed:.0f} s"
                print(f"- {folder.name}, {mark} s: {done}, for {processor}")
        if len(best) == len(marks):
            raise RuntimeError("the time is up")

    clock = type("Clock", (ms.measure_callback.PyMeasureCallback,), {"apply": after_batch})
    callbacks = [*ms.MeasureCallback.create("default"), tvm.ir.utils.derived_object(clock)()]
    runs = ms.runner.EvaluatorConfig(min_repeat_ms=MILLISECONDS_OF_A_TRIAL)
    try:
        ms.tune_tir(
            function,
            target,
            str(folder),
            max_trials_global=10**6,
            num_trials_per_iter=BATCH,
            builder=ms.builder.LocalBuilder(max_workers=threads, f_build=build),
            runner=ms.runner.LocalRunner(evaluator_config=runs),
            database=database,
            measure_callbacks=callbacks,
            num_tuning_cores=threads,
            seed=1,
        )
    except RuntimeError:
        if len(best) < len(marks):
            raise
    for mark in marks:
        # A small space may run out before the time does.
        schedule = best.get(mark) or ms.tir_integration.compile_tir(database, function, target)
        tvm.compile(schedule.mod, target=target).export_library(str(folder / f"{mark}.so"))


def filled(tensor: Any, seed: int) -> Any:
    shape = [int(extent) for extent in tensor.shape]
    places = numpy.arange(math.prod(shape))
    return ((places * 7919 + seed * 104729) % 1009 / 1009).astype("float32").reshape(shape)


def run(tensors: list[Any], library: Path) -> None:
    kernel = tvm.runtime.load_module(str(library))["main"]
    inputs = [filled(tensor, seed) for seed, tensor in enumerate(tensors, 1)]
    arrays = [tvm.runtime.tensor(values) for values in inputs]
    kernel(*arrays)
    # The C kernels add their sums to what was there, which TVM is spared.
    result = (arrays[0].numpy() + (inputs[0] if tensors[0].op.reduce_axis else 0)).ravel()
    print(f"checksum {(result * (numpy.arange(result.size) % 1021 + 1.0)).sum():.9e}")
    least, end = math.inf, time.perf_counter() + 0.3
    while (start := time.perf_counter()) < end:
        kernel(*arrays)
        least = min(least, time.perf_counter() - start)
    print(f"kernel_seconds {least:.9f}", file=sys.stderr)


if __name__ == "__main__":
    name, thread_count, where, action, *seconds = sys.argv[1:]
    os.environ["TVM_NUM_THREADS"] = thread_count
    logging.disable()
    operands = {"product": product, "convolution": convolution, "stencil": stencil}[name]()
    if action == "tune":
        tune(operands, int(thread_count), Path(where), seconds)
    else:
        run(operands, Path(where, f"{seconds[0]}.so"))

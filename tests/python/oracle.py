"""Runs files of kernels in Triton's interpreter and in Loopwright, on the same arguments.

Each public function of such a file is a kernel `(x, h, k, out, whole, n)`: floats, halves and
integers to read, then floats and integers to write. It runs on a grid of three.
"""

import os
import runpy
import subprocess
import sys

import numpy as np

SIZE = 4096
COUNT = 83


def arguments():
    rng = np.random.default_rng(1)
    x = rng.standard_normal(SIZE).astype(np.float32)
    h = rng.standard_normal(SIZE).astype(np.float16)
    k = rng.integers(-100, 100, SIZE, np.int32)
    return x, h, k, x[::-1].copy(), k[::-1].copy(), COUNT


def kernels_in(path):
    names = runpy.run_path(str(path))
    return {
        name: kernel
        for name, kernel in names.items()
        if hasattr(kernel, "arg_names") and name[0] != "_"
    }


def interpret(path, folder):
    """What each kernel leaves in `out` and `whole`. The interpreter needs a process of its own."""
    results = folder / "interpreted.npz"
    environment = {**os.environ, "TRITON_INTERPRET": "1", "TRITON_BACKENDS_IN_TREE": "1"}
    done = subprocess.run(
        [sys.executable, __file__, path, results], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    with np.load(results) as arrays:
        return dict(arrays)


def assert_agrees(name, kernel, interpreted, tolerance=2e-5, **pins):
    *inputs, out, whole, n = arguments()
    kernel[(3,)](*inputs, out, whole, n, **pins)
    np.testing.assert_array_equal(whole, interpreted[f"{name} whole"], err_msg=name)
    np.testing.assert_allclose(
        out, interpreted[f"{name} out"], rtol=tolerance, atol=tolerance, err_msg=name
    )


class _Pointer:
    def __init__(self, array):
        self.dtype, self.data_ptr = array.dtype.name, lambda: array.ctypes.data


def main(path, destination):
    from triton.runtime.interpreter import GridExecutor

    # The interpreter would copy torch tensors to the host and back.
    GridExecutor._init_args_hst = lambda self, args, kwargs: (args, kwargs)
    GridExecutor._restore_args_dev = lambda *_: None
    results = {}
    for name, kernel in kernels_in(path).items():
        *arrays, n = arguments()
        kernel[(3,)](*map(_Pointer, arrays), n)
        results[f"{name} out"], results[f"{name} whole"] = arrays[3:]
    np.savez(destination, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The paper's six kernels, cross-compiled from `emit` and run under qemu."""

import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

import loopwright

PROGRAMS = Path(__file__).parents[1] / "programs/triton"
TARGETS = {
    "rvv": (
        ["clang-19", "--target=riscv64-linux-gnu", "-march=rv64gcv_zvl256b"],
        ["qemu-riscv64", "-cpu", "rv64,v=true,vlen=256,vext_spec=v1.0"],
        r"\bvf(add|mul|div|m\w+)\.v",
    ),
    "neon": (["aarch64-linux-gnu-gcc"], ["qemu-aarch64"], r"\bf(add|mul|div|ml\w)\s+v\d+\.4s"),
}


def harness(args, grid):
    """Reads each array from its file, calls the kernel, and writes them back."""
    arrays = [(index, arg.nbytes) for index, arg in enumerate(args) if isinstance(arg, np.ndarray)]
    passed = [
        f"(void *)a{i}" if isinstance(a, np.ndarray) else repr(a)
        for i, a in enumerate(args)
        if isinstance(a, np.ndarray) or a != 1
    ]

    def move(function, mode):
        return "".join(
            f'f = fopen("{i}", "{mode}"); {function}(a{i}, 1, {size}, f); fclose(f);\n'
            for i, size in arrays
        )

    return (
        "#include <stdio.h>\n"
        + "".join(f"static _Alignas(8) char a{index}[{size}];\n" for index, size in arrays)
        + f"int main(void) {{ FILE *f;\n{move('fread', 'r')}"
        + f"int status = kernel({', '.join([*passed, *map(str, (*grid, 1, 1)[:3])])});\n"
        + f"{move('fwrite', 'w')}return status; }}\n"
    )


@pytest.mark.full
@pytest.mark.parametrize("hardware", TARGETS)
@pytest.mark.parametrize("name", ["matmul", "softmax", "conv2d", "layernorm", "dropout", "rope"])
def test_under_qemu(name, hardware, tmp_path):
    compiler, emulator, vector_instruction = TARGETS[hardware]
    module = runpy.run_path(str(PROGRAMS / f"{name}.py"))
    args, grid, constants = module["make"](module["SHAPES"][-2])
    kernel = loopwright.heuristic_intent(hardware=hardware)(module["kernel"])
    source = kernel.emit(*args, **constants, **module["DEFAULT"])
    (tmp_path / "kernel.c").write_text(source + harness(args, grid(module["DEFAULT"])))
    for index, arg in enumerate(args):
        if isinstance(arg, np.ndarray):
            arg.tofile(tmp_path / str(index))

    flags = ["-O2", "-fno-tree-vectorize", "-fno-strict-aliasing", "-w"]
    subprocess.run([*compiler, *flags, "-S", "kernel.c"], cwd=tmp_path, check=True)
    assert re.search(vector_instruction, (tmp_path / "kernel.s").read_text())
    subprocess.run(
        [*compiler, "-static", "kernel.s", "-lm", "-o", "kernel"], cwd=tmp_path, check=True
    )
    subprocess.run([*emulator, "./kernel"], cwd=tmp_path, check=True)
    for index, want in module["expected"](args).items():
        got = np.fromfile(tmp_path / str(index), want.dtype).reshape(want.shape)
        np.testing.assert_allclose(got, want, **module["TOLERANCE"])

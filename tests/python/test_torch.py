"""PyTorch's tensors as arguments, and its results as references."""

import runpy
from pathlib import Path

import pytest
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import loopwright
import triton

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.full


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


@triton.jit
def square(x, y, row_step, column_step, columns, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    value = tl.load(x + tl.program_id(0) * row_step + j * column_step, j < columns)
    tl.store(y + tl.program_id(0) * columns + j, value * value, j < columns)


@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "float16", "bfloat16", "int8", "uint8", "int64"]
)
def test_strided_tensors_of_each_type(dtype, torch):
    x = (torch.rand(40, 50) * 100).to(getattr(torch, dtype))[3:, ::2].T
    for kernel, blocks in [(square, {"BLOCK": 64}), (loopwright.heuristic_intent(square), {})]:
        y = torch.empty(x.shape, dtype=x.dtype)
        kernel[(25,)](x, y, *x.stride(), 37, **blocks)
        assert torch.equal(y, x * x)


def test_a_tensor_on_another_device_is_refused(torch):
    with pytest.raises(loopwright.KernelError, match="'x' is on the device 'meta'"):
        loopwright.heuristic_intent(square)[(1,)](
            torch.empty(4, device="meta"), torch.empty(4), 4, 1, 4
        )


@triton.jit
def negate(source, target):
    target.store([tl.program_id(0) * 8, 0], -source.load([tl.program_id(0) * 8, 0]))


def test_descriptors_made_on_the_host(torch):
    x = torch.randn(13, 12)
    for kernel in (negate, loopwright.heuristic_intent(negate)):
        y = torch.zeros(13, 12)
        kernel[(2,)](*(TensorDescriptor.from_tensor(t, [8, 16]) for t in (x, y)))
        assert torch.equal(y, -x)


def test_flash_attention(torch):
    module = runpy.run_path(str(ROOT / "tests/programs/triton/attention.py"))
    args, grid, constants = module["make"]((2, 3, 200, 40))
    q, k, v, out = map(torch.from_numpy, args[:4])
    loopwright.heuristic_intent(module["kernel"])[grid](q, k, v, out, *args[4:], **constants)
    want = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    torch.testing.assert_close(out, want, rtol=1e-4, atol=1e-5)


def test_a_transformer(torch):
    example = runpy.run_path(str(ROOT / "examples/transformer.py"))
    model = example["Transformer"](vocabulary=301, width=96, heads=4, layers=2).eval()
    tokens = torch.randint(301, (2, 45))
    with torch.no_grad():
        torch.testing.assert_close(
            example["forward"](model, tokens), model(tokens), rtol=1e-4, atol=1e-4
        )

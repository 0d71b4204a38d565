"""Each part of the language gives what Triton's interpreter gives."""

from pathlib import Path

import numpy as np
import oracle
import pytest
import triton.language as tl
from triton.language.extra import libdevice

import loopwright
import triton

PATH = Path(__file__).with_name("language_kernels.py")
KERNELS = oracle.kernels_in(PATH)


@pytest.fixture(scope="module")
def interpreted(tmp_path_factory):
    return oracle.interpret(PATH, tmp_path_factory.mktemp("language"))


@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_the_interpreter(name, interpreted):
    oracle.assert_agrees(name, KERNELS[name], interpreted)


@pytest.mark.full
@pytest.mark.parametrize(
    ("hardware", "compiler"),
    [("neon", "gcc"), ("avx2", "gcc"), ("avx512", "clang-19"), ("avx2", "clang-19")],
)
@pytest.mark.parametrize("name", KERNELS)
def test_at_other_widths(name, hardware, compiler, interpreted, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    kernel = loopwright.heuristic_intent(hardware=hardware, budget=0)(KERNELS[name])
    oracle.assert_agrees(name, kernel, interpreted, vec_size=24)


@triton.jit
def apply(x, out, function: tl.constexpr, size: tl.constexpr):
    i = tl.program_id(0) * size + tl.arange(0, size)
    tl.store(out + i, function(tl.load(x + i)))


def applied(function, x, dtype, hardware=None):
    out = np.empty(len(x), dtype)
    kernel = loopwright.heuristic_intent(hardware=hardware, budget=0)(apply)
    kernel[(len(x) // 32,)](x, out, function, 32)
    return out


@triton.jit
def same(x):
    return x


@triton.jit
def exponential(x):
    return tl.exp(x)


@triton.jit
def through_bfloat(x):
    return x.to(tl.bfloat16)


@triton.jit
def through_fp8(x):
    return x.to(tl.float8e5).to(tl.float32) + 1024 * x.to(tl.float8e4nv).to(tl.float32)


@triton.jit
def from_libdevice(x):
    smooth = (
        libdevice.tanh(x) + libdevice.asinh(x) + libdevice.pow(x * x, 0.75) + libdevice.expm1(x)
    )
    return smooth + libdevice.rint(4 * x) + libdevice.isnan(x) + libdevice.popc(x.to(tl.int32))


@pytest.mark.parametrize("hardware", [None, "neon"])
def test_exp_is_within_two_units_in_the_last_place(hardware):
    x = np.linspace(-110, 90, 1 << 16, dtype=np.float32)
    x[:4] = -np.inf, np.inf, np.nan, 0
    with np.errstate(over="ignore"):
        exact = np.exp(x.astype(np.float64)).astype(np.float32)
    got = applied(exponential, x, np.float32, hardware)
    np.testing.assert_array_equal(got[:4], [0, np.inf, np.nan, 1])
    np.testing.assert_array_max_ulp(got[4:], exact[4:], 2)


@pytest.mark.parametrize("hardware", [None, "neon"])
def test_halves_are_converted_exactly(hardware):
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(
        applied(same, every, np.float32, hardware), every.astype(np.float32)
    )
    floats = (np.arange(1 << 20, dtype=np.uint32) << 12).view(np.float32)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(
            applied(same, floats, np.float16, hardware), floats.astype(np.float16)
        )


def test_narrower_floats_round_to_the_nearest_even():
    x = np.resize(np.float32([1 + 2**-8, 1 + 3 * 2**-8, -1 - 2**-7, np.nan]), 32)
    np.testing.assert_array_equal(
        applied(through_bfloat, x, np.float32)[:4], [1, 1 + 2**-6, -1 - 2**-7, np.nan]
    )
    x = np.resize(np.float32([1.125, -1.1875, 1e6, 2**-9]), 32)
    want = [1 + 1024 * 1.125, -1.25 - 1024 * 1.25, 57344 + 1024 * 448, 2**-9 + 2]
    np.testing.assert_array_equal(applied(through_fp8, x, np.float32)[:4], want)


def test_libdevice():
    x = np.linspace(0, 7.9, 64, dtype=np.float32)
    ones = np.array([int(value).bit_count() for value in x])
    want = np.tanh(x) + np.arcsinh(x) + x**1.5 + np.expm1(x) + np.rint(4 * x) + ones
    np.testing.assert_allclose(applied(from_libdevice, x, np.float32), want, rtol=1e-5)


@triton.jit
def sum_column_blocks(x, out):
    window = tl.make_block_ptr(x, (5, 21), (21, 1), (0, 0), (8, 8), (1, 0))
    total = tl.zeros((8, 8), tl.float32)
    for _ in range(3):
        total += tl.load(window, boundary_check=(0, 1), padding_option="zero")
        window = tl.advance(window, (0, 8))
    tl.store(
        tl.make_block_ptr(out, (5, 8), (8, 1), (0, 0), (8, 8), (1, 0)), total, boundary_check=(0,)
    )


@pytest.mark.skipif("removed" in tl.make_block_ptr.__doc__, reason="this Triton has dropped them")
def test_block_pointers():
    x, out = np.arange(105, dtype=np.float32).reshape(5, 21), np.zeros((6, 8), np.float32)
    sum_column_blocks[(1,)](x, out)
    np.testing.assert_array_equal(out, np.pad(x, ((0, 1), (0, 3))).reshape(6, 3, 8).sum(1))


@triton.jit
def divide(a, b, out):
    i = tl.arange(0, 4)
    tl.store(out + i, tl.load(a + i) // tl.load(b + i) + tl.load(a + 1) % tl.load(b + 1))


def test_no_division_traps():
    out = np.zeros(4, np.int64)
    divide[(1,)](np.int64([5, -(2**63), 9, -9]), np.int64([0, -1, -1, 2]), out)
    assert list(out[1:]) == [-(2**63), -9, -4]


@triton.jit
def add_under_a_lock(lock, total):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + tl.arange(0, 32), tl.load(total + tl.arange(0, 32)) + 1)
    tl.atomic_xchg(lock, 0)
    tl.atomic_add(total + 32 + tl.arange(0, 32), 1)


def test_threads_lose_no_update():
    total = np.zeros(64, np.float32)
    add_under_a_lock[(50, 40, 10)](np.zeros(1, np.int32), total, thread_count=4)
    np.testing.assert_array_equal(total, 20000)


@triton.jit
def shout(x):
    tl.device_print('50% of "x"', tl.load(x + tl.arange(0, 2)))


def test_print(capfd):
    shout[(1,)](np.int32([7, -8]))
    assert capfd.readouterr().out.splitlines() == [
        'pid (0, 0, 0) idx (0) 50% of "x": 7',
        'pid (0, 0, 0) idx (1) 50% of "x": -8',
    ]


def test_wide_numbers_are_rounded_to_narrow_floats_only_once():
    near_ties = [1 + 2**-11 + 2**-40, -1 - 3 * 2**-11 + 2**-40, 2**-25 + 2**-60, 1e300, np.nan, 0]
    x = np.resize(near_ties, 32)
    want = [1 + 2**-10, -1 - 2**-10, 2**-24, np.inf, np.nan, 0]
    np.testing.assert_array_equal(applied(same, x, np.float16)[:6], want)
    x = np.full(32, 2**30 + 2**22 + 1, np.int32)
    assert applied(through_bfloat, x, np.float32)[0] == 2**30 + 2**23


@triton.jit
def square_less_one(x, by_libdevice: tl.constexpr):
    a = tl.load(x + tl.arange(0, 16))
    tl.store(x + tl.arange(0, 16), (libdevice.mul_rn(a, a) if by_libdevice else a * a) - 1)


@pytest.mark.parametrize("by_libdevice", [False, True])
def test_a_product_is_rounded_on_request(by_libdevice):
    x = np.full(16, 1 + 2**-13, np.float32)
    square_less_one[(1,)](x, by_libdevice, enable_fp_fusion=by_libdevice)
    np.testing.assert_array_equal(x, 2**-12)


@triton.jit
def pad(x, out, kind: tl.constexpr):
    i = tl.arange(0, 16)
    values = tl.load(x.to(tl.pointer_type(kind)) + i, i < 4, other=0.0)
    places = out.to(tl.pointer_type(kind)) + i
    tl.store(places, values)
    tl.store(places + 16, tl.abs(values))


@pytest.mark.parametrize(
    ("kind", "bits"),
    [
        (tl.float8e5, np.uint8([0x7C, 0xFC, 0x7B, 0x81])),
        (tl.bfloat16, np.uint16([0x7F80, 0xFFC1, 0x7F81, 0x8001])),
    ],
    ids=["float8e5", "bfloat16"],
)
def test_a_copy_keeps_infinities_and_the_bits_of_nans(kind, bits):
    out = np.ones(32, bits.dtype)
    pad[(1,)](bits, out, kind)
    np.testing.assert_array_equal(out[:5], [*bits, 0])
    np.testing.assert_array_equal(out[16:20], bits << 1 >> 1)


@triton.jit
def cut_short(x, out):
    i = tl.arange(0, 8)
    tl.store(out + i, tl.load(x + i).to(out.dtype.element_ty, fp_downcast_rounding="rtz"))


@pytest.mark.parametrize(("wide", "narrow"), [("f4", "f2"), ("f8", "f2"), ("f8", "f4")])
def test_rounding_towards_zero(wide, narrow):
    limits, out = np.finfo(narrow), np.zeros(8, narrow)
    step, most, least = map(float, (limits.eps, limits.max, limits.smallest_subnormal))
    x = [1 + 0.9 * step, -2 + step / 8, 3, 2 * most, -np.inf, np.nan, 1.9 * least, -0.9 * least]
    cut_short[(1,)](np.array(x, wide), out)
    np.testing.assert_array_equal(out, [1, -2 + step, 3, most, -np.inf, np.nan, least, 0])


@triton.jit
def look_up(table, keys, out, skipped: tl.uint8):
    i = tl.arange(0, 16)
    key = tl.load(keys + i)
    tl.store(out + i, tl.gather(tl.load(table + tl.arange(0, 512)), key, 0), key != skipped)


def test_bytes_with_no_sign_as_indices_and_as_arguments():
    keys, out = np.arange(120, 136, dtype=np.uint8), np.zeros(16, np.int32)
    look_up[(1,)](np.arange(512, dtype=np.int32), keys, out, 130)
    np.testing.assert_array_equal(out, keys * (keys != 130))

"""Arguments, bad input, and Triton's own ways to launch."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import threading

import numpy as np
import pytest
import triton.language as tl
from triton.backends import Backend, backends
from triton.language.extra import libdevice

import loopwright
import triton
from loopwright import cache, heuristic_intent
from loopwright.backend.driver import CpuDriver


@triton.jit
def add_one(x, y, step, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i * step, i < n) + 1, i < n)


def line_of(kernel, below_def=0):
    return rf"test_launches.py:{kernel.starting_line_number + 1 + below_def}: "


@pytest.fixture(params=["plain", "hinted"])
def launched(request):
    return (lambda kernel: kernel) if request.param == "plain" else heuristic_intent(budget=0)


@pytest.mark.parametrize("step", [1, 3, -2])
def test_strided_arrays_are_used_in_place(step, launched):
    x, y = np.arange(300, dtype=np.float64)[::step][:70], np.zeros(72)
    launched(add_one)[(2,)](x, y[1:], step, np.int32(70), BLOCK=64, num_warps=8)
    np.testing.assert_array_equal(y, [0, *(x + 1), 0])


def test_a_block_is_loaded_before_it_is_stored_over_itself(launched):
    kernel, x = launched(add_one), np.arange(65, dtype=np.int32)
    kernel[(1,)](x, np.zeros(64, np.int32), 1, 64, BLOCK=64)
    kernel[(1,)](x, x[1:], 1, 64, BLOCK=64)
    np.testing.assert_array_equal(x, np.arange(65))
    x *= 2
    kernel[(1,)](x, x[1:], 1, 64, BLOCK=64)
    np.testing.assert_array_equal(x, [0, *range(1, 129, 2)])


@triton.jit
def odd_arguments(pair, bias, flag, big, scale: tl.float64):
    value = tl.load(pair[0]) * pair[1] * scale + (big >> 62)
    if bias is not None:
        value += tl.load(bias)
    tl.store(pair[0], value, flag)


def test_tuples_none_and_wide_scalars(launched):
    x = np.ones(1)
    kernel = launched(odd_arguments)
    kernel[(1,)]((x, 3), None, True, 2**63, 0.1)
    assert x[0] == pytest.approx(2.3, abs=1e-15)
    kernel[(1,)]((x, 1), np.ones(1), False, 2**63, 0.1)
    kernel[(0,)]((x, 3), None, True, 2**63, 0.1)
    assert x[0] == pytest.approx(2.3, abs=1e-15)


def test_autotune():
    configs = [triton.Config({"BLOCK": size}, num_warps=4) for size in (16, 64)]
    kernel = triton.autotune(configs, key=["n"])(add_one)
    x, y = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    kernel[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](x, y, 1, 100)
    np.testing.assert_array_equal(y, x + 1)
    assert all(0 < times[0] < np.inf for times in kernel.configs_timings.values())


def test_the_back_end_yields_to_a_gpu(monkeypatch):
    class Gpu:
        is_active = staticmethod(lambda: True)

    assert backends["loopwright"].driver is CpuDriver
    monkeypatch.setitem(backends, "nvidia", Backend(backends["nvidia"].compiler, Gpu))
    assert not CpuDriver.is_active()
    assert isinstance(triton.runtime.driver.__class__().default, Gpu)


@triton.jit
def wait_for(flag):
    while tl.load(flag, volatile=True) == 0:
        tl.store(flag + 1, 1)


def test_other_python_threads_run_during_a_launch(launched):
    flag = np.zeros(2, np.int32)
    thread = threading.Thread(target=launched(wait_for)[(1,)], args=(flag,), daemon=True)
    thread.start()
    while thread.is_alive() and not flag[1]:
        thread.join(0.001)
    flag[0] = 1
    thread.join(60)
    assert flag[1] == 1
    assert not thread.is_alive()


def test_a_forked_child_can_launch():
    def launch():
        y = np.zeros(256, np.int32)
        add_one[(4,)](y.copy(), y, 1, 256, BLOCK=64, thread_count=2)
        assert y.sum() == 256

    launch()
    child = multiprocessing.get_context("fork").Process(target=launch, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_checks_name_the_access_that_is_out_of_bounds(launched, monkeypatch):
    kernel, x, y = launched(add_one), np.zeros(100, np.int32), np.zeros(100, np.int32)
    kernel[(2,)](x, y, 1, 100, BLOCK=64)
    monkeypatch.setenv("LOOPWRIGHT_CHECK", "1")
    kernel[(2,)](x, y, 1, 100, BLOCK=64)
    y[:] = 7
    message = "a store at offset 99 is outside 'y', which reaches from 0 to 98"
    with pytest.raises(loopwright.OutOfBoundsError, match=line_of(add_one, 2) + message):
        kernel[(2,)](x, y[:99], 1, 100, BLOCK=64)
    assert y[99] == 7
    with pytest.raises(IndexError, match="a load at offset -1 is outside 'x'"):
        kernel[(1,)](x, y, -1, 2, BLOCK=64)


@triton.jit
def in_assembly(x):
    value = tl.load(x)
    tl.store(x, tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [value], tl.int32, True, 1))


@triton.jit
def inverts_erf(x):
    tl.store(x, libdevice.erfinv(tl.load(x).to(tl.float32)))


@triton.jit(debug=True)
def asserts(x):
    tl.device_assert(tl.load(x + tl.arange(0, 2)) > 0, "x is positive")


@pytest.mark.parametrize(
    ("kernel", "line", "message"),
    [
        (in_assembly, 2, "the operation tt.elementwise_inline_asm is not supported"),
        (inverts_erf, 1, "the external function __nv_erfinvf is not supported"),
        (asserts, 1, "assertion failed: x is positive"),
    ],
)
def test_faults_name_their_line(kernel, line, message, launched):
    with pytest.raises(loopwright.KernelError, match=line_of(kernel, line) + message):
        launched(kernel)[(1,)](np.int32([1, 0]))


class GpuTensor:
    is_cpu, device, dtype = False, "cuda:0", "torch.float32"

    def data_ptr(self):
        return 4096


def test_bad_arguments(launched):
    kernel, x = launched(add_one), np.zeros(64, np.float32)
    with pytest.raises(
        loopwright.KernelError,
        match=line_of(add_one) + "the argument 'y' is on the device 'cuda:0'",
    ):
        kernel[(1,)](x, GpuTensor(), 1, 64, BLOCK=64)
    with pytest.raises(loopwright.KernelError, match="the argument 'x' is big-endian"):
        kernel[(1,)](x.astype(">f4"), x, 1, 64, BLOCK=64)
    with pytest.raises(loopwright.KernelError, match="writes 'y', which is read-only"):
        kernel[(1,)](x, np.frombuffer(bytes(256), np.float32), 1, 64, BLOCK=64)
    with pytest.raises(loopwright.HintError, match="thread_count must be an integer from 1"):
        kernel[(1,)](x, x.copy(), 1, 64, BLOCK=64, thread_count=-1)
    with pytest.raises(ValueError, match="a grid's extents"):
        kernel[(-1,)](x, x.copy(), 1, 64, BLOCK=64)


def test_a_missing_compiler(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(loopwright.KernelError, match="CC=no-such-compiler is not a program"):
        heuristic_intent(add_one)[(1,)](np.zeros(4), np.zeros(4), 1, 4)


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        (
            {"hardware": "avx1024"},
            "unknown hardware 'avx1024'; use one of sse2, avx2, avx512, neon, sve, rvv",
        ),
        (
            {"input_size": {"BLOCK_N": 4}},
            "input_size names 'BLOCK_N', but the kernel's constexprs are BLOCK",
        ),
        ({"input_size": "count"}, "input_size holds 'count'"),
        ({"input_size": "x"}, "input_size names 'x', which is not an integer argument"),
        ({"input_size": 0}, "input_size holds 0"),
        ({"input_size": (4, 4)}, "input_size has 2 extents"),
        ({"thread_count_max": 0}, "thread_count_max must be a positive integer, not 0"),
        ({"reference": {"n": 4}}, "reference names 'n'"),
        (
            {"reference": {"BLOCK": 24}},
            "reference gives BLOCK the size 24, which is not a power of two",
        ),
        ({"budget": "5s"}, "budget must be a number of seconds, not '5s'"),
    ],
)
def test_wrong_hints(hints, message):
    with pytest.raises(loopwright.HintError, match=line_of(add_one) + message):
        heuristic_intent(**hints)(add_one)[(1,)](np.zeros(4), np.zeros(4), 1, 4)


def test_the_cache_is_private(fresh_cache):
    root = fresh_cache / "loopwright"
    root.mkdir()
    root.chmod(0o777)
    assert cache.path_for(".so", "a key").is_relative_to(root)
    assert root.stat().st_mode & 0o777 == 0o700


AMOUNT = tl.constexpr(1)


def test_repeated_launches_heed_types_hooks_and_globals(monkeypatch):
    @triton.jit
    def fill(x, value, more: tl.constexpr = 0):
        tl.store(x, value + more + AMOUNT)

    for _ in range(3):
        for dtype, value, more in [(np.int32, 1, 0), (np.int32, 2, 0), (np.float64, 0.5, 3)]:
            x = np.zeros(1, dtype)
            assert fill[(1,)](x, value, more=more).name == "fill"
            assert x[0] == value + more + 1
    seen = []
    monkeypatch.setattr(triton.knobs.runtime, "launch_enter_hook", seen.append)
    fill[(1,)](x, 0.5, more=3)
    assert len(seen) == 1
    monkeypatch.undo()
    monkeypatch.setitem(globals(), "AMOUNT", tl.constexpr(2))
    with pytest.raises(RuntimeError, match="AMOUNT has changed"):
        fill[(1,)](x, 0.5, more=3)


@pytest.mark.skipif(triton.__version__.startswith("3.6."), reason="NVIDIA's driver imports it")
def test_a_plain_launch_imports_no_torch(tmp_path):
    (tmp_path / "plain.py").write_text(
        "import sys, numpy, triton, triton.language as tl\n"
        "@triton.jit\ndef seven(x):\n    tl.store(x, 7)\n"
        "seven[(1,)](x := numpy.zeros(1))\nprint(x[0], 'torch' in sys.modules)\n"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, tmp_path / "plain.py"], env=environment)
    assert output == b"7.0 False\n"


def test_names_paths_and_messages_stay_text(tmp_path, capfd):
    text, path = '"); */ %n \\ ??/ lw_choose_i32x4', tmp_path / 'a"b *\\ %s.py'
    path.write_text(
        "import triton, triton.language as tl\n"
        "@triton.jit\ndef double(lw_this, void, größe):\n"
        f"    tl.device_print({text!r})\n    tl.store(lw_this, void + größe)\n"
    )
    kernel, x = heuristic_intent(runpy.run_path(str(path))["double"]), np.zeros(1, np.int32)
    kernel[(1,)](x, 2, 3)
    assert x[0] == 5
    assert capfd.readouterr().out == f"pid (0, 0, 0) {text}\n"
    source = kernel.emit(x, 2, 3)
    assert "int kernel_double(" in source
    subprocess.run(["gcc", "-fsyntax-only", "-w", "-xc", "-"], input=source, text=True, check=True)

"""heuristic_intent: the space that hints leave, and a search that nobody notices."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import triton.language as tl

import loopwright
import triton
from loopwright import _core, heuristic_intent, toolchain
from loopwright.tuner import Tuner

PROGRAMS = Path(__file__).parents[1] / "programs/triton"


def program(name):
    return runpy.run_path(str(PROGRAMS / f"{name}.py"))


def check(module, kernel, shape, **blocks):
    args, grid, constants = module["make"](shape)
    want = module["expected"](args)
    kernel[grid](*args, **constants, **blocks)
    for index, values in want.items():
        np.testing.assert_allclose(args[index], values, **module["TOLERANCE"])


def space_of(name, shape, pins=None, **hints):
    module = program(name)
    args, grid, constants = module["make"](shape)
    return heuristic_intent(**hints)(module["kernel"]).space(
        grid, *args, **constants, **(pins or {})
    )


@triton.jit
def scale_in_place(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) * 2 + 1, i < n)


def over(n):
    return lambda meta: (triton.cdiv(n, meta["BLOCK"]),)


@pytest.mark.parametrize("name", sorted(path.stem for path in PROGRAMS.glob("*.py")))
def test_the_models_choice_is_right(name):
    module = program(name)
    kernel = heuristic_intent(budget=0)(module["kernel"])
    check(module, kernel, module["SHAPES"][-2])
    assert kernel.trials == []


@pytest.mark.full
@pytest.mark.parametrize("name", sorted(path.stem for path in PROGRAMS.glob("*.py")))
def test_every_shape_and_its_tuning(name):
    module = program(name)
    for shape in module["SHAPES"]:
        default = module["DEFAULT"](shape) if callable(module["DEFAULT"]) else module["DEFAULT"]
        check(module, module["kernel"], shape, **default)
        kernel = heuristic_intent(reference=default, budget=2)(module["kernel"])
        check(module, kernel, shape)
        assert not any(trial.rejection for trial in kernel.trials)


def test_the_size_of_the_space(monkeypatch):
    monkeypatch.setattr(_core, "available_threads", lambda: 12)
    space = space_of("matmul", (64, 128, 32), hardware="avx512", thread_count_max=8)
    assert space.vec_size_basic == 16
    assert space.sizes("BLOCK_M") == [1, 2, 4, 8, 16, 32, 64]
    assert space.sizes("BLOCK_N") == [16, 32, 64, 128]
    assert space.sizes("BLOCK_K") == [1, 2, 4, 8, 16, 32]
    blocks = {"BLOCK_M": 32, "BLOCK_N": 64, "BLOCK_K": 8}
    assert list(space.vec_sizes(blocks)) == [16, 32, 48, 64]
    assert space.block_count(blocks) == 4
    assert list(space.thread_counts(blocks)) == [1, 2, 3, 4]
    # For BLOCK_N of 16, 32, 64 and 128: its vec_sizes, times the thread counts over all BLOCK_M.
    assert len(space) == len(set(space)) == 6 * (1 * 56 + 2 * 52 + 4 * 46 + 8 * 39)


@pytest.mark.parametrize(
    ("hardware", "basic"), [("avx2", 8), ("avx512", 16), ("neon", 4), ("sve", 8), ("rvv", 8)]
)
def test_blocks_start_at_a_register_and_end_where_they_cover(hardware, basic):
    sizes = space_of("softmax", (3, 100), hardware=hardware).sizes("BLOCK_N")
    assert (sizes[0], sizes[-1]) == (basic, 128)


@pytest.mark.parametrize("hint", [40, (40,), {"BLOCK_N": 40}, "row_stride"])
def test_the_ways_to_give_an_extent(hint):
    assert space_of("softmax", (3, 33), input_size=hint).sizes("BLOCK_N")[-1] == 64
    assert space_of("softmax", (3, 500), input_size=hint).sizes("BLOCK_N")[-1] == (
        512 if hint == "row_stride" else 64
    )


@triton.jit
def add_to_channels(x, bias, pixels, by_pixel: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = i // 3 < pixels if by_pixel else i < 3 * pixels
    tl.store(x + i, tl.load(x + i, live) + tl.load(bias + i % 3), live)


@pytest.mark.parametrize("by_pixel", [False, True])
def test_a_remainder_is_not_taken_for_the_extent(by_pixel):
    kernel = heuristic_intent(add_to_channels)
    space = kernel.space(over(3000), np.zeros(3000), np.ones(3), 1000, by_pixel)
    assert space.sizes("BLOCK")[-1] == 4096


def test_the_reference_is_a_candidate_and_given_blocks_are_fixed():
    space = space_of(
        "matmul",
        (8, 16, 4),
        {"BLOCK_K": 2, "vec_size": 16, "thread_count": 1},
        hardware="avx512",
        reference={"BLOCK_M": 64, "BLOCK_N": 2},
    )
    assert [(c.BLOCK_M, c.BLOCK_N) for c in space] == [(1, 16), (2, 16), (4, 16), (8, 16), (64, 2)]


def test_exhaustive_measures_the_whole_space_and_restores_what_is_written():
    kernel = heuristic_intent(hardware="avx512", exhaustive=True)(scale_in_place)
    x = np.arange(100, dtype=np.float32)
    kernel[over(30)](x[::-1][50:][::-1], 30)
    np.testing.assert_array_equal(x, np.r_[np.arange(30) * 2 + 1, 30:100])
    assert {trial.config for trial in kernel.trials} == set(kernel.space(over(30), x, 30))
    assert kernel.best_config in {trial.config for trial in kernel.trials if not trial.rejection}


def test_results_are_kept_for_a_size_class_and_on_disk(fresh_cache, monkeypatch):
    def launch(n, **hints):
        kernel = heuristic_intent(**hints)(scale_in_place)
        x = np.zeros(n, np.float32)
        kernel[over(n)](x, n)
        np.testing.assert_array_equal(x, 1)
        return kernel.trials

    trials = launch(60)
    assert len(trials) > 1
    with monkeypatch.context() as patch:
        patch.setattr(toolchain.subprocess, "run", None)
        assert launch(50) == trials
    if _core.available_threads() > 1:
        stored = set(fresh_cache.rglob("*"))
        launch(60, thread_count_max=1)
        assert set(fresh_cache.rglob("*")) > stored
    for file in fresh_cache.rglob("*.json"):
        file.write_text(file.read_text()[:40])
    assert len(launch(60)) > 1
    assert any(len(file.read_text()) > 40 for file in fresh_cache.rglob("*.json"))


@pytest.mark.parametrize(
    "hints", [{}, {"reference": {"BLOCK_N": 16}}, {"input_size": 16}, {"budget": 0}]
)
def test_a_block_that_nothing_steps_over_covers_its_row_at_every_launch(hints):
    module = program("rmsnorm")
    kernel = heuristic_intent(**{"budget": 1e-9, **hints})(module["kernel"])
    for shape, block in [((8, 16), 16), ((7, 17), 32), ((8, 16), 16)]:
        check(module, kernel, shape)
        assert kernel.best_config["BLOCK_N"] == block


def test_a_fixed_grid_needs_blocks_that_reach_the_end():
    kernel = heuristic_intent(budget=0)(scale_in_place)
    for programs, block in [(4, 256), (3, 512)]:
        x = np.zeros(1000, np.float32)
        kernel[(programs,)](x, 1000)
        np.testing.assert_array_equal(x, 1)
        assert kernel.best_config["BLOCK"] == block


@triton.jit
def copy_without_a_mask(x, y, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i))


def test_a_block_with_no_mask_divides_its_extent():
    x = np.zeros(96, np.float32)
    space = heuristic_intent(hardware="avx2")(copy_without_a_mask).space(over(96), x, x.copy())
    assert space.sizes("BLOCK") == [8, 16, 32]


def test_and_does_so_at_every_launch():
    kernel = heuristic_intent(budget=0)(copy_without_a_mask)
    for n in (128, 80):
        y = np.zeros(128, np.float32)
        kernel[over(n)](np.ones(128, np.float32), y)
        assert y.sum() == n


@triton.jit
def sum_each_block(x, sums, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(x + i, i < n, 0)))


@pytest.mark.parametrize("budget", [0, 5])
def test_results_that_depend_on_the_block_keep_the_reference(budget):
    x, room = np.ones(64, np.float32), np.zeros(8, np.float32)
    kernel = heuristic_intent(hardware="avx512", reference={"BLOCK": 32}, budget=budget)(
        sum_each_block
    )
    kernel[over(64)](x, room[:2], 64)
    assert list(room) == [32, 32, 0, 0, 0, 0, 0, 0]
    assert {config["BLOCK"] for config in kernel.space(over(64), x, room, 64)} == {32}


def test_with_no_reference_such_a_kernel_is_refused():
    sums = np.zeros(2, np.float32)
    with pytest.raises(loopwright.HintError, match="right only for some sizes of BLOCK"):
        heuristic_intent(sum_each_block)[over(64)](np.ones(64, np.float32), sums, 64)
    assert list(sums) == [0, 0]


@triton.jit
def shares_of_a_block(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, i < n, 0)
    tl.store(x + i, values / tl.sum(values), i < n)


def test_so_is_one_that_reduces_what_the_grid_splits():
    x = np.ones(64, np.float32)
    with pytest.raises(loopwright.HintError, match="its results differ"):
        heuristic_intent(budget=0)(shares_of_a_block)[over(64)](x, 64)
    heuristic_intent(reference={"BLOCK": 64})(shares_of_a_block)[over(64)](x, 64)
    np.testing.assert_array_equal(x, 1 / 64)


@triton.jit
def shares_in_a_loop(x, n, BLOCK: tl.constexpr):
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        values = tl.load(x + i, i < n, 0)
        tl.store(x + i, values / (tl.sum(values) + 32), i < n)


def test_or_what_a_loop_splits():
    with pytest.raises(loopwright.HintError, match="its results differ"):
        heuristic_intent(budget=0)(shares_in_a_loop)[(1,)](np.ones(64, np.float32), 64)


@triton.jit
def less_the_peak(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, i < n, 0)
    tl.store(x + i, values - tl.max(values), i < n)


@pytest.mark.parametrize(
    ("function", "grid", "want"),
    [
        (less_the_peak, over(512), lambda x: x - x.max(1, keepdims=True)),
        (shares_in_a_loop, (1,), lambda x: x / (x.sum(1, keepdims=True) + 32)),
    ],
)
def test_a_warm_up_on_zeros_does_not_vouch_for_other_sizes(function, grid, want):
    kernel = heuristic_intent(reference={"BLOCK": 32}, budget=0)(function)
    kernel[grid](np.zeros(512, np.float32), 512)
    x = np.arange(512, dtype=np.float32).reshape(-1, 32)
    expected = want(x)
    kernel[grid](x, 512)
    np.testing.assert_allclose(x, expected, rtol=1e-6)


@triton.jit
def mark_with_a_quarter(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK // 4)
    tl.store(x + i, 1, i < n)


@pytest.mark.parametrize("n", [1, 100])
def test_a_part_of_a_block_covers_its_extent(n):
    x = np.zeros(n, np.float32)
    heuristic_intent(budget=0)(mark_with_a_quarter)[(1,)](x, n)
    np.testing.assert_array_equal(x, 1)


@triton.jit
def product_without_masks(
    a,
    b,
    c,
    n,
    k,
    rounds_up: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    i = tl.program_id(0) // (n // BLOCK_N) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    j = tl.program_id(0) % (n // BLOCK_N) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    sums = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for turn in range(tl.cdiv(k, BLOCK_K) if rounds_up else k // BLOCK_K):
        terms = turn * BLOCK_K + tl.arange(0, BLOCK_K)
        sums += tl.dot(tl.load(a + i * k + terms[None, :]), tl.load(b + terms[:, None] * n + j))
    tl.store(c + i * n + j, sums)


@pytest.mark.parametrize("rounds_up", [False, True])
def test_blocks_divide_extents_that_the_kernel_shows_only_as_quotients(rounds_up):
    m, n, k = 48, 320, 400
    a, b, c = (np.ones(shape, np.float32) for shape in [(m, k), (k, n), (m, n)])
    kernel = heuristic_intent(budget=0)(product_without_masks)
    grid = lambda meta: ((m // meta["BLOCK_M"]) * (n // meta["BLOCK_N"]),)  # noqa: E731
    space = kernel.space(grid, a, b, c, n, k, rounds_up)
    assert [space.sizes(f"BLOCK_{axis}")[-1] for axis in "MNK"] == [16, 64, 16]
    kernel[grid](a, b, c, n, k, rounds_up)
    np.testing.assert_array_equal(c, k)


def test_so_does_a_masked_block_under_a_grid_that_rounds_down():
    x = np.zeros(96, np.float32)
    heuristic_intent(budget=0)(scale_in_place)[lambda meta: (96 // meta["BLOCK"],)](x, 96)
    np.testing.assert_array_equal(x, 1)


def test_a_block_makes_up_for_a_capped_grid():
    n = 1 << 17
    x = np.zeros(n, np.float32)
    grid = lambda meta: (min(triton.cdiv(n, meta["BLOCK"]), 4),)  # noqa: E731
    heuristic_intent(budget=0)(scale_in_place)[grid](x, n)
    np.testing.assert_array_equal(x, 1)


@triton.jit
def fussy(x, n, EVEN: tl.constexpr, BLOCK: tl.constexpr):  # noqa: N803
    tl.static_assert(BLOCK <= 32)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        tl.store(x + i, 2 if EVEN else 1, i < n)


def test_heuristics_apply_and_sizes_that_the_kernel_refuses_are_passed_over():
    kernel = heuristic_intent(budget=0)(
        triton.heuristics({"EVEN": lambda args: args["n"] % 2 == 0})(fussy)
    )
    x = np.zeros(200, np.int32)
    kernel[(1,)](x, 200)
    np.testing.assert_array_equal(x, 2)
    assert kernel.best_config["BLOCK"] == 32


def test_a_refused_size_is_listed_with_the_line_that_refuses_it():
    kernel = heuristic_intent(exhaustive=True, hardware="avx512")(fussy)
    kernel[(1,)](np.zeros(64, np.int32), 64, True, vec_size=16)
    reasons = {trial.rejection for trial in kernel.trials if trial.config["BLOCK"] == 64}
    assert reasons == {"Triton refuses it: tl.static_assert(BLOCK <= 32)"}


def test_one_thread_is_tried_where_more_wait_for_busy_cores(fresh_cache, monkeypatch):
    monkeypatch.setattr(_core, "available_threads", lambda: 2)
    monkeypatch.setattr(Tuner, "_time", lambda _, c, *__: 1e-4 if c.thread_count == 1 else 8e-3)
    kernel, n = heuristic_intent(budget=1e-9)(scale_in_place), 1 << 16
    kernel[over(n)](np.zeros(n, np.float32), n)
    assert {trial.config.thread_count for trial in kernel.trials} == {1, 2}
    assert kernel.best_config.thread_count == 1


def test_the_cache_is_private(fresh_cache):
    (fresh_cache / "loopwright").mkdir(0o755)
    heuristic_intent(budget=0)(scale_in_place)[over(9)](np.zeros(9, np.float32), 9)
    modes = {(path.suffix, path.stat().st_mode & 0o777) for path in fresh_cache.rglob("*")}
    assert modes == {("", 0o700), (".ttir", 0o600), (".so", 0o600), (".json", 0o600)}

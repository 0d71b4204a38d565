"""A kernel that is right only for some block sizes is never tuned into a wrong one.

Each kernel adds 1 to the first `n` elements, so a gap and an overlap both show.
"""

import numpy as np
import pytest
import triton.language as tl

import triton
from loopwright import HintError, heuristic_intent


@triton.jit
def bump(x, i, live):
    tl.store(x + i, tl.load(x + i, live) + 1, live)


@triton.jit
def fixed_step(x, n, BLOCK: tl.constexpr):
    for start in range(0, n, 128):
        i = start + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def fixed_step_of_a_while(x, n, BLOCK: tl.constexpr):
    i, start = tl.arange(0, BLOCK), 0
    while start < n:
        bump(x, start + i, start + i < n)
        start += 128


@triton.jit
def fixed_step_of_a_pointer(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for start in range(0, n, BLOCK):
        bump(x, i, i < n - start)
        x += 128


@triton.jit
def fixed_step_of_the_grid(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * 128 + tl.arange(0, BLOCK)
    bump(x, i, i < n)


@triton.jit
def fixed_turns(x, n, BLOCK: tl.constexpr):
    for turn in range(tl.cdiv(n, 128)):
        i = turn * BLOCK + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def whole_turns(x, n, BLOCK: tl.constexpr):
    for turn in range(n // BLOCK):
        i = turn * BLOCK + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def whole_turns_of_a_while(x, n, BLOCK: tl.constexpr):
    start = 0
    while start + BLOCK <= n:
        i = start + tl.arange(0, BLOCK)
        bump(x, i, i < n)
        start += BLOCK


@triton.jit
def whole_turns_shared_out(x, n, BLOCK: tl.constexpr):
    for turn in range(tl.program_id(0), n // BLOCK, tl.num_programs(0)):
        i = turn * BLOCK + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def whole_turns_built_in(x, n: tl.constexpr, BLOCK: tl.constexpr):
    for turn in range(n // BLOCK):
        i = turn * BLOCK + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def whole_turns_with_lengths(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for turn in range(n // BLOCK):
        bump(x + turn * BLOCK, i, i < tl.minimum(BLOCK, n - turn * BLOCK))


@triton.jit
def chunks(x, n, BLOCK: tl.constexpr):
    for start in range(0, 128, BLOCK):
        i = tl.program_id(0) * 128 + start + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def chunks_with_ends(x, n, BLOCK: tl.constexpr):
    first = tl.program_id(0) * 128
    end = tl.minimum(first + 128, n)
    for start in range(first, end, BLOCK):
        i = start + tl.arange(0, BLOCK)
        bump(x, i, i < end)


@triton.jit
def persistent(x, n, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def backwards(x, n, BLOCK: tl.constexpr):
    for turn in range(tl.cdiv(n, BLOCK) - 1, -1, -1):
        i = turn * BLOCK + tl.arange(0, BLOCK)
        bump(x, i, i < n)


@triton.jit
def unrolled(x, n, BLOCK: tl.constexpr):
    for start in range(0, n, 2 * BLOCK):
        for half in tl.static_range(2):
            i = start + half * BLOCK + tl.arange(0, BLOCK)
            bump(x, i, i < n)


@triton.jit
def negated(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    bump(x, i, ~(i >= n))


@triton.jit
def remaining(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    bump(x, i, n - i > 0)


@triton.jit
def capped(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    bump(x, i, i < tl.minimum(n, BLOCK))


@triton.jit
def by_rows(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    bump(x, i // 16 * 16 + i % 16, i // 16 < n // 16)


@triton.jit
def in_floats(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    bump(x, i, i.to(tl.float32) < n)


@triton.jit
def fixed_step_under_a_mask_of_floats(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * 128 + tl.arange(0, BLOCK)
    bump(x, i, i.to(tl.float32) < n)


GRIDS = {
    fixed_step_under_a_mask_of_floats: lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),),
    fixed_step_of_the_grid: lambda meta: (triton.cdiv(meta["n"], 128),),
    chunks: lambda meta: (triton.cdiv(meta["n"], 128),),
    chunks_with_ends: lambda meta: (triton.cdiv(meta["n"], 128),),
    whole_turns_shared_out: (3,),
    persistent: (3,),
}
FIXED = [fixed_step, fixed_step_of_a_while, fixed_step_of_a_pointer, fixed_step_of_the_grid]
ROUNDED = [
    fixed_turns,
    whole_turns,
    whole_turns_of_a_while,
    whole_turns_shared_out,
    whole_turns_built_in,
    whole_turns_with_lengths,
    chunks,
]


def each(*functions):
    return pytest.mark.parametrize("function", functions, ids=lambda function: function.__name__)


def check(kernel, n):
    x = np.zeros(4096, np.float32)
    kernel[GRIDS.get(kernel.fn, (1,))](x, n)
    np.testing.assert_array_equal(x, np.arange(4096) < n)


@each(*FIXED, *ROUNDED)
def test_what_is_right_with_its_reference_stays_right(function):
    kernel = heuristic_intent(reference={"BLOCK": 128}, budget=0)(function)
    for n in (128, 2048, 1152, 1536):
        check(kernel, n)


@each(fixed_step, fixed_step_of_a_while, fixed_step_of_the_grid)
def test_a_fixed_step_with_no_reference_is_refused(function):
    with pytest.raises(HintError, match=r"right only for some sizes of BLOCK .*test_coverage.py"):
        check(heuristic_intent(budget=0)(function), 1152)


@each(fixed_step_of_a_pointer, *ROUNDED, chunks_with_ends, persistent, backwards, unrolled)
def test_with_no_reference_a_size_that_tiles_is_found(function):
    kernel = heuristic_intent(budget=0)(function)
    for n in (2048, 1152):
        check(kernel, n)


@each(chunks_with_ends, persistent, backwards, unrolled)
def test_regular_kernels_keep_all_their_sizes(function):
    space = heuristic_intent(function).space(GRIDS.get(function, (1,)), np.zeros(4096), 1001)
    assert [space.flaws({"BLOCK": size}) for size in (16, 256)] == [{}, {}]


@each(negated, remaining, capped)
def test_an_unusual_mask_is_covered_as_its_extent_grows(function):
    kernel = heuristic_intent(reference={"BLOCK": 128}, budget=0)(function)
    for n in (100, 129):
        check(kernel, n)


@each(by_rows, in_floats)
def test_a_mask_that_cannot_be_read_needs_its_extent_named(function):
    with pytest.raises(HintError, match="cannot tell what BLOCK must cover from the mask"):
        check(heuristic_intent(reference={"BLOCK": 128})(function), 144)
    check(heuristic_intent(input_size="n", budget=0)(function), 144)


def test_an_extent_that_only_the_grid_shows_is_checked_at_each_launch():
    kernel = heuristic_intent(budget=0)(fixed_step_under_a_mask_of_floats)
    for n in (64, 1000):
        check(kernel, n)


@triton.jit
def one_side(x, n, is_below: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    bump(x, i, i.to(tl.float32) < n if is_below else i.to(tl.float32) > n)


@pytest.mark.parametrize(("is_below", "largest"), [(True, 1024), (False, 8)])
def test_a_comparison_of_floats_guards_the_end_only_from_above(is_below, largest):
    grid = lambda meta: (triton.cdiv(1000, meta["BLOCK"]),)  # noqa: E731
    space = heuristic_intent(one_side).space(grid, np.zeros(1000), 500, is_below)
    assert space.sizes("BLOCK")[-1] == largest


@triton.jit
def running_sums(x, y, n, rounds_up: tl.constexpr, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    end = (tl.program_id(0) + 1) * BLOCK_M
    i, sums = end - BLOCK_M + tl.arange(0, BLOCK_M), tl.zeros((BLOCK_M,), tl.float32)
    for turn in range(tl.cdiv(end, BLOCK_N) if rounds_up else end // BLOCK_N):
        j = turn * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
        sums += tl.sum(tl.where(j <= i[:, None], tl.load(x + j, j < n), 0), 1)
    tl.store(y + i, sums, i < n)


@pytest.mark.parametrize("rounds_up", [False, True])
def test_a_causal_loop_that_rounds_down_needs_one_block_to_divide_the_other(rounds_up):
    grid, x = lambda meta: (triton.cdiv(500, meta["BLOCK_M"]),), np.zeros(500, np.float32)
    space = heuristic_intent(running_sums).space(grid, x, x.copy(), 500, rounds_up)
    assert not space.flaws({"BLOCK_M": 64, "BLOCK_N": 32})
    assert bool(space.flaws({"BLOCK_M": 32, "BLOCK_N": 64})) != rounds_up


@triton.jit
def through_a_descriptor(x, n, BLOCK: tl.constexpr):
    whole = tl.make_tensor_descriptor(x, [n], [1], [BLOCK])
    for start in range(0, n, BLOCK):
        whole.store([start], whole.load([start]) + 1)


@pytest.mark.parametrize("budget", [0, 1])
def test_a_descriptor_gets_a_block_of_sixteen_bytes(budget):
    kernel = heuristic_intent(budget=budget)(through_a_descriptor)
    check(kernel, 2)
    assert kernel.best_config["BLOCK"] == 4

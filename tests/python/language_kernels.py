"""A kernel for each part of the language, in the form that oracle.py runs."""

import triton.language as tl

import triton


@triton.jit
def _span(size: tl.constexpr):
    return tl.program_id(0) * size + tl.arange(0, size)


@triton.jit
def _tile(rows: tl.constexpr, columns: tl.constexpr):
    return _span(rows)[:, None] * columns + tl.arange(0, columns)[None, :]


@triton.jit
def masks_and_broadcasts(x, h, k, out, whole, n):
    rows, columns = _span(8)[:, None], tl.arange(0, 128)[None, :]
    live = (rows < 21) & (columns < n) & (columns >= 3)
    tile = tl.load(x + rows * n + columns, live, other=2.5) * tl.load(x + rows) + tl.load(
        k + columns
    )
    tl.store(out + rows * 128 + columns, tile, (rows != 4) | (columns > n))


@triton.jit
def strides_and_wraps(x, h, k, out, whole, n):
    i = _span(128)
    picked = tl.load(x + i % n) + tl.load(x + i // n) + tl.load(x + 1000 - i) + tl.load(x + 3 * i)
    tl.store(out + i * 5, picked + tl.load(x + 200 + tl.load(k + i)), i < 4 * n)


@triton.jit
def loads_come_before_stores(x, h, k, out, whole, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 128)
    tl.store(out + i + 1, tl.load(out + i) * 2)
    before = tl.load(whole + i)
    tl.store(whole + i, before + 1)
    tl.store(whole + tl.program_id(0) * 256 + 127 - tl.arange(0, 128), tl.load(whole + i) * before)


@triton.jit
def loops_carry_blocks(x, h, k, out, whole, n):
    a, b = tl.load(x + _span(32)), tl.zeros((32,), tl.float32)
    pointers, walk, steps = x + _span(32), _span(32), 0
    for i in range(1, n, 7):
        for j in range(i % 3, 0, -1):
            a, b = b + tl.load(pointers) * j, a * 0.5
            pointers += 3
        walk = (walk * 5 + 1) % 97
        steps += i
    tl.store(out + _span(32), a - b + tl.load(pointers))
    tl.store(whole + _span(32), walk + steps)


@triton.jit
def while_and_if(x, h, k, out, whole, n):
    value, turns = tl.abs(tl.load(k + _span(16))) + 1, 0
    source = x
    while tl.max(value) > 1:
        if turns % 3 == tl.program_id(0):
            value = value // 3
            source = out + 2048
        else:
            value = tl.where(value % 2 == 0, value // 2, value - 1)
            source += 1
        turns += 1
    tl.store(whole + _span(16), value + 10 * turns)
    tl.store(out + _span(16), tl.load(source + _span(16)))


@triton.jit
def _signed(value, which):
    if which == 0:
        return value
    if which == 1:
        return -value
    return value * 2


@triton.jit
def early_returns(x, h, k, out, whole, n):
    total = _signed(tl.load(x + _span(16)), tl.program_id(0))
    for which in range(3):
        total += _signed(total, which)
    tl.store(out + _span(16), total)
    if tl.program_id(0) == 1:
        return
    tl.store(whole + _span(16), n)


@triton.jit
def dots(x, h, k, out, whole, n):
    a, b = tl.load(x + _tile(32, 16)), tl.load(x + _tile(16, 32))
    acc = tl.dot(a, b)
    for turn in range(2):
        acc = tl.dot(a, tl.trans(tl.load(x + turn + _tile(32, 16))), acc * 0.5)
        acc += tl.dot(tl.trans(b), tl.load(h + _tile(16, 32)).to(tl.float32))
    tl.store(out + _tile(32, 32), acc)
    small = tl.load(k + _tile(32, 32)).to(tl.int8)
    tl.store(whole + _tile(32, 32), tl.dot(small, small))


@triton.jit
def batched_dot(x, h, k, out, whole, n):
    a = tl.load(h + _span(512)).reshape(2, 16, 16)
    tl.store(out + _span(512), tl.dot(a, a.permute(0, 2, 1)).reshape(512))


@triton.jit
def reductions(x, h, k, out, whole, n):
    tile, keys = tl.load(x + _tile(16, 64)), tl.load(k + _tile(16, 64))
    tl.store(out + _span(16), tl.sum(tile, 1) + tl.max(tile, 1) * tl.min(tile))
    tl.store(out + 64 + _span(64), tl.sum(tile, 0) - tl.min(tile, 0))
    tl.store(whole + _span(16), tl.argmax(keys // 8, 1) + 100 * tl.xor_sum(keys, 1))
    tl.store(
        whole + 64 + _span(64),
        tl.argmin(tile, 0) + tl.max(keys.to(tl.uint32), 0) + tl.sum(keys > 0),
    )


@triton.jit
def _moments(count_a, mean_a, count_b, mean_b):
    count = count_a + count_b
    return count, mean_a + (mean_b - mean_a) * count_b / count


@triton.jit
def _recurrence(scale_a, sum_a, scale_b, sum_b):
    return scale_a * scale_b, sum_a * scale_b + sum_b


@triton.jit
def _larger_in_size(a, b):
    if tl.abs(a) > tl.abs(b):
        return a
    return b


@triton.jit
def combiners(x, h, k, out, whole, n):
    tile = tl.load(x + _tile(4, 64))
    _, means = tl.reduce((tl.full((4, 64), 1.0, tl.float32), tile), 1, _moments)
    tl.store(out + _span(4), means + tl.reduce(tile, 1, _larger_in_size))
    _, sums = tl.associative_scan((tl.sigmoid(tile), tile), 1, _recurrence)
    tl.store(out + 64 + _tile(4, 64), sums + tl.cumprod(tile, 0))
    tl.store(whole + _span(64), tl.cumsum(tl.load(k + _span(64)), 0, reverse=True))


@triton.jit
def reshapes(x, h, k, out, whole, n):
    cube = tl.load(x + _span(256)).reshape(4, 8, 8).permute(2, 0, 1)
    even, odd = tl.split(cube.reshape(8, 16, 2))
    tl.store(out + _tile(16, 16), tl.trans(tl.interleave(odd, even * 2).reshape(16, 16)))
    keys = tl.load(k + _tile(4, 16))
    tl.store(whole + _tile(4, 16), tl.gather(keys, keys & 15, 1) + tl.flip(keys, 1))
    tl.store(whole + 256 + _span(16), tl.histogram(tl.load(k + _span(128)) & 15, 16))


@triton.jit
def sorting(x, h, k, out, whole, n):
    tl.store(out + _tile(2, 16), tl.sort(tl.load(x + _tile(2, 16)), 1))


@triton.jit
def atomics(x, h, k, out, whole, n):
    keys = tl.load(k + _span(64))
    tl.atomic_add(out + (keys & 7), tl.load(x + _span(64)), keys > -50)
    tl.atomic_add(
        out + 1000 + tl.arange(0, 512), tl.load(x + _span(512)), tl.arange(0, 512) < 4 * n
    )
    tl.atomic_max(out + 16 + tl.arange(0, 64), tl.load(x + _span(64)))
    tl.atomic_min(whole + (keys & 3), keys * 2)
    tl.atomic_xor(whole + 8, tl.sum(keys))
    old = tl.atomic_xchg(whole + 64 + _span(64), keys)
    tl.store(whole + 1024 + _span(64), tl.atomic_cas(whole + 64 + _span(64), keys & -2, old))


@triton.jit
def descriptors(x, h, k, out, whole, n):
    source = tl.make_tensor_descriptor(x, [20, 28], [32, 1], [8, 16])
    target = tl.make_tensor_descriptor(out, [22, 40], [64, 1], [8, 16])
    for column in range(0, 48, 16):
        target.store(
            [tl.program_id(0) * 8, column], source.load([tl.program_id(0) * 8, column]) + 1
        )


@triton.jit
def halves(x, h, k, out, whole, n):
    a, b = tl.load(h + _span(64)), tl.load(x + _span(64))
    rounded = a * a + (b * 1e-6).to(tl.float16)
    tl.store(whole + _span(64), rounded.to(tl.int16, bitcast=True))
    tl.store(out + _span(64), (b * 30000).to(tl.float16) + 0.1)


@triton.jit
def integers(x, h, k, out, whole, n):
    a, b = tl.load(k + _span(64)), tl.load(k + 500 + _span(64)) | 1
    tiny, short, wide = a.to(tl.int8) * b.to(tl.int8), a.to(tl.uint16) * 999, a.to(tl.int64) << 35
    mixed = (tiny >> 2) + (short >> 3) // 7 + (wide // b >> 20).to(tl.int32) + a % b + a // b
    hashed = _span(64) * 1103515245 + n
    unsigned = tl.umulhi(a.to(tl.uint32), hashed.to(tl.uint32)) % b.to(tl.uint32)
    tl.store(whole + _span(64), mixed + unsigned + (a.to(tl.uint8) > b.to(tl.uint8)), hashed > 0)


@triton.jit
def a_mask_that_wraps_round(x, h, k, out, whole, n):
    tl.store(whole + _span(64), 1, _span(64) + (2147483647 - n) > 0)
    tl.store(whole + 256 + _span(64), 1, _span(64) + (2147483647 - n) < n)


@triton.jit
def maths(x, h, k, out, whole, n):
    a = tl.load(x + _span(64))
    size = tl.abs(a) + 0.1
    smooth = (
        tl.exp(a) + tl.log(size) + tl.sin(a) * tl.cos(a) + tl.erf(a) + tl.rsqrt(size) + tl.exp2(a)
    )
    rough = tl.floor(a) + tl.ceil(a) + tl.clamp(a, -0.5, 0.5) + a % 0.3 + tl.fma(a, a, size)
    tl.store(out + _span(64), smooth + rough + tl.sqrt(size.to(tl.float64)).to(tl.float32))


@triton.jit
def random_numbers(x, h, k, out, whole, n):
    tl.store(whole + _span(64), tl.rand(n, _span(64)).to(tl.int32, bitcast=True))
    tl.store(whole + 256 + _span(64), tl.randint(n, _span(64).to(tl.int64) << 33))
    tl.store(out + _span(64), tl.randn(n, _span(64)))


@triton.jit
def pointer_casts(x, h, k, out, whole, n):
    tl.store(whole + _span(32), tl.load(k.to(tl.pointer_type(tl.int8)) + _span(32)))
    moved = (x.to(tl.int64) + 4 * n).to(tl.pointer_type(tl.float32))
    tl.store(out + _span(32), tl.load(tl.where(_span(32) % 2 == 0, moved, out + 2048) + _span(32)))


@triton.jit
def shifts_past_the_width(x, h, k, out, whole, n):
    a, count = tl.load(k + _span(64)), tl.arange(0, 64)
    tl.store(whole + _span(64), (a << count) + (a >> count) + (1 << (n - 51)))
    tl.store(whole + 256 + _span(64), (a.to(tl.uint32) >> count.to(tl.uint32)))
    tl.store(whole + 512 + _span(64), a.to(tl.int8) << count.to(tl.int8))


@triton.jit
def extremes_with_nans(x, h, k, out, whole, n):
    a, b = tl.load(x + _span(64)), tl.load(x + 500 + _span(64))
    a, b = tl.where(a > 0.5, float("nan"), a), tl.where(b > 0.5, float("nan"), b)
    every: tl.constexpr = tl.PropagateNan.ALL
    tl.store(out + _span(64), tl.maximum(a, b) + 2 * tl.minimum(a, b) + tl.max(a) + tl.min(b))
    tl.store(out + 256 + _span(64), tl.maximum(a, b, every))
    tl.store(out + 512 + _span(64), tl.minimum(a, b, every))
    tl.store(out + 768 + _span(64), tl.clamp(a, -1, 0.2) + tl.clamp(b, -1, 0.2, every))
    tl.store(whole + _span(64), (a != b) + 2 * (a <= b).to(tl.int32) + 4 * a.to(tl.int1))

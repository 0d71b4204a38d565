"""An analytic guess at the time of a configuration. It is good for ranking those of one space."""

import math

from loopwright.blocks import Blocks
from loopwright.space import Config, Space

L1_BYTES = 32 << 10
L2_BYTES = 1 << 20
# Less data than this for each thread is not worth the fork.
BYTES_PER_THREAD = 48 << 10
USUAL_VECTORS = 4


def _padding(space: Space, blocks: Blocks) -> float:
    waste = 1.0
    for name, role in space.layout.roles.items():
        waste *= math.ceil(role.extent / blocks[name]) * blocks[name] / role.extent
    return waste


def _streaming(space: Space, blocks: Blocks) -> float:
    """Each block and each of its rows has a set-up, and a block should stay in the first cache."""
    shapes = [tile.shape(blocks) for tile in space.layout.tiles if tile.axes]
    elements = max((math.prod(shape) for shape in shapes), default=1)
    vectors = space.row_length(blocks) / space.vec_size_basic
    spill = max(math.log2(4 * elements / (L1_BYTES / 4)), 0)
    return 1 + 4 * space.vec_size_basic / elements + 1 / vectors + 0.1 * spill


def _multiplying(space: Space, blocks: Blocks) -> float:
    """An operand is packed once for all that it meets, and the sums are reloaded for each block."""
    cost, work, footprint = 0.0, 0.0, 0.0
    for tile in space.layout.tiles:
        if tile.kind == "dot":
            rows, columns, terms = tile.shape(blocks)
            narrow = max(USUAL_VECTORS * space.vec_size_basic / columns - 1, 0) / 4
            cost += rows * columns * terms * (1 + 16 / rows + 16 / columns + 8 / terms + narrow)
            work += rows * columns * terms
            footprint += 4 * (rows * columns + terms * (rows + columns))
    return cost / work * (1 + 0.3 * max(math.log2(footprint / (0.6 * L2_BYTES)), 0))


def estimate(space: Space, config: Config) -> float:
    blocks, threads = config.blocks, config.thread_count
    multiplies = any(tile.kind == "dot" for tile in space.layout.tiles)
    each = (_multiplying if multiplies else _streaming)(space, blocks)
    usual = min(
        USUAL_VECTORS * space.vec_size_basic, max(space.row_length(blocks), space.vec_size_basic)
    )
    vectors = 1 + 0.05 * abs(math.log2(config.vec_size / usual))
    if space.row_length(blocks) % config.vec_size and config.vec_size != space.vec_size_basic:
        vectors += 0.1
    count = max(space.block_count(blocks), 1)
    rounds = math.ceil(count / threads) + (0.25 if threads > 1 else 0)
    return each * vectors * _padding(space, blocks) * rounds / count


def likely_threads(space: Space, blocks: Blocks, array_bytes: int) -> int:
    counts = space.thread_counts(blocks)
    multiplies = any(tile.kind == "dot" for tile in space.layout.tiles)
    worthwhile = array_bytes * (4 if multiplies else 1) // BYTES_PER_THREAD
    return max(counts[0], min(counts[-1], worthwhile))

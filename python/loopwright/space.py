"""The configurations that hints leave: equations 1 to 3 and Algorithm 1 of Zhou, Zhang and Xing."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from loopwright.blocks import LARGEST_BLOCK, Blocks, Grid, Layout, power_of_two_over
from loopwright.hardware import Hardware


class Config(Mapping[str, int]):
    """Block sizes, `vec_size` and `thread_count`, by name or as attributes.

    `kernel[grid](..., **config)` launches with exactly these.
    """

    def __init__(self, blocks: Blocks, vec_size: int, thread_count: int) -> None:
        self.blocks = dict(blocks)
        self.vec_size = vec_size
        self.thread_count = thread_count
        self._all = {**blocks, "vec_size": vec_size, "thread_count": thread_count}

    def __getitem__(self, name: str) -> int:
        return self._all[name]

    def __getattr__(self, name: str) -> int:
        if name in vars(self).get("blocks", ()):
            return self.blocks[name]
        raise AttributeError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __hash__(self) -> int:
        return hash(frozenset(self._all.items()))

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{name}={value}' for name, value in self._all.items())})"

    @property
    def kwargs(self) -> dict[str, int]:
        """The block sizes, under the name that `triton.Config` has for them."""
        return self.blocks

    def with_threads(self, thread_count: int) -> "Config":
        return Config(self.blocks, self.vec_size, thread_count)


@dataclass(frozen=True)
class Space:
    layout: Layout
    hardware: Hardware
    grid: Callable[[Blocks], Grid]
    flaws: Callable[[Blocks], Mapping[str, str]]
    """The parameters whose sizes do not tile this launch, and why. It may have to compile."""
    thread_count_max: int
    reference: Blocks | None = None
    pinned_vec_size: int | None = None
    pinned_thread_count: int | None = None

    @property
    def vec_size_basic(self) -> int:
        """Equation 1. Narrow types are computed in 32 bits."""
        stored = [
            tile.element_bits for tile in self.layout.tiles if tile.kind == "store" and tile.axes
        ]
        return self.hardware.vec_size_basic(max([32, *stored]))

    def sizes(self, name: str) -> list[int]:
        """Lines 7 to 9: powers of two, up to the first that covers the extent."""
        role = self.layout.roles[name]
        if role.least == role.most:
            return [role.least]
        least = power_of_two_over(role.least)
        most = max(min(power_of_two_over(role.extent), role.most), least)
        least = max(least, min(self.vec_size_basic, most) if role.is_vector else 1)
        return [1 << power for power in range(least.bit_length() - 1, most.bit_length())]

    def allows(self, blocks: Blocks) -> bool:
        roles = self.layout.roles
        return blocks == self.reference or all(
            roles[name].least <= size <= roles[name].most for name, size in blocks.items()
        )

    def widened(self, blocks: Blocks) -> Iterator[Blocks]:
        """Ever larger blocks, past their extents, for a kernel that refuses small ones."""
        for least in (1 << power for power in range(1, 9)):
            wider = {
                name: max(size, min(least, self.layout.roles[name].most))
                for name, size in blocks.items()
            }
            if wider != blocks:
                yield (blocks := wider)

    def block_choices(self) -> list[Blocks]:
        """Line 10, without the blocks that are too large for Triton, and with the reference."""
        names = list(self.layout.roles)
        every = [
            dict(zip(names, sizes, strict=True))
            for sizes in itertools.product(*map(self.sizes, names))
        ]
        choices: list[Blocks] = [blocks for blocks in every if self._fits(blocks)]
        if self.reference is not None and self.reference not in choices:
            choices.append(self.reference)
        return choices or [every[0]]

    def _fits(self, blocks: Blocks) -> bool:
        for tile in self.layout.tiles:
            shape = tile.shape(blocks)
            if math.prod(shape[:2] if tile.kind == "dot" else shape) > LARGEST_BLOCK:
                return False
        return True

    def row_length(self, blocks: Blocks) -> int:
        """The block's size along its vectors."""
        tiles = [tile for tile in self.layout.tiles if tile.axes]
        stored = [tile for tile in tiles if tile.kind == "store"]
        return int(max((tile.shape(blocks)[-1] for tile in stored or tiles), default=1))

    def vec_sizes(self, blocks: Blocks) -> range:
        """Line 14: every multiple of the register's width that the block holds."""
        if self.pinned_vec_size:
            return range(self.pinned_vec_size, self.pinned_vec_size + 1)
        basic = self.vec_size_basic
        return range(basic, max(self.row_length(blocks), basic) + 1, basic)

    def block_count(self, blocks: Blocks) -> int:
        """Equation 2."""
        return math.prod(self.grid(blocks))

    def thread_counts(self, blocks: Blocks) -> range:
        """Equation 3."""
        if self.pinned_thread_count:
            return range(self.pinned_thread_count, self.pinned_thread_count + 1)
        return range(1, max(min(self.block_count(blocks), self.thread_count_max), 1) + 1)

    def __iter__(self) -> Iterator[Config]:
        for blocks in self.block_choices():
            for vec_size, threads in itertools.product(
                self.vec_sizes(blocks), self.thread_counts(blocks)
            ):
                yield Config(blocks, vec_size, threads)

    def __len__(self) -> int:
        return sum(
            len(self.vec_sizes(b)) * len(self.thread_counts(b)) for b in self.block_choices()
        )

"""What each block parameter tiles, and which of its sizes are safe.

The kernel is surveyed for some sizes, and again with each parameter changed. Whatever changes with
a parameter belongs to it.
"""

import contextlib
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

from triton.errors import TritonError

from loopwright._core import Sighting
from loopwright.errors import HintError

Blocks = Mapping[str, int]
Grid = tuple[int, int, int]
Pairs = list[tuple[Sighting, Sighting]]

# Taken for an extent that only data tells, where a block need not cover it.
UNKNOWN_EXTENT = 1024
LARGEST_BLOCK = 1 << 20


def power_of_two_over(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


@dataclass(frozen=True)
class Role:
    """What a kernel does with a block parameter."""

    extent: int
    least: int = 1
    """Smaller blocks would leave a part of the extent out."""
    most: int = LARGEST_BLOCK
    """Larger ones would run past an end that no mask guards."""
    is_vector: bool = False
    """It is the last axis of what is stored."""
    is_doubtful: bool = False
    """Results may depend on its size."""


@dataclass(frozen=True)
class Tile:
    """A block that is loaded, stored or multiplied. An axis is a size, times some parameters."""

    kind: str
    place: str
    axes: tuple[tuple[float, tuple[str, ...]], ...]
    element_bits: int

    def shape(self, blocks: Blocks) -> list[float]:
        sizes = []
        for size, names in self.axes:
            for name in names:
                size *= blocks[name]
            sizes.append(size)
        return sizes


@dataclass(frozen=True)
class Layout:
    roles: dict[str, Role]
    tiles: tuple[Tile, ...]
    steppers: dict[str, set[str]]
    """The grid's axes and the places of the loops that answer to each parameter."""
    extents: dict[str, int]
    """Those of the stepped blocks that the kernel itself shows."""
    reads_grid: bool
    """Which sizes are safe depends on the grid, and not only on the arguments."""

    def covers(self, name: str, size: int) -> bool:
        return size >= self.extents.get(name, math.inf)


Placed = TypeVar("Placed", Sighting, Tile)


def paired(
    before: Sequence[Sighting], after: Sequence[Placed]
) -> list[tuple[Sighting, Placed | None]]:
    """Unrolling may change how many operations a line has, so they are matched line by line."""
    lines: dict[object, list[Placed]] = defaultdict(list)
    for other in after:
        lines[other.kind, other.place].append(other)
    turns = {line: itertools.cycle(others) for line, others in lines.items()}
    return [(one, next(turns.get((one.kind, one.place), iter(())), None)) for one in before]


def _paired(before: Sequence[Sighting], after: Sequence[Sighting]) -> Pairs:
    return [(one, other or one) for one, other in paired(before, after)]


class Inspection:
    """`probe` has a size for each parameter, and `changes` another that compiles too."""

    def __init__(
        self,
        place: str,
        probe: Blocks,
        changes: Blocks,
        survey: Callable[[Blocks, Grid], list[Sighting]],
        grid: Callable[[Blocks], Grid],
    ) -> None:
        self._place, self._probe, self._changes = place, probe, changes
        self._survey, self._grid = survey, grid
        self._reads_grid = False
        self._extents: dict[str, int] = {}
        self._sightings = survey(probe, (0, 0, 0))
        self._pairs = {name: self._compare(name, (0, 0, 0)) for name in probe}

    def _compare(self, name: str, program: Grid) -> Pairs:
        changed = {**self._probe, name: self._changes[name]}
        return _paired(self._survey(self._probe, program), self._survey(changed, program))

    def layout(self, extents: Mapping[str, int], reference: Blocks) -> Layout:
        tiles = tuple(self._tiles())
        stored = [tile for tile in tiles if tile.kind == "store" and tile.axes]
        last_axes = {name for tile in stored or tiles if tile.axes for name in tile.axes[-1][1]}
        roles = {
            name: self._role(name, extents.get(name), reference.get(name), name in last_axes)
            for name in self._probe
        }
        steppers = {name: set(self._steppers(name)) for name in self._probe}
        return Layout(roles, tiles, steppers, self._extents, self._reads_grid)

    def _tiles(self) -> Iterator[Tile]:
        for index, sighting in enumerate(self._sightings):
            if sighting.kind not in ("load", "store", "dot"):
                continue
            axes = []
            for axis, size in enumerate(sighting.shape):
                names = tuple(
                    name
                    for name, pairs in self._pairs.items()
                    if pairs[index][1].shape[axis : axis + 1] != [size]
                )
                unit = float(size)
                for name in names:
                    unit /= self._probe[name]
                axes.append((unit, names))
            yield Tile(sighting.kind, sighting.place, tuple(axes), sighting.element_bits)

    def _steppers(self, name: str) -> dict[str, int | None]:
        """The grid's axes and the loops that answer to a parameter, with their extents."""
        found: dict[str, int | None] = {}
        # A grid that rounds down may be empty for the probe.
        others = self._probe if all(self._grid(self._probe)) else dict.fromkeys(self._probe, 1)
        finest = self._grid({**others, name: 1})
        coarsest = self._grid({**others, name: 1 << 30})
        for axis in range(3):
            if finest[axis] != coarsest[axis]:
                found[str(axis)] = (
                    finest[axis] // coarsest[axis] if coarsest[axis] else finest[axis]
                )
        for loop, other in self._pairs[name]:
            if loop.kind == "loop" and loop.shape != other.shape:
                counts_blocks = loop.shape[0] == other.shape[0]
                scale = self._probe[name] if counts_blocks else 1
                found[loop.place] = None if loop.extent is None else loop.extent * scale
        return found

    def _role(self, name: str, hinted: int | None, reference: int | None, is_vector: bool) -> Role:
        steppers = self._steppers(name)
        own = [(a, b) for a, b in self._pairs[name] if a.ranges != b.ranges]
        # A bound that moves with the block's size, as `i < BLOCK // 2` does, is not its extent.
        bounds = [a for a, b in own if a.kind == "bound" and a.extent == b.extent]
        stepped = [bound for bound in bounds if bound.follows & steppers.keys()]
        still = [bound for bound in bounds if not bound.follows & steppers.keys()]
        is_unmasked = any(a.unmasked != b.unmasked for a, b in own)

        obscure = next((a for a, b in own if a.obscure != b.obscure), None)
        if obscure and not steppers:
            if hinted is None:
                raise HintError(
                    f"{self._place}: cannot tell what {name} must cover from the mask at "
                    f"{obscure.place}; pass it at the launch, or name it in input_size"
                )
            least = hinted
        elif still and all(bound.extent is not None for bound in still):
            least = self._least(name, still)
        elif still or not steppers:
            return self._unseen(
                name, hinted, reference, is_vector, is_exact=is_unmasked and not still
            )
        else:
            least = 1
        least = max([least, *(self._divisor(name, a.ranges - b.ranges) for a, b in own)])
        if not steppers:
            return Role(least, least, is_vector=is_vector)
        if all(stepper.isdigit() for stepper in steppers):
            least = max(least, self._least_under_cap(name))

        actual = self._shown_extent(name, stepped, steppers)
        most = LARGEST_BLOCK
        if is_unmasked or self._grid_rounds_down(name):
            self._reads_grid = True
            wholes = self._divisible_extents(name, steppers) or [hinted or reference or 1]
            whole = math.gcd(*wholes) or 1
            most = whole & -whole
        may_show = self._may_show(name, steppers.keys())
        if may_show and reference:
            # Trials would not tell: on the zeros or ones of a warm-up, all sizes agree.
            size = reference if reference >= least else power_of_two_over(least)
            return Role(size, size, size, is_vector)
        extent = hinted or actual or UNKNOWN_EXTENT
        return Role(extent, least, max(most, least), is_vector, may_show or not own)

    def _shown_extent(
        self, name: str, bounds: Sequence[Sighting], steppers: Mapping[str, int | None]
    ) -> int | None:
        """Masks tell best. A remainder tells least, since it may only split a flat index."""
        masks = [bound.extent for bound in bounds if bound.is_comparison]
        if all(extent is None for extent in masks):
            self._reads_grid |= any(stepper.isdigit() for stepper in steppers)
        for extents in (masks, list(steppers.values()), [bound.extent for bound in bounds]):
            if shown := [extent for extent in extents if extent is not None]:
                self._extents[name] = max([*shown, *(bound.extent or 0 for bound in bounds)])
                return max(statistics.median_low(shown), 1)
        return None

    def _divisor(self, name: str, lengths: Set[int]) -> int:
        """2 for the length of `tl.arange(0, BLOCK // 2)`, and at least 1."""
        return max([1, *(self._probe[name] // length for length in lengths)])

    def _programs(self, name: str, size: int) -> int:
        return math.prod(self._grid({**dict.fromkeys(self._probe, 1), name: size}))

    def _least_under_cap(self, name: str) -> int:
        """A grid such as `min(cdiv(n, BLOCK), 64)` leaves elements out while it is at its cap."""
        most, size = self._programs(name, 1), 2
        while size < LARGEST_BLOCK and self._programs(name, size) == most:
            size *= 2
        self._reads_grid |= size > 2
        return size if size > 2 else 1

    def _grid_rounds_down(self, name: str) -> bool:
        return self._programs(name, 1 << 30) == 0 < self._programs(name, 1)

    def _divisible_extents(self, name: str, steppers: Mapping[str, int | None]) -> list[int]:
        """Numbers that a block must divide if it is to leave no remainder in a grid or a loop."""
        extents = []
        if any(stepper.isdigit() for stepper in steppers):
            size, elements = 1, self._programs(name, 1)
            while size < elements == 2 * size * self._programs(name, 2 * size):
                size *= 2
            extents.append(size)
        loops = [place for place in steppers if not place.isdigit()]
        if loops:
            # A loop over `n // BLOCK` shows all of `n` only with the smallest block.
            size, sightings = self._finest_survey(name)
            for loop, fine in _paired(self._sightings, sightings):
                if loop.kind == "loop" and loop.place in loops and fine.extent is not None:
                    extents.append(fine.extent * (size if loop.shape[0] == fine.shape[0] else 1))
        return extents

    def _finest_survey(self, name: str) -> tuple[int, list[Sighting]]:
        for power in range(self._probe[name].bit_length() - 1):
            with contextlib.suppress(TritonError):
                return 1 << power, self._survey({**self._probe, name: 1 << power}, (0, 0, 0))
        return self._probe[name], self._sightings

    def _may_show(self, name: str, steppers: Set[str]) -> bool:
        """Whether results may tell where one block ends and the next begins."""
        pairs = self._pairs[name]
        accesses = [(a, a.ranges != b.ranges) for a, b in pairs if a.kind in ("load", "store")]
        is_addressed_by_block = any(
            access.follows & steppers
            and not has_block
            and (access.kind == "store" or not access.ranges)
            for access, has_block in accesses
        )
        return is_addressed_by_block or self._stores_after_fold(name, steppers)

    def _stores_after_fold(self, name: str, steppers: Set[str]) -> bool:
        """Whether one program or one turn of a loop reduces along a block, and then stores one."""
        begun = {stepper for stepper in steppers if stepper.isdigit()}
        folding: set[str] = set()
        for a, b in self._pairs[name]:
            if a.kind == "loop" and a.place in steppers:
                begun.add(a.place)
            elif a.kind == "fold" and a.shape != b.shape:
                folding |= begun
            elif a.kind == "store" and a.ranges != b.ranges and a.follows & folding:
                return True
        return False

    def _least(self, name: str, bounds: Sequence[Sighting]) -> int:
        """The size that covers the extents, with the help of a grid that is fixed."""
        extent = max((bound.extent or 1) * self._divisor(name, bound.ranges) for bound in bounds)
        x, y, z = (max(count - 1, 0) for count in self._grid(self._probe))
        change = self._changes[name] - self._probe[name]
        at_last_program = [
            (a.extent or 1, ((a.extent or 0) - (b.extent or 0)) // change)
            for a, b in self._compare(name, (x, y, z))
            if a.kind == "bound"
            and a.ranges != b.ranges
            and any(a.place == bound.place for bound in bounds)
        ]
        needs = [
            -(-(rest + before * self._probe[name]) // (before + 1))
            for rest, before in at_last_program
            if before >= 0
        ]
        is_shared = bool(needs) and all(before > 0 for _, before in at_last_program)
        self._reads_grid |= any(
            follower.isdigit() for bound in bounds for follower in bound.follows
        )
        return max(1, *needs, *([] if is_shared else [extent]))

    def _unseen(
        self, name: str, hinted: int | None, reference: int | None, is_vector: bool, is_exact: bool
    ) -> Role:
        """Nothing steps over the block, and the kernel does not show its extent."""
        if hinted is not None and is_exact and hinted != power_of_two_over(hinted):
            raise HintError(
                f"{self._place}: {name} has no mask, so its extent {hinted} must be a power of two"
            )
        size = power_of_two_over(hinted) if hinted else reference
        if size is None:
            raise HintError(
                f"{self._place}: cannot tell what {name} must cover; pass it at the launch, "
                "or name it in input_size or reference"
            )
        return Role(size, size, size, is_vector)

"""Whether the blocks of one configuration tile the extents of one launch.

Trials cannot tell: they see a single extent, and may have no reference. So no sizes are chosen for
a launch until their own survey shows that programs and turns advance by just one block, and go on
to the end of a mask. The names of unknowns are those of src/triton/survey/unknowns.h.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from triton.errors import TritonError

from loopwright._core import Sighting, Sum, Survey
from loopwright.blocks import Blocks, Grid, Layout, paired

LANE, TURNS, RAGGED = "@", ("t", "r"), "r"


@dataclass(frozen=True)
class _Axis:
    """An axis of an access, whose length is set by these block parameters."""

    access: Sighting
    lane: str
    length: int
    names: tuple[str, ...]

    @property
    def limits(self) -> list[Sum]:
        return [limit for limit in self.access.limits if self.lane in limit.terms]


@dataclass(frozen=True)
class _Run:
    """The stretch that a block sweeps, with the unknowns that each move it on by all of it."""

    span: int
    movers: tuple[str, ...]
    others: dict[str, int]
    """The factors of the remaining unknowns that are known to vary."""


class Coverage:
    def __init__(
        self,
        layout: Layout,
        probe: Blocks,
        grid: Callable[[Blocks], Grid],
        survey: Callable[[Blocks, Grid, Grid], Survey],
    ) -> None:
        self._layout, self._probe, self._grid, self._survey = layout, probe, grid, survey

    def flaws(self, blocks: Blocks) -> dict[str, str]:
        """The block parameters whose sizes cannot be trusted, and why."""
        flaws = self._audit(blocks)
        # Triton folds a range of one element away, so a wider one has to vouch for it.
        single = [n for n, size in blocks.items() if size == 1 and self._layout.roles[n].extent > 1]
        if single:
            wider = self._audit(self._probe)
            flaws |= {name: wider[name] for name in single if name in wider}
        return flaws

    def _audit(self, blocks: Blocks) -> dict[str, str]:
        grid = self._grid(blocks)
        if not blocks or not all(grid):
            return {}
        try:
            survey = self._survey(blocks, (0, 0, 0), grid)
        except TritonError:
            return {}
        return dict(_Audit(self._layout, blocks, survey).flaws())


class _Audit:
    def __init__(self, layout: Layout, blocks: Blocks, survey: Survey) -> None:
        self._layout, self._blocks = layout, blocks
        self._sightings, self._counts = survey.sightings, survey.counts
        accesses = [s for s in self._sightings if s.kind in ("load", "store")]
        self._addresses = [access.offsets for access in accesses]
        self._limits = [limit for access in accesses for limit in access.limits]
        self._axes = [
            _Axis(access, f"{LANE}{axis}", length, names)
            for access, tile in paired(accesses, layout.tiles)
            if tile and len(tile.axes) == len(access.shape)
            for axis, (length, (_, names)) in enumerate(zip(access.shape, tile.axes, strict=True))
            if names
        ]

    def flaws(self) -> Iterator[tuple[str, str]]:
        # A load may stop short, or overlap as a stencil's does, where another access decides.
        complete = {self._sweep(axis) for axis in self._axes if self._reaches_end(axis)}
        short_loops = {loop.place for loop in self._sightings if loop.drops_rest}
        for axis in self._axes:
            place = f"the {axis.access.kind} at {axis.access.place}"
            is_excused = axis.access.kind == "load" and self._sweep(axis) in complete
            for name in axis.names:
                if not self._advances(axis, name):
                    yield name, f"{place} does not advance by one block"
                elif axis.limits and not (is_excused or self._reaches_end(axis)):
                    yield name, f"{place} does not meet each element under its mask once"
                elif axis.access.follows & short_loops:
                    yield name, f"{place} is in a loop over a quotient that is rounded down"
        # A loop with no turn may have been dropped, and its accesses with it.
        left = {(axis.access.kind, name) for axis in self._axes for name in axis.names}
        for tile in self._layout.tiles:
            for name in (name for _, names in tile.axes for name in names):
                if tile.kind != "dot" and (tile.kind, name) not in left:
                    yield name, f"the {tile.kind} at {tile.place} is never made"

    def _advances(self, axis: _Axis, name: str) -> bool:
        offsets, steppers = axis.access.offsets, self._layout.steppers[name]
        terms = {unknown: abs(factor) for unknown, factor in offsets.terms.items()}
        slope = terms.pop(axis.lane, 0)
        if not slope:
            return True
        span = slope * axis.length
        if not steppers and not axis.limits:
            return not any(
                slope < factor < span and self._counts.get(unknown, 0) > 1
                for unknown, factor in terms.items()
            )
        if not axis.access.follows & steppers or self._layout.covers(name, self._blocks[name]):
            return True
        spans = {span, span * _copies(offsets, span, self._addresses)[1]}
        return any(
            factor in spans or factor * self._counts.get(unknown, 0) == slope
            for unknown, factor in terms.items()
        )

    def _sweep(self, axis: _Axis) -> object:
        """Equal for axes that sweep the same stretch."""
        total = axis.limits[0] if axis.limits else axis.access.offsets
        span = total.terms.get(axis.lane, 0) * axis.length
        return axis.names, self._run(total.terms, axis.lane, span).movers

    def _run(self, terms: Mapping[str, int], lane: str, span: int) -> _Run:
        others = {
            unknown: factor
            for unknown, factor in terms.items()
            if unknown != lane
            and self._counts.get(unknown, 2 if unknown.startswith(TURNS) else 1) != 1
        }
        movers = []
        while mover := next((u for u, factor in others.items() if abs(factor) == span), None):
            del others[mover]
            movers.append(mover)
            span *= self._counts.get(mover, 1)
        return _Run(span, tuple(movers), others)

    def _reaches_end(self, axis: _Axis) -> bool:
        for limit in axis.limits:
            span = limit.terms[axis.lane] * axis.length
            # As in `min(BLOCK, n - start)`, the block's own end is not that of its extent.
            is_own_end = len(limit.terms) == 1 and limit.constant == -span
            if is_own_end and len(axis.limits) > 1 and self._layout.steppers[axis.names[0]]:
                continue
            start, copies = _copies(limit, span, self._limits)
            if self._is_swept(limit.terms, axis.lane, limit.constant, span) or self._is_swept(
                limit.terms, axis.lane, start, span * copies
            ):
                return True
        return False

    def _is_swept(self, terms: Mapping[str, int], lane: str, start: int, span: int) -> bool:
        """Whether blocks side by side go on until the sum is no longer negative."""
        run = self._run(terms, lane, span)
        if any(mover.startswith(RAGGED) for mover in run.movers):
            return True
        # What is subtracted moves the end, and not the block, unless a loop runs backwards.
        if any(
            abs(factor) > terms[lane] and (factor > 0 or unknown.startswith(TURNS))
            for unknown, factor in run.others.items()
            if self._counts.get(unknown) != 0
        ):
            return False
        if not terms.keys() - {lane} <= self._counts.keys():
            return True
        falls = sum(f * max(self._counts[u] - 1, 0) for u, f in terms.items() if f < 0)
        return start + falls + run.span >= 0


def _copies(total: Sum, span: int, everywhere: Sequence[Sum]) -> tuple[int, int]:
    """Where a row of blocks starts that an unrolled loop has put side by side, and its length."""
    terms = total.terms
    starts = {other.constant for other in everywhere if other.terms == terms}
    first = last = total.constant
    while first - span in starts:
        first -= span
    while last + span in starts:
        last += span
    return first, (last - first) // span + 1

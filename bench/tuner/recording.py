"""A recorded subspace; bench/search/recording.h describes the text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tree:
    knob: str = ""
    children: dict[int, "Tree"] = field(default_factory=dict)
    point: int = 0

    def walk(self) -> Iterator["Tree"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


def _read_tree(lines: Iterator[list[str]]) -> Tree:
    kind, name, *rest = next(lines)
    if kind == "point":
        return Tree(point=int(name))
    return Tree(name, {int(option): _read_tree(lines) for option in rest[1:]})


class Recording:
    def __init__(self, path: Path) -> None:
        lines = (line.split() for line in path.read_text().splitlines() if line[0] != "#")
        if next(lines) != ["version", "1"]:
            raise ValueError(f"{path} is not a recording of version 1")
        self._tree = _read_tree(lines)
        self.times = {int(point): [float(time) for time in times] for _, point, *times in lines}
        self._best = min(map(min, self.times.values()))

    def knobs(self) -> dict[str, list[int]]:
        """Those that leave a choice, with every value that they may take."""
        values: dict[str, set[int]] = {}
        for node in self._tree.walk():
            values.setdefault(node.knob, set()).update(node.children)
        return {knob: sorted(options) for knob, options in values.items() if len(options) > 1}

    def point_at(self, decisions: Mapping[str, int]) -> int:
        """A knob that lacks the value decided takes the nearest that it has."""
        node = self._tree
        while node.children:
            wanted = decisions.get(node.knob, 0)
            node = node.children[min((abs(value - wanted), value) for value in node.children)[1]]
        return node.point

    def excess(self, point: int) -> float:
        """How much slower than the best point it is, as 0.1 for 10%."""
        return min(self.times[point]) / self._best - 1

    def trials_to(self, excess: float, tried: Sequence[int]) -> float:
        reached = (count for count, point in enumerate(tried, 1) if self.excess(point) <= excess)
        return next(reached, math.inf)

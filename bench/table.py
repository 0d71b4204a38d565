"""A suite's figures, as text and as JSON."""

import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from bench.process import BenchError

Cell = str | int | float


def _text(cell: Cell) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.0f}" if abs(cell) >= 100 else f"{cell:#.3g}"


@dataclass
class Table:
    title: str
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)
    summary: dict[str, Cell] = field(default_factory=dict)
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """Every time taken, in seconds, by row and build."""
    failures: dict[str, str] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    """The headings that come first, where rows differ in which they have."""

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Records a failure under this name, so that the other rows are still measured."""
        print(f"measuring {name}", file=sys.stderr, flush=True)
        try:
            yield
        except BenchError as error:
            self.failures[name] = str(error).strip()

    def column(self, heading: str) -> list[float]:
        return [float(row[heading]) for row in self.rows.values() if heading in row]

    def add_speedups(self, name: str, times: Mapping[str, list[float]], baseline: str) -> None:
        """Adds a row with the baseline's time, and that time over each other build's."""
        self.samples[name] = dict(times)
        base = min(times[baseline])
        self.rows[name] = {f"{baseline} s": base}
        self.rows[name] |= {key: base / min(times[key]) for key in times if key != baseline}

    def summarise_speedups(self, headings: Sequence[str]) -> None:
        for heading in headings:
            if ratios := self.column(heading):
                self.summary[f"{heading}, geometric mean"] = statistics.geometric_mean(ratios)
                self.summary[f"{heading}, worst"] = min(ratios)

    def markdown(self) -> str:
        used = [key for row in self.rows.values() for key in row]
        headings = list(dict.fromkeys([*(key for key in self.order if key in used), *used]))
        grid = [["", *headings]]
        for name, row in self.rows.items():
            grid.append([name, *(_text(row.get(heading, "")) for heading in headings)])
        widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in grid]
        notes = [f"- {key}: {_text(value)}" for key, value in self.summary.items()]
        notes += [f"- FAILED {name}: {why}" for name, why in self.failures.items()]
        parts = [f"## {self.title}", "\n".join(lines) if self.rows else "", "\n".join(notes)]
        return "\n\n".join(filter(None, parts)) + "\n"

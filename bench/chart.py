"""Speed-ups as an SVG chart: a line for each row, a mark for each build, on a logarithmic axis."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

WIDTH, LEFT, RIGHT, TOP, LINE = 820, 150, 30, 76, 18
PEER_COLOURS = ("#e69f00", "#009e73", "#cc79a7", "#777777", "#d55e00", "#000000")
OUR_COLOURS = {"untuned": "#56b4e9", "tuned": "#0047a0"}

Ratios = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class _Axis:
    """From 2 ** low to 2 ** high."""

    low: int
    high: int

    def x(self, ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(ratio) - self.low) / (
            self.high - self.low
        )


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{colour}"/>'


def _mark(x: float, y: float, build: str, builds: Sequence[str], hint: str) -> str:
    """A disc for one of ours, and a diamond for a peer."""
    title = f"<title>{escape(hint)}</title>"
    if build in OUR_COLOURS:
        return f'<circle cx="{x:.1f}" cy="{y}" r="5" fill="{OUR_COLOURS[build]}">{title}</circle>'
    colour = PEER_COLOURS[builds.index(build) % len(PEER_COLOURS)]
    return f'<path d="M{x:.1f} {y - 5}l5 5l-5 5l-5 -5z" fill="{colour}">{title}</path>'


def _legend(builds: Sequence[str]) -> Iterator[str]:
    x = LEFT
    for build in builds:
        label = f"Loopwright, {build}" if build in OUR_COLOURS else build
        yield _mark(x, 40, build, builds, label)
        yield _text(x + 9, 40, label)
        x += 28 + 7 * len(label)


def _grid(axis: _Axis, bottom: int) -> Iterator[str]:
    for power in range(axis.low, axis.high + 1):
        x = axis.x(2**power)
        yield _line(x, TOP - 6, x, bottom, "#ddd" if power else "#333")
        yield _text(x, TOP - 14, str(2**power) if power >= 0 else f"1/{2**-power}", "middle")


def draw_chart(title: str, ratios: Ratios, builds: Sequence[str]) -> str:
    powers = [0.0, *(math.log2(ratio) for row in ratios.values() for ratio in row.values())]
    axis = _Axis(math.floor(min(powers)), math.floor(max(powers)) + 1)
    bottom = TOP + LINE * (len(ratios) + 1)
    shapes = [_text(10, 16, title), *_legend(builds), *_grid(axis, bottom)]
    for place, (name, row) in enumerate(ratios.items(), 1):
        y = TOP + LINE * place
        shapes += [_text(LEFT - 12, y, name, "end"), _line(LEFT, y, WIDTH - RIGHT, y, "#eee")]
        for build, ratio in row.items():
            shapes.append(_mark(axis.x(ratio), y, build, builds, f"{name}, {build}: {ratio:.3g}"))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}"'
            ' font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )

"""Arrays in the ways that people lay them out, and how a caller makes and passes each."""

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass

from .values import Type, Value

MOST = 70  # The largest size: more than a vector of bytes.
ROW = MOST + 6
PLANES = 6
EXTENTS = {0: (), 1: (3 * ROW,), 2: (ROW, ROW), 3: (PLANES, ROW, ROW)}
SLACK = 2 * ROW  # How far into another array an overlapping one may start.


class Role(enum.Enum):
    """What keeps the elements in their range."""

    INPUT = enum.auto()  # Never written.
    INDEX = enum.auto()  # The same, and fit to be a subscript.
    STATE = enum.auto()  # Each store is cut to the range.
    SUM = enum.auto()  # Never read, but to add a term that is small enough.


@dataclass(frozen=True)
class Layout:
    """Templates over `T`, the array's name `a`, its memory `data` and its subscripts."""

    rank: int
    parameter: str
    element: str
    argument: str = "({T} *){data}"
    languages: tuple[str, ...] = ("c", "c++")
    width: int = 1  # Numbers to an element.


SCALAR = Layout(0, "{T} {a}", "{a}", "*({T} *){data}")
LAYOUTS = [
    SCALAR,
    Layout(0, "{T} *{a}", "(*{a})"),
    Layout(1, "{T} *{a}", "{a}[{0}]"),
    Layout(1, "{T} *{a}", "(*({a} + {0}))"),
    Layout(1, "struct pair_{T} *{a}", "{a}[{0}].second", "(struct pair_{T} *){data}", width=2),
    Layout(1, "struct view_{T} {a}", "{a}.data[{0}]", "view_of_{T}({data})"),
    Layout(1, "std::span<{T}> {a}", "{a}[{0}]", "std::span(({T} *){data}, 3 * ROW)", ("c++",)),
    Layout(2, "{T} {a}[][ROW]", "{a}[{0}][{1}]", "({T} (*)[ROW]){data}"),
    Layout(2, "{T} {a}[][wide]", "{a}[{0}][{1}]", "({T} (*)[ROW]){data}", ("c",)),
    Layout(2, "{T} *{a}", "{a}[{0} * ld + {1}]"),
    Layout(2, "{T} **{a}", "{a}[{0}][{1}]", "({T} **)rows({data}, sizeof({T}) * ld, ROW)"),
    Layout(2, "const Grid<{T}> &{a}", "{a}({0}, {1})", "Grid<{T}>({data}, ld)", ("c++",)),
    Layout(3, "{T} {a}[][ROW][ROW]", "{a}[{0}][{1}][{2}]", "({T} (*)[ROW][ROW]){data}"),
    Layout(3, "{T} *{a}", "{a}[({0} * wide + {1}) * ld + {2}]"),
]


@dataclass(frozen=True)
class Array:
    name: str
    type: Type
    role: Role
    layout: Layout
    low: float
    high: float

    def _fill(self, template: str, **more: str) -> str:
        return template.format("{0}", "{1}", "{2}", T=self.type.name, a=self.name, **more)

    def at(self, subscripts: Sequence[str]) -> Value:
        text = self._fill(self.layout.element).format(*subscripts)
        return Value(self.type, self.low, self.high, text)

    def parameter(self) -> str:
        return self._fill(self.layout.parameter)

    def argument(self) -> str:
        return self._fill(self.layout.argument, data=self.name)

    def allocation(self) -> str:
        """A call of the harness that makes the memory, and fills it."""
        count = math.prod(EXTENTS[self.layout.rank]) * self.layout.width + SLACK
        if math.isinf(self.high):
            return f"fractions(sizeof({self.type.name}), {count})"
        maker = "wholeReals" if self.type.real else "integers"
        most = 3 if self.role is Role.SUM else 1 << 31
        low, high = max(self.low, -most), min(self.high, most)
        return f"{maker}(sizeof({self.type.name}), {count}, {low}, {high})"

    def may_overlap(self, other: "Array") -> bool:
        """Whether every store through one would keep the other in its range."""
        traits = [(a.type, a.role, a.layout.rank, a.layout.width) for a in (self, other)]
        return traits[0] == traits[1] and self.role in (Role.STATE, Role.SUM)

"""What a person says of a kernel, checked."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopwright import hardware
from loopwright.errors import HintError

Extent = int | str
InputSize = Extent | Sequence[Extent] | Mapping[str, Extent]


def _is_count(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) > 0


def check_pins(place: str, vec_size: object, thread_count: object) -> None:
    for name, value, most in (
        ("vec_size", vec_size, 1 << 20),
        ("thread_count", thread_count, 1024),
    ):
        if value is not None and not (_is_count(value) and value <= most):  # type: ignore[operator]
            raise HintError(f"{place}: {name} must be an integer from 1 to {most}, not {value!r}")


@dataclass(frozen=True)
class Hints:
    hardware_name: str | None = None
    input_size: InputSize | None = None
    thread_count_max: int | None = None
    reference: Mapping[str, int] | None = None
    budget: float | None = None
    exhaustive: bool = False

    @property
    def hardware(self) -> hardware.Hardware:
        return hardware.HARDWARE[self.hardware_name] if self.hardware_name else hardware.host()

    @property
    def named_blocks(self) -> set[str]:
        return {
            *(self.input_size if isinstance(self.input_size, Mapping) else ()),
            *(self.reference or ()),
        }

    def extents(self, blocks: Sequence[str]) -> dict[str, Extent]:
        """`input_size` by block parameter. One that is not a mapping follows their order."""
        if isinstance(self.input_size, Mapping):
            return dict(self.input_size)
        return dict(zip(blocks, self._listed_extents(), strict=False))

    def _listed_extents(self) -> list[Extent]:
        if isinstance(self.input_size, Mapping):
            return list(self.input_size.values())
        if isinstance(self.input_size, (tuple, list)):
            return list(self.input_size)
        return [] if self.input_size is None else [self.input_size]  # type: ignore[list-item]

    def check(self, place: str, parameters: Sequence[str], constexprs: Sequence[str]) -> None:
        def require(holds: object, complaint: str) -> None:
            if not holds:
                raise HintError(f"{place}: {complaint}")

        name, most, budget = self.hardware_name, self.thread_count_max, self.budget
        require(
            name is None or (isinstance(name, str) and name in hardware.HARDWARE),
            f"unknown hardware {name!r}; use one of {', '.join(hardware.HARDWARE)}",
        )
        require(
            most is None or _is_count(most),
            f"thread_count_max must be a positive integer, not {most!r}",
        )
        require(
            budget is None
            or (isinstance(budget, (int, float)) and not math.isnan(budget) and budget >= 0),
            f"budget must be a number of seconds, not {budget!r}",
        )
        require(
            self.reference is None or isinstance(self.reference, Mapping),
            f"reference must map block parameters to sizes, not {self.reference!r}",
        )
        known = f"the kernel's constexprs are {', '.join(constexprs) or 'none'}"
        for block in self.named_blocks:
            hint = "reference" if block in (self.reference or ()) else "input_size"
            require(block in constexprs, f"{hint} names {block!r}, but {known}")
        for block, size in (self.reference or {}).items():
            require(
                _is_count(size),
                f"reference gives {block} the size {size!r}, not a positive integer",
            )
        extents = self._listed_extents()
        require(
            len(extents) <= len(constexprs), f"input_size has {len(extents)} extents, but {known}"
        )
        for extent in extents:
            require(
                extent in parameters if isinstance(extent, str) else _is_count(extent),
                f"input_size holds {extent!r}, neither a positive integer nor an argument's name",
            )

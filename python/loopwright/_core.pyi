import enum
from collections.abc import Callable, Mapping, Sequence

class Refused(Exception): ...  # noqa: N818

class Arguments:
    """The arguments of a launch that are not constexpr, with tuples spread out."""

    def __init__(
        self, values: tuple[object, ...], expand: Callable[[object], tuple[str, object]]
    ) -> None: ...
    @property
    def key(self) -> bytes: ...
    @property
    def array_bytes(self) -> int: ...
    def slot(self, position: int) -> tuple[int, int, int]:
        """An integer or an address, then the first byte of an array and its end, from there."""
    def sizes(self, positions: Sequence[int]) -> bytes:
        """A key for the arrays' size, the threads at hand, and the integers at those positions."""

class Sum:
    terms: dict[str, int]
    constant: int

class Sighting:
    """See src/triton/survey/survey.h."""

    kind: str
    place: str
    shape: list[int]
    ranges: set[int]
    unmasked: set[int]
    extent: int | None
    follows: set[str]
    element_bits: int
    is_comparison: bool
    offsets: Sum
    limits: list[Sum]
    obscure: set[int]
    drops_rest: bool

class Survey:
    sightings: list[Sighting]
    sizes: set[int]
    counts: dict[str, int]

class Translation:
    source: str
    region: str
    read: set[int]
    written: set[int]
    has_hidden_effects: bool
    def element(self, parameter: int) -> str: ...
    def notice(self, number: int) -> tuple[str, str, int | None]: ...
    def overlaps(self, arguments: Arguments, positions: Sequence[int]) -> bool: ...
    def entry(self, name: str) -> str: ...

class Module:
    def __init__(self, ttir: str) -> None: ...
    def survey(
        self, arguments: Sequence[int], program: Sequence[int], grid: Sequence[int]
    ) -> Survey: ...
    def translate(
        self,
        vector_bytes: int,
        vector_registers: int,
        vec_size: int,
        may_overlap: bool,
        checks_bounds: bool,
    ) -> Translation: ...

class Status(enum.Enum):
    NEEDS_OTHER_BUILD = 0
    READ_ONLY = 1
    FAULT = 2

class Executable:
    def __init__(
        self, library: str, translation: Translation, positions: Sequence[int]
    ) -> None: ...
    def launch(
        self, arguments: Arguments, grid: Sequence[int], threads: int
    ) -> tuple[Status, int, int] | None: ...
    def repeat(
        self, arguments: Arguments, grid: Sequence[int], threads: int, runs: int
    ) -> tuple[tuple[Status, int, int] | None, float]: ...

def available_threads() -> int: ...
def wants_checks() -> bool: ...
def guess_losses(
    measured: Sequence[tuple[Mapping[str, int], float]],
    losses: Sequence[float],
    unmeasured: Sequence[tuple[Mapping[str, int], float]],
) -> list[tuple[float, float]]: ...

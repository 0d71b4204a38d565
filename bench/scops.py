"""Writes small OpenScop files, for the recovery suite and for tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

PARAMETERS = ("n", "m", "p")


@dataclass(frozen=True)
class Statement:
    """Sums are written without spaces, as in `2*t+i-1`, and lists have spaces between them."""

    iterators: str
    bounds: str
    """Sums that are at least 0."""
    time: str
    """Sums; `i+j/4` is floor((i + j) / 4). `TIME if BOUNDS | TIME if BOUNDS` is a union."""
    accesses: str = ""
    """Such as `A[i][j] B[j-1]`. The first is written."""
    body: str = ""


def _row(flag: int, text: str, names: Sequence[str]) -> list[int]:
    row = [flag] + [0] * (len(names) + 1)
    for sign, number, name in re.findall(r"([+-]?)(\d*)\*?([a-z]\w*)?", text):
        if number or name:
            row[1 + names.index(name) if name else -1] += int(sign + (number or "1"))
    return row


def _part(rows: Sequence[tuple[int, str]], outputs: Sequence[str], inputs: Sequence[str]) -> str:
    names = [*outputs, *inputs, *PARAMETERS]
    size = [len(rows), len(names) + 2, len(outputs), len(inputs), 0, len(PARAMETERS)]
    lines = [size, *(_row(flag, text, names) for flag, text in rows)]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def _function(values: Sequence[str], bounds: str, inputs: Sequence[str]) -> str:
    rows = [(1, bound) for bound in bounds.split()]
    outputs = [f"out{d}" for d in range(len(values))]
    for output, value in zip(outputs, values, strict=True):
        dividend, _, size = value.partition("/")
        if size:
            opposite = re.sub(r"[+-]", lambda sign: "+-"[sign[0] == "+"], "+" + dividend)
            rows.append((1, f"{dividend}-{size}*{output}"))
            rows.append((1, f"{opposite}+{size}*{output}+{int(size) - 1}"))
        else:
            rows.append((0, f"{value}-{output}"))
    return _part(rows, outputs, inputs)


def _statement(statement: Statement, arrays: list[str]) -> str:
    iterators = statement.iterators.split()
    parts = [part.partition(" if ") for part in statement.time.split("|")]
    relations = [
        "DOMAIN\n" + _part([(1, bound) for bound in statement.bounds.split()], iterators, []),
        "SCATTERING\n"
        + (f"{len(parts)}\n" if len(parts) > 1 else "")
        + "".join(_function(time.split(), bounds, iterators) for time, _, bounds in parts),
    ]
    for access in statement.accesses.split():
        array, *subscripts = access.replace("]", "").split("[")
        if array not in arrays:
            arrays.append(array)
        values = [str(arrays.index(array) + 1), *subscripts]
        kind = "WRITE" if len(relations) == 2 else "READ"
        relations.append(f"{kind}\n{_function(values, '', iterators)}")
    body = f"{len(iterators)}\n{statement.iterators}\n{statement.body or ';'}"
    return f"{len(relations)}\n{''.join(relations)}1\n<body>\n{body}\n</body>\n"


def scop_text(statements: Sequence[Statement]) -> str:
    arrays: list[str] = []
    texts = "".join(_statement(statement, arrays) for statement in statements)
    names = "".join(f"{number} {array}\n" for number, array in enumerate(arrays, 1))
    return (
        f"<OpenScop>\nC\nCONTEXT\n{_part([], [], [])}"
        f"1\n<strings>\n{' '.join(PARAMETERS)}\n</strings>\n{len(statements)}\n{texts}"
        "<scatnames>\nb0 c1 b1 c2 b2 c3 b3\n</scatnames>\n"
        + (f"<arrays>\n{len(arrays)}\n{names}</arrays>\n" if arrays else "")
        + "</OpenScop>\n"
    )

"""A generated program, and its text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .arrays import ROW, SCALAR, Array
from .values import Value


@dataclass(frozen=True)
class Statement:
    """A line, or the head of a block. A second arm is the `else`."""

    template: str
    values: tuple[Value, ...] = ()
    arms: tuple[tuple["Statement", ...], ...] = ()

    def lines(self) -> Iterator[str]:
        head = self.template.format(*self.values)
        for arm in self.arms:
            yield f"{head} {{".lstrip()
            yield from ("  " + line for statement in arm for line in statement.lines())
            head = "} else"
        yield "}" if self.arms else head


@dataclass(frozen=True)
class Call:
    sizes: tuple[int, int, int]
    leading: int = ROW
    overlap: tuple[str, str, int] | None = None  # An array starts so far into an earlier one.


@dataclass(frozen=True)
class Nest:
    name: str
    arrays: tuple[Array, ...]
    body: tuple[Statement, ...]
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Program:
    language: str
    exact: bool  # No real is ever rounded, so sums may be regrouped and still agree bit for bit.
    nests: tuple[Nest, ...]

    def text(self) -> str:
        lines = ['#include "harness.h"']
        for nest in self.nests:
            region = list(Statement("", arms=(nest.body,)).lines())
            words = set(re.findall(r"\w+", " ".join(region)))
            arrays = [array for array in nest.arrays if array.name in words]
            lines += ["", *kernel(nest.name, arrays, region), "", *caller(nest, arrays)]
        lines += ["", "int main(void) {", *(f"  call_{nest.name}();" for nest in self.nests), "}"]
        return "\n".join(lines) + "\n"


def kernel(name: str, arrays: Sequence[Array], region: Sequence[str]) -> Iterator[str]:
    parameters = ["int n, int m, int p, int ld, int wide", *(a.parameter() for a in arrays)]
    yield f"__attribute__((noinline)) void {name}({', '.join(parameters)}) {{"
    yield "#pragma loopwright"
    yield from ("  " + line for line in region)
    for array in arrays:
        if array.layout is SCALAR:
            yield f"  note{'Real' if array.type.real else 'Integer'}({array.name});"
    yield "}"


def caller(nest: Nest, arrays: Sequence[Array]) -> Iterator[str]:
    calls = ", ".join("{{{}, {}, {}, {}}}".format(*c.sizes, c.leading) for c in nest.calls)
    yield f"COLD void call_{nest.name}(void) {{"
    yield f"  static const int sizes[][4] = {{{calls}}};"
    yield f"  for (int call = 0; call < {len(nest.calls)}; call++) {{"
    yield "    const int *size = sizes[call], ld = size[3];"
    yield from (f"    void *{array.name} = {array.allocation()};" for array in arrays)
    types = {array.name: array.type.name for array in arrays}
    for index, call in enumerate(nest.calls):
        if call.overlap and types.keys() >= set(call.overlap[:2]):
            inner, outer, offset = call.overlap
            yield f"    if (call == {index}) {inner} = ({types[outer]} *){outer} + {offset};"
    arguments = ["size[0], size[1], size[2], ld, ROW", *(array.argument() for array in arrays)]
    yield f"    {nest.name}({', '.join(arguments)});"
    yield f'    report("{nest.name}", call);'
    yield "  }"
    yield "}"

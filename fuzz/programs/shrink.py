"""Cuts a failing program down, one step at a time, for as long as it fails in the same way."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from .program import Nest, Program, Statement
from .values import Value, constant

T = TypeVar("T")


def with_one_changed(
    items: tuple[T, ...], changes: Callable[[T], Iterator[T]]
) -> Iterator[tuple[T, ...]]:
    for index, item in enumerate(items):
        for changed in changes(item):
            yield (*items[:index], changed, *items[index + 1 :])


def simpler_values(value: Value) -> Iterator[Value]:
    """Each has the value's type and lies in its range, so what is built on it stays defined."""
    for other in (*value.operands, constant(1, value.type)):
        fits = other.type == value.type and other.within(value.low, value.high)
        if fits and len(str(other)) < len(str(value)):
            yield other
    for operands in with_one_changed(value.operands, simpler_values):
        yield replace(value, operands=operands)


def simpler_blocks(block: tuple[Statement, ...]) -> Iterator[tuple[Statement, ...]]:
    """Some of these use a name that is gone. They do not compile, and so are not taken."""
    for index, statement in enumerate(block):
        for replacement in ((), *statement.arms):
            yield (*block[:index], *replacement, *block[index + 1 :])
    yield from with_one_changed(block, simpler_statements)


def simpler_statements(statement: Statement) -> Iterator[Statement]:
    for arms in with_one_changed(statement.arms, simpler_blocks):
        yield replace(statement, arms=arms)
    for values in with_one_changed(statement.values, simpler_values):
        yield replace(statement, values=values)


def simpler_nests(nest: Nest) -> Iterator[Nest]:
    if len(nest.calls) > 1:
        yield from (replace(nest, calls=(call,)) for call in nest.calls)
    yield from (replace(nest, body=body) for body in simpler_blocks(nest.body))


def simpler_programs(program: Program) -> Iterator[Program]:
    if half := len(program.nests) // 2:
        yield replace(program, nests=program.nests[:half])
        yield replace(program, nests=program.nests[half:])
    else:
        yield from (replace(program, nests=(nest,)) for nest in simpler_nests(program.nests[0]))


def shrink(program: Program, fails: Callable[[Program], bool]) -> Program:
    while smaller := next(filter(fails, simpler_programs(program)), None):
        program = smaller
    return program

"""C expressions that know their range, so that none is built whose behaviour is undefined."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool = True
    real: bool = False

    @property
    def high(self) -> int:
        """For a real type, the end of the integers that it holds exactly."""
        if self.real:
            return 1 << (24 if self.bits == 32 else 53)
        return (1 << (self.bits - self.signed)) - 1

    @property
    def low(self) -> int:
        return -self.high - (not self.real) if self.signed else 0


INTEGERS = {
    (bits, signed): Type(f"{'' if signed else 'u'}int{bits}_t", bits, signed)
    for bits in (8, 16, 32, 64)
    for signed in (True, False)
}
INT, LONG, UNSIGNED = INTEGERS[32, True], INTEGERS[64, True], INTEGERS[32, False]
FLOAT, DOUBLE = Type("float", 32, real=True), Type("double", 64, real=True)


@dataclass(frozen=True)
class Value:
    """A real with finite ends is a whole number, and was computed with no rounding."""

    type: Type
    low: float
    high: float
    template: str
    operands: tuple["Value", ...] = ()

    def __str__(self) -> str:
        return self.template.format(*self.operands)

    def within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high


def bounded(type: Type, low: float, high: float, template: str, *operands: Value) -> Value:
    """A result that the type cannot hold has wrapped or been rounded, and may be anything."""
    if not type.low <= low <= high <= type.high:
        low, high = (-math.inf, math.inf) if type.real else (type.low, type.high)
    return Value(type, low, high, template, operands)


def constant(number: int, type: Type = INT) -> Value:
    text = f"({number})" if number < 0 else str(number)
    return convert(Value(INT, number, number, text), type)


def inexact(type: Type, template: str, *operands: Value) -> Value:
    return Value(type, -math.inf, math.inf, template, operands)


def convert(value: Value, type: Type) -> Value:
    if value.type == type:
        return value
    if value.type.real and not type.real and not value.within(type.low, type.high):
        safe = Value(value.type, -100, 100, "({0} > -100 && {0} < 100 ? {0} : 1)", (value,))
        return convert(convert(safe, INT), type)
    return bounded(type, value.low, value.high, f"({type.name}){{}}", value)


def common_type(a: Value, b: Value) -> Type:
    """C's usual arithmetic conversions."""
    return max(a.type, b.type, INT, key=lambda t: (t.real, t.bits, not t.signed))


def arithmetic(operator: str, a: Value, b: Value) -> Value:
    """One of + - *. Signed operands that could overflow are made unsigned."""
    type = common_type(a, b)
    template = f"({{}} {operator} {{}})"
    if math.isinf(a.high) or math.isinf(b.high):
        return inexact(type, template, a, b)
    ends = [
        {"+": x + y, "-": x - y, "*": x * y}[operator]
        for x in (a.low, a.high)
        for y in (b.low, b.high)
    ]
    if type.signed and not type.real and not type.low <= min(ends) <= max(ends) <= type.high:
        type = INTEGERS[type.bits, False]
        a, b = convert(a, type), convert(b, type)
    return bounded(type, min(ends), max(ends), template, a, b)


def bitwise(operator: str, a: Value, b: Value) -> Value:
    type = common_type(a, b)
    natural = a.low >= 0 and b.low >= 0
    high = (1 << int(max(a.high, b.high)).bit_length()) - 1 if natural else math.inf
    return bounded(type, 0, high, f"({{}} {operator} {{}})", a, b)


def shrunk(value: Value, template: str, *others: Value) -> Value:
    """An operation on an integer whose result lies between zero and that integer."""
    type = common_type(value, value)
    return Value(type, min(value.low, 0), max(value.high, 0), template, (value, *others))


def truth(template: str, *operands: Value) -> Value:
    return Value(INT, 0, 1, template, operands)


def choice(template: str, a: Value, b: Value, *others: Value) -> Value:
    """An expression that gives either of its first two operands."""
    return bounded(
        common_type(a, b), min(a.low, b.low), max(a.high, b.high), template, a, b, *others
    )


def fit(value: Value, low: float, high: float) -> Value:
    """A value in a range that starts at zero, or is even about it."""
    if value.within(low, high):
        return value
    if value.type.real:
        value = convert(value, LONG)
    type = common_type(value, value)
    if low < 0 or value.low >= 0:
        return Value(type, low if value.low < 0 else 0, high, f"({{}} % {high + 1})", (value,))
    mask = (1 << (int(high + 1).bit_length() - 1)) - 1
    return Value(type, 0, mask, f"({{}} & {mask})", (value,))

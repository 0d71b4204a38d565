"""Random subscripts, conditions and arithmetic over what is in scope."""

import math
import random
from dataclasses import dataclass, field, replace

from . import values
from .arrays import EXTENTS, LAYOUTS, MOST, Array, Role
from .values import DOUBLE, FLOAT, INT, INTEGERS, Type, Value, constant, convert


@dataclass(frozen=True)
class Counter:
    name: str
    low: int
    high: int
    size: str | None = None  # A parameter that it stays below.


@dataclass(frozen=True)
class Scope:
    counters: tuple[Counter, ...] = ()
    temporaries: tuple[Value, ...] = ()

    def inside(self, counter: Counter) -> "Scope":
        return replace(self, counters=(*self.counters, counter))

    def having(self, temporary: Value) -> "Scope":
        return replace(self, temporaries=(*self.temporaries, temporary))

    @property
    def trips(self) -> int:
        return math.prod(counter.high + 1 for counter in self.counters)


@dataclass
class Expressions:
    """Makes up the arrays of one nest as its expressions ask for them."""

    dice: random.Random
    language: str
    exact: bool
    arrays: list[Array] = field(default_factory=list)

    def __post_init__(self) -> None:
        types = [FLOAT, DOUBLE] * 4 + [INT, *INTEGERS.values()]
        self.types = self.dice.choices(types, k=self.dice.choice([1, 1, 2, 3]))
        self.irregularity = self.dice.choice([0, 0, 0.1, 0.3])

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def type(self) -> Type:
        return self.dice.choice(self.types)

    def range_of(self, type: Type, role: Role) -> tuple[float, float]:
        if role is Role.INDEX:
            return 0, MOST
        if type.real and not self.exact:
            return -math.inf, math.inf
        if role is Role.SUM or type.bits < 32 or not type.signed:
            return type.low, type.high
        return (-4, 4) if role is Role.INPUT else (-99, 99)

    def array(self, role: Role, rank: int) -> Array:
        known = [a for a in self.arrays if a.role is role and a.layout.rank == rank]
        if self.chance(len(known) / (len(known) + 1)):
            return self.dice.choice(known)
        type = INT if role is Role.INDEX else self.type()
        layouts = [x for x in LAYOUTS if x.rank == rank and self.language in x.languages]
        name = f"{role.name.lower()}{len(self.arrays)}"
        array = Array(name, type, role, self.dice.choice(layouts), *self.range_of(type, role))
        self.arrays.append(array)
        return array

    def subscript(self, scope: Scope, counter: Counter, extent: int) -> str:
        i, most = counter.name, counter.high
        other = self.dice.choice(scope.counters)
        step = self.dice.randint(1, 3)
        options = [(i, most)] * 12 + [(f"({i} + {step})", most + step)] * 3
        options += [(f"({i} - {counter.low})", most)] * 3 * (counter.low > 0)
        options += [(f"({i} + {other.name})", most + other.high), (str(step), step)]
        options.append((f"({step} * {i} + 1)", step * most + 1))
        if counter.size:
            options.append((f"({counter.size} - 1 - {i})", MOST))
        if self.chance(self.irregularity):
            options = [(f"({i} / {step + 1})", most), (f"({i} & 7)", 7), (f"({i} % 3)", 2)]
            options += [(f"(({i} + 1) % (n + 1))", MOST), (f"({i} > 0 ? {i} - 1 : 0)", most)]
            options += [(str(self.array(Role.INDEX, 1).at([i])), MOST)] * 4
        return self.dice.choice([text for text, high in options if high < extent] or ["0"])

    def element(self, scope: Scope, role: Role, rank: int | None = None) -> Value:
        depth = len(scope.counters)
        if rank is None:
            rank = min(self.dice.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3]), depth)
        counters = self.dice.sample(scope.counters, rank)
        if self.chance(0.8):
            counters.sort(key=scope.counters.index)
        pairs = zip(counters, EXTENTS[rank], strict=True)
        return self.array(role, rank).at([self.subscript(scope, *pair) for pair in pairs])

    def leaf(self, scope: Scope) -> Value:
        kind = self.dice.choices("isntc", [10, 4, 1, 5, 1])[0]
        if kind == "t" and scope.temporaries:
            return self.dice.choice(scope.temporaries)
        if kind == "c" and scope.counters:
            counter = self.dice.choice(scope.counters)
            return Value(INT, counter.low, counter.high, f"(int){counter.name}")
        if kind == "n":
            return constant(self.dice.randint(-3, 5), self.type())
        return self.element(scope, Role.STATE if kind == "s" else Role.INPUT)

    def condition(self, scope: Scope) -> Value:
        if self.chance(0.2):
            template = self.dice.choice(["({} && {})", "({} || {})", "({} && !{})"])
            return values.truth(template, self.condition(scope), self.condition(scope))
        comparison = self.dice.choice(["<", "<=", ">", ">=", "==", "!="])
        if scope.counters and self.chance(0.4):
            left, right = (f"(int){self.dice.choice(scope.counters).name}" for _ in range(2))
            left = self.dice.choice([left, left, f"{left} % 2", f"{left} + 2"])
            right = self.dice.choice([right, "0", "1", "n - 1", "m"])
            return values.truth(f"({left} {comparison} {right})")
        right_value = self.leaf(scope) if self.chance(0.5) else constant(self.dice.randint(0, 1))
        return values.truth(f"({{}} {comparison} {{}})", self.leaf(scope), right_value)

    def value(self, scope: Scope, depth: int = 2) -> Value:
        if depth == 0 or self.chance(0.15):
            return self.leaf(scope)
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        result = self.dice.choices(
            [self.plain, self.selection, self.special], [7, 1 + 5 * self.irregularity, 1.5]
        )[0](scope, a, b)
        return a if self.exact and math.isinf(result.high) else result

    def plain(self, _: Scope, a: Value, b: Value) -> Value:
        return values.arithmetic(self.dice.choice("++-**"), a, b)

    def selection(self, scope: Scope, a: Value, b: Value) -> Value:
        if self.chance(0.5):
            return values.choice("({2} ? {0} : {1})", a, b, self.condition(scope))
        type = values.common_type(a, b)
        templates = ["({0} < {1} ? {0} : {1})", "({0} > {1} ? {0} : {1})"]
        if self.language == "c++":
            # C++ does not promote a choice between two narrow integers.
            named = "<int>" if type == INT else ""
            templates += [f"std::{name}{named}({{0}}, {{1}})" for name in ("min", "max")]
        templates.append(f"larger_{type.name}({{0}}, {{1}})")
        return values.choice(self.dice.choice(templates), convert(a, type), convert(b, type))

    def special(self, _: Scope, a: Value, b: Value) -> Value:
        """What only reals can do, or only integers."""
        type = values.common_type(a, b)
        if self.chance(0.25):
            return convert(a, self.type())
        if type.real:
            f = "f" if type == FLOAT else ""
            templates = [f"({{0}} / (1 + fabs{f}({{1}})))", f"sqrt{f}(fabs{f}({{0}}))"]
            templates += [f"floor{f}({{0}})", f"({{0}} * 0.3{f})", "(-{0})"]
            return values.inexact(
                type, self.dice.choice(templates), convert(a, type), convert(b, type)
            )
        if self.chance(0.4):
            return values.bitwise(self.dice.choice("&|^"), a, b)
        divisor = convert(values.fit(b, 0, 7), INT)
        templates = ["({0} / 3)", "({0} % 5)", "({0} >> 2)", "({0} >> {1})"]
        templates.append("({1} != 0 ? {0} / {1} : 0)")
        return values.shrunk(a, self.dice.choice(templates), divisor)

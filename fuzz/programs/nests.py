"""Random loops and statements, and the calls that try them."""

import itertools
import math
import random
from collections.abc import Callable

from . import values
from .arrays import MOST, PLANES, ROW, SLACK, Role
from .expressions import Counter, Expressions, Scope
from .program import Call, Nest, Program, Statement
from .values import Value, convert

MOST_SUMS = 64  # More than a nest can hold, so each may take this share of a type's range.

Block = tuple[Statement, ...]


class NestMaker:
    def __init__(self, dice: random.Random, language: str, exact: bool) -> None:
        self.dice = dice
        self.make = Expressions(dice, language, exact)
        self.chance = self.make.chance
        self.numbers = itertools.count()
        self.statements_left = dice.choice([1, 2, 3, 5])

    def nest(self, name: str) -> Nest:
        depth = self.dice.choice([1, 2, 2, 2, 3, 3])
        if self.chance(0.15):
            time = Counter("t", 0, PLANES - 1)
            head = f"for (int t = 0; t < p % {PLANES + 1}; t++)"
            body: Block = (
                Statement(
                    head,
                    arms=(self.loops(Scope((time,)), min(depth, 2)),),
                ),
            )
        else:
            body = self.loops(Scope(), depth)
        return Nest(name, tuple(self.make.arrays), body, self.calls())

    def loops(self, scope: Scope, depth: int) -> Block:
        block = [self.loop(scope, lambda inner: self.body(inner, depth - 1))]
        while self.statements_left > 0 and self.chance(0.4):
            block.append(self.loop(scope, lambda inner: self.body(inner, depth - 1)))
        return tuple(block)

    def loop(self, scope: Scope, body: Callable[[Scope], Block]) -> Statement:
        head, counter = self.head(scope)
        return Statement(head, arms=(body(scope.inside(counter)),))

    def head(self, scope: Scope) -> tuple[str, Counter]:
        i, size = "ijklq"[len(scope.counters)], self.dice.choice("nnmp")
        kind = self.dice.choice(["int"] * 6 + ["long", "size_t", "unsigned"])
        if kind in ("size_t", "unsigned"):
            head = f"for ({kind} {i} = 0; {i} < ({kind}){size}; {i}++)"
            return head, Counter(i, 0, MOST - 1, size)
        low = self.dice.choice([0, 0, 0, 1, 2])
        first, end = str(low), self.dice.choice([size, size, size, f"{size} - 1"])
        counter = Counter(i, low, MOST - 1, size)
        if scope.counters and self.chance(0.25):
            outer = f"(int){self.dice.choice(scope.counters).name}"
            if self.chance(0.5):
                first = f"{outer} + {low}"
            else:
                end, counter = outer + self.dice.choice(["", " + 1"]), Counter(i, low, MOST - 1)
        elif scope.counters and self.chance(self.make.irregularity):
            starts, row = self.make.array(Role.INDEX, 1), scope.counters[-1].name
            first, end = str(starts.at([row])), str(starts.at([f"({row} + 1)"]))
            counter = Counter(i, 0, MOST - 1)
        elif self.chance(0.1):
            count = self.dice.randint(3, PLANES)
            end, counter = str(count), Counter(i, low, count - 1)
        heads = [f"{first}; {i} < {end}; {i}++"] * 8 + [f"{first}; {i} <= {end} - 1; ++{i}"]
        heads += [f"{end} - 1; {i} >= {first}; {i}--", f"{first}; {i} < {end}; {i} += 2"]
        return f"for ({kind} {i} = {self.dice.choice(heads)})", counter

    def body(self, scope: Scope, depth: int) -> Block:
        """Statements with `depth` more loops among them."""
        block: list[Statement] = []
        if self.chance(0.25):
            value = self.make.value(scope, 1)
            name = f"t{next(self.numbers)}"
            block.append(Statement(f"const {value.type.name} {name} = {{}};", (value,)))
            scope = scope.having(Value(value.type, value.low, value.high, name))
        if self.chance(self.make.irregularity / 3):
            jump = self.dice.choice(["break", "continue"])
            block.append(Statement(f"if ({{}}) {jump};", (self.make.condition(scope),)))
        if depth == 1 and self.chance(0.3):
            return (*block, *self.local_sum(scope))
        if depth == 1 and self.chance(0.2):
            return (*block, *self.work_array(scope))
        if depth == 0:
            block.append(self.statement(scope))
        else:
            block += self.some_statements(scope, 0.25)
            block += self.loops(scope, depth)
        return (*block, *self.some_statements(scope, 0.25 if depth else 0.6))

    def some_statements(self, scope: Scope, probability: float) -> list[Statement]:
        block = []
        while self.statements_left > 0 and self.chance(probability):
            block.append(self.statement(scope))
        return block

    def statement(self, scope: Scope) -> Statement:
        self.statements_left -= 1
        simple = self.dice.choice([self.store, self.reduction])
        if not self.chance(0.1 + self.make.irregularity):
            return simple(scope)
        arms = tuple((simple(scope),) for _ in range(self.dice.randint(1, 2)))
        return Statement("if ({})", (self.make.condition(scope),), arms)

    def store(
        self, scope: Scope, value: Value | None = None, target: Value | None = None
    ) -> Statement:
        rank = min(len(scope.counters), 2) if self.chance(0.8) else None
        target = target or self.make.element(scope, Role.STATE, rank)
        value = value or self.make.value(scope)
        if math.isinf(target.high):  # Damped, since a NaN everywhere would hide any fault.
            return Statement(f"{target} = {{}} / 4;", (value,))
        if not target.type.real and target.high == target.type.high:
            return Statement(f"{target} = {{}};", (convert(value, target.type),))
        return Statement(f"{target} = {{}};", (values.fit(value, target.low, target.high),))

    def term(self, scope: Scope, total: Value) -> Value:
        """What may be added to `total` in each iteration, with no overflow and no rounding."""
        term, type = self.make.value(scope, self.dice.choice([1, 1, 2])), total.type
        if type.real and not self.make.exact:
            return term
        if type.real or (type.signed and type.bits >= 32):
            most = min(type.high // (MOST_SUMS * scope.trips), 1 << 30)
            term = values.fit(term, -most, most)
        return convert(term, type)

    def reduction(self, scope: Scope) -> Statement:
        total = self.make.element(scope, Role.SUM)
        templates = ["{s} += {0};"] * 6 + ["{s} -= {0};", "{s} = {s} + {0};", "{s} = {0};"]
        templates += ["if ({0} > {s}) {s} = {0};", "{s} = {0} < {s} ? {0} : {s};"]
        if not total.type.signed:
            templates += ["{s} ^= {0};", "{s} |= {0};", "{s} &= {0};", "{s} *= {0} | 1u;"]
        template = self.dice.choice(templates).format("{0}", s=total)
        return Statement(template, (self.term(scope, total),))

    def local_sum(self, scope: Scope) -> Block:
        self.statements_left -= 1
        type, name = self.make.type(), f"s{next(self.numbers)}"
        total = Value(type, *self.make.range_of(type, Role.SUM), name)
        return (
            Statement(f"{type.name} {name} = 0;"),
            self.loop(scope, lambda s: (Statement(f"{name} += {{}};", (self.term(s, total),)),)),
            self.store(scope, total),
        )

    def work_array(self, scope: Scope) -> Block:
        """One loop fills an array and the next reads it, mostly no more than was filled."""
        self.statements_left -= 1
        work, (head, counter) = self.make.array(Role.STATE, 1), self.head(scope)
        inner, element = scope.inside(counter), work.at([counter.name])
        filling = [self.store(inner, target=element)]
        if self.chance(0.4):
            filling.append(
                self.loop(inner, lambda s: (self.store(s.having(element), None, element),))
            )
        if self.chance(0.2):
            element = work.at([self.make.subscript(inner, counter, ROW)])
        use = self.store(inner, element), *self.some_statements(inner.having(element), 0.3)
        return Statement(head, arms=(tuple(filling),)), Statement(head, arms=(use,))

    def calls(self) -> tuple[Call, ...]:
        def sizes(low: int, high: int) -> tuple[int, int, int]:
            n, m, p = (self.dice.randint(low, high) for _ in range(3))
            return n, m, p

        calls = [Call(sizes(0, 1)), Call(sizes(0, 5)), Call(sizes(5, 35)), Call((32, 64, 48))]
        calls += [Call(sizes(MOST - 6, MOST)), Call(sizes(10, 40), self.dice.randint(1, ROW))]
        pairs = [(b, a) for a, b in itertools.combinations(self.make.arrays, 2) if a.may_overlap(b)]
        for inner, outer in self.dice.sample(pairs, min(len(pairs), 2)):
            for offset in (0, self.dice.choice([1, 3, ROW, SLACK])):
                calls.append(Call(sizes(5, 40), overlap=(inner.name, outer.name, offset)))
        return tuple(calls)


def generate(seed: int, count: int) -> Program:
    dice = random.Random(seed)
    language, exact = dice.choice(["c", "c", "c++"]), dice.random() < 0.4
    nests = (NestMaker(dice, language, exact).nest(f"nest{index}") for index in range(count))
    return Program(language, exact, tuple(nests))

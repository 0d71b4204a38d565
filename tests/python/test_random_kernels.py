"""Random kernels give what Triton's interpreter gives.

Floats are kept to small whole numbers, so that no order of a sum changes a bit.
LOOPWRIGHT_TEST_SEEDS=FIRST:COUNT tries other kernels.
"""

import os
import random

import oracle
import pytest

import loopwright

FIRST, COUNT = map(int, os.environ.get("LOOPWRIGHT_TEST_SEEDS", "0:12").split(":"))


class Writer:
    """Writes statements over `a` and `b` (floats) and `c` (integers), blocks of one shape."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rows, self.columns = self.pick(1, 2, 4, 16), self.pick(1, 2, 8, 16, 32)
        self.counters = ["n", "tl.program_id(0)"]

    def pick(self, *choices):
        return self.random.choice(choices)

    def mask(self):
        side = self.pick("i", "j", "i + j", "flat", "2 * j - i", "j % 5", "c")
        order = self.pick("<", "<", "<=", ">", ">=", "!=")
        test = f"({side} {order} {self.scalar()} % {self.pick(3, 11, 40)})"
        return (
            test
            if self.random.random() < 0.6
            else f"({test} {self.pick('&', '&', '|')} {self.mask()})"
        )

    def scalar(self):
        return self.pick(*self.counters, str(self.random.randrange(40)))

    def offsets(self):
        return self.pick(
            "flat",
            "flat + 1",
            "i * n + j",
            "j * n + i",
            "511 - flat",
            "flat % n",
            "flat // 3",
            "(c & 63) + j",
            "i + 0 * j",
        )

    def load(self, *arrays):
        where = self.pick(
            f"{self.pick(*arrays)} + {self.offsets()}", f"{self.pick(*arrays)} + flat"
        )
        if where.startswith("own") and "n" in where.removeprefix("own"):
            where = "own + flat"
        return f"tl.load({where}{self.pick('', f', {self.mask()}, 3')})"

    def real(self, depth=2):
        if depth == 0:
            loaded = self.load("k", "own")
            return self.pick(
                "a",
                "b",
                "a",
                "b",
                f"{loaded}.to(tl.float32)",
                "tl.load(p).to(tl.float32)",
                "c.to(tl.float32)",
            )
        u, v = self.real(depth - 1), self.real(self.random.randrange(depth))
        axis = self.pick(0, 1)
        return self.pick(
            f"({u} + {v})",
            f"({u} - {self.scalar()})",
            f"tl.maximum({u}, {v})",
            f"tl.where({self.mask()}, {u}, {v})",
            f"({u} % 7).to(tl.float16).to(tl.float32) * 2",
            f"({v} + tl.{self.pick('sum', 'max', 'min')}({u}, {axis}, keep_dims=True))",
            f"({v} + tl.max({u}))",
            f"tl.cumsum({u}, {axis})",
            f"tl.trans({u}).reshape({self.rows}, {self.columns})",
            f"tl.dot({u} % 4, tl.dot(tl.trans({v} % 4), b % 2), a)",
        )

    def integer(self):
        real = f"({self.real(1)}).to(tl.int32)"
        return self.pick(
            f"c + {self.scalar()}",
            f"(c * 75 + {real}) % 101",
            f"(c ^ {self.load('k', 'own')}).to(tl.int8).to(tl.int32)",
            f"c // 2 + tl.argmax({real}, 1, keep_dims=True)",
        )

    def statements(self, depth, count):
        return [line for _ in range(count) for line in self.statement(depth)]

    def nested(self, header, depth):
        return [header, *("    " + line for line in self.statements(depth - 1, self.pick(1, 2, 3)))]

    def statement(self, depth):
        kind = self.random.randrange(10 if depth else 7)
        if kind < 3:
            return [f"{self.pick('a', 'b')} = ({self.real()}) % 64"]
        if kind == 3:
            return [f"c = {self.integer()}"]
        if kind == 4:
            return [
                self.pick(
                    "a, b = b, a",
                    f"p += {self.scalar()} % 5",
                    "p += j",
                    "a = tl.dot(a % 2, tl.dot(tl.trans(b % 2), b % 2), a) % 64",
                )
            ]
        if kind < 7:
            target = f"own + {self.pick('flat', 'flat + 1', '511 - flat')}"
            mask = self.pick("", f", {self.mask()}")
            return [f"tl.store({target}, ({self.real(1)}).to(tl.int32) % 64{mask})"]
        if kind == 7:
            return self.nested(
                f"if ({self.pick(*self.counters)} + tl.sum(c)) % 2 == 0:", depth
            ) + self.nested("else:", depth)
        self.counters.append(f"t{depth}")
        lines = self.nested(f"for t{depth} in range(tl.program_id(0), {self.pick(2, 3)}):", depth)
        self.counters.pop()
        return lines

    def kernel(self, name):
        lines = [
            f"i, j = tl.arange(0, {self.rows})[:, None], tl.arange(0, {self.columns})[None, :]",
            f"flat = i * {self.columns} + j",
            "own, p = whole + tl.program_id(0) * 1024, k + flat",
            "c = tl.load(k + flat + 7)",
            "a, b = c.to(tl.float32) % 9, tl.load(p).to(tl.float32) % 5",
            *self.statements(2, 5),
            "tl.store(out + tl.program_id(0) * 512 + flat, a + 64 * b + c)",
        ]
        return f"@triton.jit\ndef {name}(x, h, k, out, whole, n):\n" + "".join(
            f"    {line}\n" for line in lines
        )


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    kernels = [Writer(seed).kernel(f"seed{seed}") for seed in range(FIRST, FIRST + COUNT)]
    path = folder / "kernels.py"
    path.write_text("\n".join(["import triton\nimport triton.language as tl\n", *kernels]))
    return oracle.kernels_in(path), oracle.interpret(path, folder)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_agrees_with_the_interpreter(seed, generated):
    kernels, interpreted = generated
    dice = random.Random(seed)
    kernel = loopwright.heuristic_intent(hardware=dice.choice(["neon", "avx2", None]), budget=0)(
        kernels[f"seed{seed}"]
    )
    oracle.assert_agrees(
        f"seed{seed}", kernel, interpreted, tolerance=0, vec_size=dice.choice([8, 16, 24, 64])
    )

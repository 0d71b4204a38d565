"""Counting the vector instructions that a kernel executes, on x86-64.

Virtual machines have no hardware counters, and emulators have no AVX-512. So the compiler's
assembly gets an increment before each such instruction, and is run once.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from bench.process import BenchError, run
from bench.settings import KERNELS, Settings

# Not integers: gcc keeps single ones in vector registers too.
PACKED_ARITHMETIC = re.compile(
    r"^(?=\s+v?(add|sub|mul|div|sqrt|min|max|fn?m(add|sub)\d+)p[sd]\s)",
    re.MULTILINE,
)


def increment(counter: str, amount: int = 1) -> str:
    """Assembly that keeps the flags, the registers and the 128 bytes below the stack pointer."""
    return f"""\
    leaq -128(%rsp), %rsp
    pushq %rax
    movq {counter}(%rip), %rax
    leaq {amount}(%rax), %rax
    movq %rax, {counter}(%rip)
    popq %rax
    leaq 128(%rsp), %rsp
"""


def count_vector_instructions(settings: Settings, assembly: Path, link: Sequence[str]) -> int:
    """Of packed arithmetic, in one call of a kernel of kernels/polybench that starts no threads."""
    counting = assembly.with_name("counting.s")
    counting.write_text(
        PACKED_ARITHMETIC.sub(increment("vectorInstructions"), assembly.read_text())
    )
    program = counting.with_suffix("")
    counter = [str(KERNELS / "count_vectors.c"), "-Wl,--wrap=anotherCall"]
    run(settings, [*settings.compiler, counting, *counter, *link, "-o", program])
    found = re.search(r"^vector_instructions (\d+)$", run(settings, [program]).stdout, re.MULTILINE)
    if not found:
        raise BenchError("printed no count of vector instructions")
    return int(found[1])

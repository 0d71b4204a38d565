"""The vector registers that a hardware hint stands for."""

import functools
import platform
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Hardware:
    name: str
    register_bits: int
    register_count: int

    def vec_size_basic(self, element_bits: int) -> int:
        """Equation 1: the elements in one register."""
        return self.register_bits // element_bits


# SVE and RVV leave the width to the processor; these are Graviton 3's and the SpacemiT K1's.
HARDWARE = {
    hardware.name: hardware
    for hardware in (
        Hardware("sse2", 128, 16),
        Hardware("avx2", 256, 16),
        Hardware("avx512", 512, 32),
        Hardware("neon", 128, 32),
        Hardware("sve", 256, 32),
        Hardware("rvv", 256, 32),
    )
}


@functools.cache
def processor() -> str:
    """The model and the features of this machine's processor."""
    try:
        first = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    except OSError:
        first = ""
    wanted = ("model name", "flags", "Features", "CPU part", "isa", "uarch")
    return " ".join([platform.machine(), *(x for x in first.splitlines() if x.startswith(wanted))])


@functools.cache
def host() -> Hardware:
    features = processor().split()
    if features[0] == "x86_64":
        return HARDWARE[
            "avx512" if "avx512vl" in features else "avx2" if "avx2" in features else "sse2"
        ]
    return HARDWARE["rvv" if features[0] == "riscv64" else "neon"]

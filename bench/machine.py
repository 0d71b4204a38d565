"""What the figures were measured on."""

import platform
import re
import shlex
from datetime import UTC, datetime
from pathlib import Path

from bench.process import run
from bench.settings import Settings


def describe_machine(settings: Settings) -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    features = cpuinfo.split()
    widest = next((name for name in ("avx512f", "avx2", "sse2", "asimd") if name in features), "?")
    return {
        "date": datetime.now(UTC).strftime("%Y-%m-%d"),
        "CPU": model[1] if model else platform.machine(),
        "widest vectors": widest,
        "compiler": run(settings, [*settings.compiler, "--version"]).stdout.splitlines()[0],
        "flags": shlex.join(settings.flags),
        "threads": str(settings.threads),
        "runs": str(settings.runs),
        "tuning budget": f"{settings.budget:g} s",
        "size": " ".join(settings.size) or "default",
    }

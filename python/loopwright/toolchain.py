"""The C compiler, and the libraries that it has built."""

import functools
import math
import os
import platform
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from loopwright import cache, hardware
from loopwright.errors import KernelError

# The code is vectorised already, and views of an array as two types must see each other's stores.
FLAGS = (
    "-O2",
    "-mcpu=native" if platform.machine() == "aarch64" else "-march=native",
    "-fno-tree-vectorize",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fPIC",
    "-shared",
    "-w",
)

# Python's keywords are left out.
TAKEN_NAMES = re.compile(
    r"(_|lw_|LW_|\d).*|asm|auto|bool|case|char|const|default|do|double|enum|extern|false|float|goto|"
    r"inline|int|long|register|restrict|short|signed|sizeof|static|struct|switch|true|typedef|"
    r"typeof|union|unsigned|void|volatile|main|abs|exp2|fma|free|malloc|memcpy|memset|rand|round"
)


def c_name(name: str) -> str:
    """A name that C, its library and the generated code all leave free."""
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    is_maths = hasattr(math, name) or hasattr(math, name.removesuffix("f"))
    return f"kernel_{name}" if is_maths or TAKEN_NAMES.fullmatch(name) else name


@functools.cache
def _find(setting: str) -> tuple[list[str], str] | None:
    for words in [shlex.split(setting)] if setting else [["gcc"], ["clang"], ["cc"]]:
        if program := shutil.which(words[0]):
            real = Path(program).resolve()
            return words, f"{words} {real} {real.stat().st_mtime}"
    return None


def compiler(place: str) -> tuple[list[str], str]:
    """The words that run it, and a text that changes when it does."""
    setting = os.environ.get("CC", "").strip()
    if found := _find(setting):
        return found
    wanted = f"CC={setting} is not a program" if setting else "there is no C compiler"
    raise KernelError(f"{place}: {wanted}; install gcc or Clang, or name one in CC")


def build(source: str, place: str, fuses: bool, again: bool = False) -> Path:
    """The shared library of that source. With `again`, a cached one is not trusted."""
    words, identity = compiler(place)
    flags = (*FLAGS, f"-ffp-contract={'fast' if fuses else 'off'}")
    library = cache.path_for(".so", source, identity, flags, hardware.processor())
    if again or not library.exists():
        with cache.replacing(library) as draft:
            command = [*words, *flags, "-x", "c", "-", "-o", str(draft), "-lm"]
            done = subprocess.run(command, input=source, text=True, capture_output=True)
            if done.returncode != 0:
                raise KernelError(
                    f"{place}: {words[0]} failed on the kernel:\n{done.stderr[:2000]}"
                )
    return library

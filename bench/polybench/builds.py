"""The ways to build a kernel."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bench.contest import Binary, Program, build, build_ours
from bench.polybench.kernels import FOLDER, HARNESS, Kernel
from bench.process import BenchError, run
from bench.settings import Settings


class Builder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._harness = settings.work / "harness.o"
        run(settings, [*settings.compiler, "-O2", "-c", HARNESS, "-o", self._harness])

    def plain(self, kernel: Kernel) -> Binary:
        return self._build(kernel, self._settings.compiler)

    def ours(self, kernel: Kernel) -> dict[str, Binary]:
        return build_ours(self._settings, self.program(kernel, kernel.path))

    def peers(self, kernel: Kernel) -> dict[str, Callable[[], Binary]]:
        """How to make each peer's build, so that one may fail alone."""
        settings = self._settings
        recipes: dict[str, Callable[[], Binary]] = {}
        if kernel.has_version("WITH_OPENMP"):
            recipes["OpenMP"] = partial(self._build, kernel, settings.compiler, ["-DWITH_OPENMP"])
        if settings.polly:
            recipes["Polly"] = partial(self._build, kernel, settings.polly)
        for name, compiler in settings.peers.items():
            recipes[name] = partial(self._build, kernel, compiler)
        for name, translator in settings.translators.items():
            recipes[name] = partial(self._translate, kernel, translator)
        if settings.blas and kernel.has_version("WITH_BLAS"):
            library = ["-DWITH_BLAS", *settings.blas]
            recipes["OpenBLAS"] = partial(self._build, kernel, settings.compiler, library)
        return recipes

    def program(self, kernel: Kernel, source: Path) -> Program:
        dataset = f"-DDATASET_{self._settings.dataset.upper()}"
        words = [str(source), f"-I{FOLDER}", dataset, *kernel.flags, str(self._harness)]
        return Program(kernel.name, words, kernel.tolerance)

    def _build(self, kernel: Kernel, compiler: Sequence[str], extra: Sequence[str] = ()) -> Binary:
        return build(self._settings, self.program(kernel, kernel.path), compiler, extra)

    def _translate(self, kernel: Kernel, translator: Sequence[str]) -> Binary:
        # Such tools leave files in the current folder, and may move their input.
        folder = Path(tempfile.mkdtemp(dir=self._settings.work))
        shutil.copy(kernel.path, folder / "kernel.c")
        run(self._settings, [*translator, "kernel.c", "-o", "translated.c"], folder)
        translated = folder / "translated.c"
        if not translated.exists():
            raise BenchError(f"{translator[0]} wrote no output")
        return build(self._settings, self.program(kernel, translated), self._settings.compiler)

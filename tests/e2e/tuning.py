"""A program that is quick to tune, and a tuner that runs until a test has seen enough."""

import os
import re
import signal
import sqlite3
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from servers import wait_until
from workspace import TOOL, Workspace

SCHEDULES = "loopwright.schedules"
FLAGS = ["-O1", "-fopenmp", "app.c", "-o", "app"]

# Runs `sweep` for each argument, at that size. Integers give the same sums in any order.
SWEEP = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #ifndef HINTS
    #define HINTS
    #endif
    void sweep(int n, int *y, const int *a, const int *x) {
    #pragma omp autotune for HINTS
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
    }
    int main(int argc, char **argv) {
      for (int arg = 1; arg < argc; arg++) {
        const int n = atoi(argv[arg]);
        int *a = malloc(n * n * sizeof *a), *y = calloc(n, sizeof *y);
        for (int i = 0; i < n * n; i++) a[i] = i % 7;
        sweep(n, y, a, a);
        printf("%d\n", y[0] + 3 * y[n - 1]);
      }
    }
"""


def keys(work: Workspace) -> list[str]:
    return re.findall(r"^region .*", work.read(SCHEDULES), re.MULTILINE)


def cache_files(work: Workspace) -> list[Path]:
    return sorted(work.path.glob(".cache/loopwright/trials/*.sqlite"))


def cached_trials(work: Workspace) -> dict[tuple[str, str], float]:
    """The ratio of each trial in the cache, by its sizes and script."""
    trials = {}
    for file in cache_files(work):
        with closing(sqlite3.connect(file, timeout=60)) as cache:
            if cache.execute("SELECT name FROM sqlite_master").fetchall():
                rows = cache.execute("SELECT sizes, script, ratio FROM trials ORDER BY rowid")
                trials |= {(sizes, script): ratio for sizes, script, ratio in rows}
    return trials


class Tuner:
    def __init__(self, work: Workspace, process: subprocess.Popen[bytes], log: Path) -> None:
        self.work, self.process, self.log = work, process, log

    def said(self) -> str:
        return self.log.read_text()

    def wait_until(self, is_so: Callable[[], object]) -> None:
        wait_until(lambda: is_so() or self.process.poll() is not None, "the tuner")
        assert is_so(), self.said()

    def wait_for_trials(self, count: int) -> None:
        """Until the cache has that many more."""
        wanted = len(cached_trials(self.work)) + count
        self.wait_until(lambda: len(cached_trials(self.work)) >= wanted)

    def interrupt(self) -> str:
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(120) == 130, self.said()
        return self.said()


@contextmanager
def tuner(
    work: Workspace, *words: str, env: Mapping[str, str] | None = None, tool: Path = TOOL
) -> Iterator[Tuner]:
    """One with time to spare, so that no test depends on how much fits into a budget."""
    scratch = work.path / "scratch"
    scratch.mkdir(exist_ok=True)
    log = work.path / f"tuner{len(list(work.path.glob('tuner*.log')))}.log"
    settings = {"XDG_CACHE_HOME": str(work.path / ".cache"), "TMPDIR": str(scratch), **(env or {})}
    with (
        log.open("w") as output,
        subprocess.Popen(
            [tool, "tune", "--budget=10m", *words],
            cwd=work.path,
            env={**os.environ, **settings},
            stdout=output,
            stderr=output,
        ) as process,
    ):
        try:
            yield Tuner(work, process, log)
        finally:
            process.kill()

"""Running commands, and watching their memory."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bench.settings import Settings

Command = Sequence[str | Path]


class BenchError(Exception):
    """A program could not be built or run, or computed something else."""


def run(
    settings: Settings, command: Command, folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    try:
        with subprocess.Popen(
            words,
            cwd=folder,
            env=settings.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            try:
                streams = process.communicate(timeout=settings.timeout + settings.budget)
            except BaseException:
                # A compiler's children would outlive it, and disturb the timings that follow.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        done = subprocess.CompletedProcess(words, process.returncode, *streams)
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"no answer in {error.timeout:g} s: {shlex.join(words)}") from None
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from None
    if done.returncode:
        raise BenchError(f"exit {done.returncode}: {shlex.join(words)}\n{done.stderr[-600:]}")
    return done


def wall_seconds(settings: Settings, command: Command) -> float:
    start = time.perf_counter()
    run(settings, command)
    return time.perf_counter() - start


def _session_bytes(session: int) -> int:
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            # The fields after the command's name, from the third of proc(5).
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue  # The process has ended.
        if fields and int(fields[3]) == session:
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE")


def peak_megabytes(settings: Settings, command: Command) -> float:
    """The most memory that a command and its descendants were seen to hold at once.

    getrusage would give the largest one alone, and a launcher lives while its compiler runs.
    """
    peak = 0
    with subprocess.Popen(
        command,
        env=settings.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        while process.poll() is None:
            peak = max(peak, _session_bytes(process.pid))
            time.sleep(0.001)
    if process.returncode:
        raise BenchError(f"exit {process.returncode}: {shlex.join(map(str, command))}")
    return peak / 1e6

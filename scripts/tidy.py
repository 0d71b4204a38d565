"""Run clang-tidy on C++ files, in a fraction of the time of one run for each.

A file is skipped if it has passed before with the same text, headers, flags and checks. The list
of those, .ci/tidy-passed, is committed, so that a fresh machine checks only what has changed.
Delete it to check everything, as after an upgrade of a library, whose headers do not count.

The others are joined into batches, since most of a run goes to the library headers that they
share. Files whose private names clash go to different batches. A file that a batch finds fault
with is checked again alone, so every warning printed is the file's own.
"""

import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={CONFIG}"]
CLANG = "/usr/bin/clang++-19"  # In full, since the scanner finds its headers from this path.
BATCH_SIZE = 16
LEDGER = Path(".ci/tidy-passed")

Done = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]

    @property
    def name(self) -> str:
        return os.path.relpath(self.path)


def parsing_flags(command: str) -> Iterator[str]:
    """The flags that decide what a file means, less gcc's warnings and precompiled headers."""
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            yield word + next(words)
        elif word.startswith(("-D", "-U", "-I", "-std=")):
            yield word


def find_sources(build: Path, paths: Sequence[Path]) -> list[Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    if unbuilt := [str(path) for path in paths if path not in commands]:
        sys.exit(f"no target compiles {', '.join(unbuilt)}")
    return [Source(path, tuple(parsing_flags(commands[path]))) for path in paths]


def files_read(sources: Sequence[Source], work: Path) -> dict[Path, list[str]]:
    """Each source's own file and its headers. A source that cannot be preprocessed is left out."""
    database = work / "scan.json"
    entries = [
        {
            "directory": str(work),
            "file": str(source.path),
            "arguments": [CLANG, *source.flags, "-c", str(source.path)],
        }
        for source in sources
    ]
    database.write_text(json.dumps(entries))
    scan = ["clang-scan-deps-19", f"--compilation-database={database}"]
    rules = subprocess.run(scan, capture_output=True, text=True, check=False).stdout
    read = {}
    for rule in rules.replace("\\\n", " ").splitlines():
        _, *files = (word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", rule))
        read[Path(files[0])] = files
    return read


@functools.cache
def file_digest(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def stamps_for(sources: Sequence[Source], work: Path) -> dict[Source, str]:
    """For each source, a digest of all that its check depends on, the same in any checkout."""
    root = Path.cwd()
    read = files_read(sources, work)
    stamps = {}
    for source in sources:
        files = (Path(file).resolve() for file in read.get(source.path, []))
        own = sorted({f for f in files if f.is_relative_to(root) and ".venv" not in f.parts})
        flags = [flag for flag in source.flags if not flag.startswith(("-I", "-isystem"))]
        inputs = json.dumps([TIDY[0], file_digest(CONFIG), flags, list(map(file_digest, own))])
        if own:
            stamps[source] = hashlib.sha256(inputs.encode()).hexdigest()[:16]
    return stamps


def read_ledger() -> dict[str, str]:
    lines = LEDGER.read_text().splitlines() if LEDGER.exists() else []
    return {name: stamp for stamp, _, name in (line.partition(" ") for line in lines)}


def write_ledger(ledger: dict[str, str]) -> None:
    LEDGER.parent.mkdir(exist_ok=True)
    kept = sorted(name for name in ledger if Path(name).is_file())
    LEDGER.write_text("".join(f"{ledger[name]} {name}\n" for name in kept))


def make_batches(sources: Sequence[Source]) -> list[list[Source]]:
    """Groups of one folder and one set of flags."""
    groups = defaultdict(list)
    for source in sources:
        groups[source.path.parent, source.flags].append(source)
    batches = []
    for group in groups.values():
        count = -(-len(group) // BATCH_SIZE)
        batches += [group[start::count] for start in range(count)]
    return batches


def run_tidy(path: Path, flags: Sequence[str]) -> Done:
    command = [*TIDY, str(path), "--", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run_parser(path: Path, flags: Sequence[str]) -> Done:
    command = [CLANG, "-fsyntax-only", "-w", "-ferror-limit=0", *flags, str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run_joined(
    tool: Callable[[Path, Sequence[str]], Done], batch: Sequence[Source], work: Path
) -> tuple[Done, list[Source]]:
    """Gives the tool the files as one. Returns the run, and the files in which it found errors."""
    # Joined as text, not by #include, because some checks look at the main file alone.
    texts = [source.path.read_text() + "\n" for source in batch]
    joined = work / f"{hashlib.sha256(bytes(batch[0].path)).hexdigest()[:16]}.cpp"
    joined.write_text("".join(texts))
    done = tool(joined, [*batch[0].flags, f"-iquote{batch[0].path.parent}"])
    joined.unlink()
    last_lines = list(itertools.accumulate(text.count("\n") for text in texts))
    error = rf"^{re.escape(str(joined))}:(\d+):\d+: error"
    lines = re.findall(error, done.stdout + done.stderr, re.MULTILINE)
    blamed = sorted({bisect.bisect_left(last_lines, int(line)) for line in lines})
    return done, [batch[index] for index in blamed]


def without_clashes(batch: Sequence[Source], work: Path) -> list[Sequence[Source]]:
    """Splits a batch into parts that compile when joined. Parsing costs a fifth of checking."""
    if len(batch) == 1:
        return [batch]
    done, blamed = run_joined(run_parser, batch, work)
    if done.returncode == 0:
        return [batch]
    if len(blamed) in (0, len(batch)):
        blamed = list(batch[::2])
    others = [source for source in batch if source not in blamed]
    return without_clashes(others, work) + without_clashes(blamed, work)


def check(batch: Sequence[Source], work: Path) -> list[Source]:
    """Prints what is wrong with the files, and returns those that pass."""
    if len(batch) == 1:
        done, blamed = run_tidy(batch[0].path, batch[0].flags), list[Source]()
    else:
        done, blamed = run_joined(run_tidy, batch, work)
    if done.returncode == 0:
        return list(batch)
    if not blamed:  # The fault is a lone file's, or a header's.
        print(done.stdout or done.stderr, flush=True)
        return []
    others = [source for source in batch if source not in blamed]
    parts = [[source] for source in blamed] + ([others] if others else [])
    return [source for part in parts for source in check(part, work)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    work = args.build.resolve() / "tidy"
    work.mkdir(parents=True, exist_ok=True)

    sources = find_sources(args.build, [path.resolve() for path in args.files])
    stamps = stamps_for(sources, work)
    ledger = read_ledger()
    pending = [s for s in sources if s not in stamps or ledger.get(s.name) != stamps[s]]
    print(f"clang-tidy: checking {len(pending)} of {len(sources)} files", flush=True)
    failed = set(pending)
    with ThreadPoolExecutor(args.jobs) as pool:
        splits = pool.map(lambda batch: without_clashes(batch, work), make_batches(pending))
        batches = sorted(itertools.chain.from_iterable(splits), key=len, reverse=True)
        for passed in pool.map(lambda batch: check(batch, work), batches):
            failed.difference_update(passed)
            ledger.update((source.name, stamps[source]) for source in stamps.keys() & passed)
            write_ledger(ledger)
    print(f"clang-tidy: {len(sources) - len(failed)} of {len(sources)} files pass")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())

"""Files under the user's cache folder. Any of them may be deleted at any time."""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

FORMAT = "triton-1"


@functools.cache
def _fallback() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="loopwright-")


def _make_private(folder: Path) -> bool:
    """Code is loaded from it, so another user's folder will not do."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.geteuid():
        return False
    if status.st_mode & 0o077:
        folder.chmod(status.st_mode & 0o700)
    return os.access(folder, os.W_OK)


def path_for(suffix: str, *key: object) -> Path:
    """Where the file for a key lies. Without a cache folder, it lasts as long as the process."""
    root = Path(os.environ.get("XDG_CACHE_HOME", ""))
    try:
        folder = (root if root.is_absolute() else Path.home() / ".cache") / "loopwright" / FORMAT
        usable = _make_private(folder.parent) and _make_private(folder)
    except (OSError, RuntimeError):
        usable = False
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32] + suffix
    return (folder if usable else Path(_fallback().name)) / name


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path` all at once."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.chmod(0o600)
        draft.replace(path)


def read(path: Path) -> str | None:
    try:
        return path.read_text()
    except (OSError, UnicodeError):
        return None


def write(path: Path, text: str) -> None:
    with contextlib.suppress(OSError), replacing(path) as draft:
        draft.write_text(text)

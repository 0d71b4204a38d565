"""The `// name: value` comments at the top of a test program."""

import re
from pathlib import Path


def read_header(path: Path) -> dict[str, str]:
    lines = path.read_text(encoding="utf-8-sig").splitlines()[1:6]
    fields = (re.fullmatch(r"// (\w+): (.*)", line) for line in lines)
    return {field[1]: field[2].strip() for field in fields if field}

"""Helpers for tests that run the built tool. It is $LOOPWRIGHT, else build/bin/loopwright."""

import json
import os
import subprocess
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(os.environ.get("LOOPWRIGHT", ROOT / "build/bin/loopwright")).resolve()

Done = subprocess.CompletedProcess[str]


@dataclass
class Workspace:
    """An empty folder in which commands run."""

    path: Path

    def write(self, name: str, text: str) -> Path:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(textwrap.dedent(text).removeprefix("\n").encode())
        return file

    def read(self, name: str) -> str:
        return (self.path / name).read_text()

    def run(
        self,
        *words: str | Path,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        timeout: float = 300,
    ) -> Done:
        """Runs a command and checks its exit status, unless `status` is None."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LOOPWRIGHT_")}
        done = subprocess.run(
            [str(word) for word in words],
            cwd=self.path,
            env={**inherited, "XDG_CACHE_HOME": str(self.path / ".cache"), **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def tool(self, *words: str | Path, **options: Any) -> Done:
        return self.run(TOOL, *words, **options)

    def output_under(
        self,
        script: str,
        source: str,
        *flags: str,
        compiler: str = "gcc",
        target: str | None = None,
    ) -> str:
        """What a program prints when its region follows the script. It may call printf."""
        self.write("app.c", "int printf(const char *, ...);\n" + source)
        self.write("script", script)
        options = ["-o", "out.c", *(["--target", target] if target else [])]
        self.tool("apply", "script", "app.c", *options, "--", compiler, *flags, "-fopenmp")
        self.run(compiler, *flags, "-fopenmp", "out.c")
        return self.run("./a.out").stdout

    def profile(self, *command: str | Path) -> list[dict[str, Any]]:
        """What `loopwright profile` reports of each region that the command enters."""
        self.tool("profile", "--json", "profile.json", "--", *command)
        return list(json.loads(self.read("profile.json"))["regions"])

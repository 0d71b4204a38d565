"""The tutorial's commands work in order, and print the text that it shows after them."""

import os
import re

from workspace import ROOT, TOOL, Workspace


def test_the_tutorial(work: Workspace) -> None:
    page = (ROOT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    assert [kind for kind, _ in blocks] == ["sh", "text"] * 7
    env = {"PATH": f"{TOOL.parent}:{os.environ['PATH']}"}
    for (_, commands), (_, shown) in zip(blocks[::2], blocks[1::2], strict=True):
        printed = work.run("bash", "-ec", f"exec 2>&1\n{commands}", env=env).stdout
        assert shown.strip() in printed

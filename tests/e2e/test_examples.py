"""The examples take the optimised path with no tuning, and keep their checksums."""

from pathlib import Path

import pytest
from workspace import ROOT, Workspace


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.c")), ids=lambda path: path.stem)
def test_example_is_optimised_and_right(work: Workspace, example: Path) -> None:
    work.run("gcc", "-O1", example, "-o", "plain")
    work.tool("gcc", "-O3", "-march=native", "-fopenmp", example, "-o", "app")
    want, got = (float(work.run(name, "301").stdout.split()[1]) for name in ("./plain", "./app"))
    assert got == pytest.approx(want, rel=1e-10)
    [region] = work.profile("./app", "301")
    assert region["optimised_calls"] == 1

"""`loopwright report`."""

import html
import json
import re
import struct

import pytest
from tuning import SCHEDULES, SWEEP, tuner
from workspace import Workspace

NAME = "<b>&app.c"


@pytest.fixture
def tuned(work: Workspace) -> Workspace:
    work.write(NAME, SWEEP.replace("x[j];", "x[j];  // </pre><script>alert(1)</script>"))
    work.tool("gcc", "-O1", NAME, "-o", "app")
    with tuner(work, "--", "./app", "300") as run:
        run.wait_for_trials(3)
        run.interrupt()
    return work


def test_the_page_shows_the_last_tuning_and_needs_nothing_else(tuned: Workspace) -> None:
    (tuned.path / NAME).unlink()
    tuned.tool("report")
    page = tuned.read("report.html")
    assert f"{html.escape(NAME)}:7 in sweep" in page
    assert not re.search(r'<script|<b>|src=|url\(|href="[^#]|\b(nan|inf)\b', page)

    source, script = map(html.unescape, re.findall(r"<pre .*?>(.*?)</pre>", page, re.DOTALL))
    assert source.startswith("#pragma omp autotune for HINTS\nfor (int i")
    assert source.endswith("</script>\n")
    steps = re.findall(r"^  (?!origin|gain)(.*\n)", tuned.read(SCHEDULES), re.MULTILINE)
    assert script == ("".join(steps) or "None: the loops stay as written.")

    [file] = tuned.path.glob(".cache/loopwright/tunings/*.json")
    [search] = json.loads(file.read_text())["searches"]
    assert (search["operations"], search["bytes"]) == (2 * 300 * 300, 4 * 300 * 302)
    curve, roofline = re.findall(r"<svg.*?</svg>", page, re.DOTALL)
    assert curve.count("<circle") == len(search["trials"]) >= 3
    assert re.findall(r'<circle class="(\w+)"', roofline) == ["original", "untuned", "tuned"]

    def page_with_roofs(share: float) -> str:
        log = json.loads(file.read_text())
        log["searches"][0]["peak_bytes"] = search["bytes"] / search["tuned_seconds"] / share
        log["searches"][0]["peak_operations"] = 1e18
        file.write_text(json.dumps(log))
        return tuned.tool("report", "-o", "-").stdout

    assert "reaches 50% of what bandwidth allows" in page_with_roofs(0.5)
    assert "is above the roof" in page_with_roofs(4)

    log = json.loads(file.read_text())
    log["searches"][0]["threads"] = 1e30
    file.write_text(json.dumps(log))
    assert "threads is no integer" in tuned.tool("report", status=1).stderr

    file.write_text("{")
    assert "is damaged" in tuned.tool("report", status=1).stderr


def test_there_is_no_report_before_a_tuning(work: Workspace) -> None:
    assert "run `loopwright tune` first" in work.tool("report", status=1).stderr
    assert not (work.path / "report.html").exists()


# Lists whatever is drawn outside the window or its chart, or has no size.
PROBE = """<script>
const faults = [...document.querySelectorAll('pre, svg, svg text, circle, .bars i')].filter(e => {
  const box = e.getBoundingClientRect();
  const frame = (e.ownerSVGElement ?? document.documentElement).getBoundingClientRect();
  return !box.width || !box.height || box.left < frame.left - 2 || box.right > frame.right + 2;
});
const charts = document.querySelectorAll('svg').length;
document.title = `${charts} charts; faults: [${faults.map(e => e.outerHTML)}]`;
</script>"""


@pytest.mark.full
@pytest.mark.parametrize("width", [1200, 500])
def test_chromium_lays_the_page_out(tuned: Workspace, width: int) -> None:
    page = tuned.tool("report", "-o", "-").stdout
    tuned.write("report.html", page)
    tuned.write("probed.html", re.sub("<meta http-equiv.*", "", page) + PROBE)
    chromium = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tuned.path}/profile",
        f"--window-size={width},1000",
    ]
    assert (
        "<title>2 charts; faults: []</title>"
        in tuned.run(*chromium, "--dump-dom", "probed.html").stdout
    )
    tuned.run(*chromium, "--screenshot=page.png", "report.html")
    picture = (tuned.path / "page.png").read_bytes()
    assert struct.unpack(">I", picture[16:20]) == (width,)
    assert len(picture) > 20_000, "a blank picture packs into less"

"""The suite's table and chart."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.chart import draw_chart
from bench.polybench.builds import Builder
from bench.polybench.heat import OURS, Heat, WrongResultError, run_heat
from bench.polybench.kernels import select_kernels
from bench.polybench.means import summarise
from bench.roofline import Roofline
from bench.settings import Settings
from bench.table import Cell, Table

BANDWIDTH = "% of bandwidth"


def _speedups(heat: Heat, builds: Sequence[str]) -> dict[str, float]:
    return {b: heat.seconds("plain") / heat.seconds(b) for b in builds if b in heat.times}


def share_of_bandwidth(heat: Heat, roofline: Roofline) -> float:
    """In per cent, of plain reads of arrays as large as the kernel's."""
    rate = heat.kernel.passes * heat.footprint / heat.seconds(heat.ours)
    return 100 * rate / roofline.bytes_per_second(heat.footprint)


def _row(heat: Heat, builds: Sequence[str], roofline: Roofline) -> dict[str, Cell]:
    row: dict[str, Cell] = {"plain s": heat.seconds("plain"), **_speedups(heat, builds)}
    for peer, error in heat.dropped.items():
        row[peer] = "wrong" if isinstance(error, WrongResultError) else "failed"
    seconds = heat.seconds(heat.ours)
    if heat.flops:
        row["% of peak"] = 100 * heat.flops / seconds / roofline.flops_per_second
    if "matrix-vector" in heat.kernel.groups:
        row[BANDWIDTH] = share_of_bandwidth(heat, roofline)
    return row | {"calls optimised": heat.optimised_calls}


def _chart(title: str, ratios: Mapping[str, Mapping[str, float]], builds: Sequence[str]) -> str:
    """Only builds with a figure for every kernel get a mean, so that the means compare."""
    present = [b for b in builds if any(b in row for row in ratios.values())]
    complete = [b for b in present if all(b in row for row in ratios.values())]
    means = {b: geometric_mean(row[b] for row in ratios.values()) for b in complete}
    return draw_chart(title, {**ratios, "geometric mean": means}, present)


def measure_polybench(settings: Settings) -> Table:
    compilers = [*(["Polly"] if settings.polly else []), *settings.peers, *settings.translators]
    builds = ["OpenMP", *compilers, "OpenBLAS", *OURS]
    title = f"Speed-up over the plain build, {settings.dataset} sizes, {settings.threads} threads"
    table = Table(title, order=["plain s", *builds, "% of peak", BANDWIDTH])
    builder, roofline = Builder(settings), Roofline(settings)
    table.summary["peak GFLOP/s"] = roofline.flops_per_second / 1e9
    table.summary["read GB/s from memory"] = roofline.bytes_per_second() / 1e9

    heats = []
    for kernel in select_kernels(settings.kernels):
        with table.attempt(kernel.name):
            heat = run_heat(settings, builder, kernel)
            table.rows[kernel.name] = _row(heat, builds, roofline)
            table.samples[kernel.name] = heat.times
            heats.append(heat)

    shares = {name: float(row[BANDWIDTH]) for name, row in table.rows.items() if BANDWIDTH in row}
    table.summary |= summarise(heats, compilers, shares)
    if library_kernel := next((h.library_kernel for h in heats if h.library_kernel), None):
        table.summary["OpenBLAS kernel"] = library_kernel
    for heat in heats:
        for peer, error in heat.dropped.items():
            table.summary[f"left out, {peer} on {heat.kernel.name}"] = " ".join(str(error).split())
    ratios = {heat.kernel.name: _speedups(heat, builds) for heat in heats}
    settings.chart.parent.mkdir(parents=True, exist_ok=True)
    settings.chart.write_text(_chart(title, ratios, builds))
    return table

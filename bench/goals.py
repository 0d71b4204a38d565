"""The project's goals for speed, worked out from the times that other suites took."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import geometric_mean

from bench.polybench.kernels import select_kernels
from bench.polybench.suite import BANDWIDTH
from bench.table import Table

SUITES = ("polybench", "products", "apps", "sizes", "bandwidth")
Times = Mapping[str, Sequence[float]]


def _over(rows: Mapping[str, Times], *rivals: str) -> dict[str, float]:
    """Our best build's speed over that of the fastest rival, in each row that has one."""
    return {
        name: min(theirs) / min(times.get("tuned") or times["untuned"])
        for name, times in rows.items()
        if (theirs := [seconds for rival in rivals for seconds in times.get(rival, [])])
    }


def _add(table: Table, goal: str, figures: Iterable[float], must: float, aim: float) -> None:
    table.rows[goal] = {"must": float(must), "aim": float(aim), "verdict": "not measured"}
    if figures := list(figures):
        mean = geometric_mean(figures)
        verdict = "aim met" if mean >= aim else "met" if mean >= must else "MISSED"
        table.rows[goal] |= {"kernels": len(figures), "measured": mean, "verdict": verdict}


def summarise_goals(tables: Mapping[str, Table]) -> Table:
    polybench, products, apps, sizes, _ = (tables[name].samples for name in SUITES)

    def group(name: str) -> dict[str, dict[str, list[float]]]:
        return {k.name: polybench[k.name] for k in select_kernels([name]) if k.name in polybench}

    table = Table("Goals, as geometric means", order=["kernels", "measured", "must", "aim"])
    for goal, rows, rivals, must, aim in [
        ("HYPERF's kernels, beside their OpenMP", group("hyperf"), ["OpenMP"], 8, 12),
        ("HYPERF's kernels, beside Pluto", group("hyperf"), ["Pluto"], 3, 4.5),
        ("HYPERF's kernels, beside Polly", group("hyperf"), ["Polly"], 2, 2.8),
        ("PolyBench, beside the best", group("polybench"), ["plain", "Polly", "Pluto"], 1.7, 2.6),
        ("Large products, beside OpenBLAS", group("product"), ["OpenBLAS"], 0.9, 1),
        ("Small, thin and batched products, beside OpenBLAS", products, ["OpenBLAS"], 1, 1.5),
        ("Applications, beside their OpenMP", apps, ["OpenMP"], 2.5, 4),
    ]:
        _add(table, goal, _over(rows, *rivals).values(), must, aim)
    for suite, size in [("polybench", "large"), ("bandwidth", "beyond the caches")]:
        shares = tables[suite].column(BANDWIDTH)
        _add(table, f"Matrix-vector kernels, {size}, % of read bandwidth", shares, 80, 95)
    tuned = [times for suite in (polybench, products, apps) for times in suite.values()]
    untuned = [min(times["tuned"]) / min(times["untuned"]) for times in tuned if "tuned" in times]
    _add(table, "Untuned builds, beside tuned ones", untuned, 0.8, 0.95)

    if own := _over({**polybench, **products, **sizes}, "plain") | _over(apps, "OpenMP"):
        worst = min(own, key=own.__getitem__)
        _add(table, f"The worst beside the user's own build ({worst})", [own[worst]], 1 / 1.1, 1)
    return table

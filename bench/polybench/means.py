"""What the heats add up to."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.polybench.heat import Heat
from bench.table import Cell


def _speedups(heats: Sequence[Heat], group: str, rivals: Sequence[str]) -> dict[str, float]:
    """Ours over the fastest of the rivals, for each kernel of the group where one was right."""
    return {
        heat.kernel.name: min(map(heat.seconds, right)) / heat.seconds(heat.ours)
        for heat in heats
        if group in heat.kernel.groups and (right := [r for r in rivals if r in heat.times])
    }


def summarise(
    heats: Sequence[Heat], compilers: Sequence[str], bandwidth_shares: Mapping[str, float]
) -> dict[str, Cell]:
    """Geometric means. `compilers` are the peers that were given the same loops as Loopwright."""
    figures: dict[str, Mapping[str, float]] = {}
    for peer in ("OpenMP", *compilers):
        figures[f"hyperf, over {peer}"] = _speedups(heats, "hyperf", [peer])
    for peer in ("plain", *compilers):
        figures[f"polybench, over {peer}"] = _speedups(heats, "polybench", [peer])
    if compilers:
        rivals = ["plain", *compilers]
        best = f"polybench, over the best of {', '.join(rivals)}"
        figures[best] = _speedups(heats, "polybench", rivals)
    for group in ("product", "matrix-vector"):
        figures[f"{group}, over OpenBLAS"] = _speedups(heats, group, ["OpenBLAS"])
    figures["matrix-vector, % of read bandwidth"] = bandwidth_shares
    figures["untuned over tuned"] = {
        heat.kernel.name: heat.seconds("tuned") / heat.seconds("untuned")
        for heat in heats
        if "tuned" in heat.times
    }
    summary: dict[str, Cell] = {
        f"{label} (mean of {len(values)})": geometric_mean(values.values())
        for label, values in figures.items()
        if values
    }
    if over_plain := {h.kernel.name: h.seconds("plain") / h.seconds(h.ours) for h in heats}:
        worst = min(over_plain, key=over_plain.__getitem__)
        summary[f"worst over plain ({worst})"] = over_plain[worst]
    return summary

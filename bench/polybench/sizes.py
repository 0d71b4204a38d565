"""The kernels at their smaller sizes, where set-up and threads can cost more than they bring."""

from dataclasses import replace

from bench.polybench.builds import Builder
from bench.polybench.heat import run_heat
from bench.polybench.kernels import DATASETS, select_kernels
from bench.settings import Settings
from bench.table import Table


def measure_sizes(settings: Settings) -> Table:
    table = Table("Speed-up of untuned builds at the smaller sizes, over the plain build")
    for dataset in DATASETS[:-1]:
        alone = replace(
            settings, dataset=dataset, budget=0, polly=[], peers={}, translators={}, blas=[]
        )
        builder = Builder(alone)
        for kernel in select_kernels(settings.kernels):
            with table.attempt(name := f"{kernel.name}, {dataset}"):
                heat = run_heat(alone, builder, kernel)
                table.samples[name] = heat.times
                row = table.rows.setdefault(kernel.name, {})
                row[dataset] = heat.seconds("plain") / heat.seconds("untuned")
                if "OpenMP" in heat.times:
                    row[f"{dataset}, over OpenMP"] = heat.seconds("OpenMP") / heat.seconds(
                        "untuned"
                    )
    table.summarise_speedups(DATASETS[:-1])
    return table

"""The matrix-vector kernels on matrices that no cache holds."""

from dataclasses import replace

from bench.polybench.builds import Builder
from bench.polybench.heat import run_heat
from bench.polybench.kernels import select_kernels
from bench.polybench.suite import BANDWIDTH, share_of_bandwidth
from bench.roofline import Roofline
from bench.settings import Settings
from bench.table import Table


def measure_bandwidth(settings: Settings) -> Table:
    table = Table("Matrix-vector kernels, on 16 times the elements of the large size")
    settings = replace(settings, dataset="huge", polly=[], peers={}, translators={})
    builder, roofline = Builder(settings), Roofline(settings)
    for kernel in select_kernels(["matrix-vector"]):
        with table.attempt(kernel.name):
            heat = run_heat(settings, builder, kernel)
            table.add_speedups(kernel.name, heat.times, "plain")
            table.rows[kernel.name][BANDWIDTH] = share_of_bandwidth(heat, roofline)
    table.summarise_speedups([BANDWIDTH])
    return table

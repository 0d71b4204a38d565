"""A kernel for one set of argument types and constexprs, over all sizes of its blocks."""

import dataclasses
import functools
import json
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from triton.errors import TritonError

from loopwright import _core, cache, frontend, hardware, toolchain
from loopwright.blocks import Blocks, Grid, Inspection, power_of_two_over
from loopwright.coverage import Coverage
from loopwright.errors import HintError
from loopwright.hints import Hints, check_pins
from loopwright.program import Program
from loopwright.reference import with_reference
from loopwright.space import Config, Space
from loopwright.tuner import Trial, Tuner

GridSpec = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

MOST_PLANS = 4096


@dataclass(frozen=True)
class Plan:
    """How launches of one size class are run."""

    config: Config
    trials: list[Trial]
    program: Program
    threads: int
    """0 where nothing was measured or pinned: the launch then takes as many as pay."""


class Family:
    def __init__(
        self,
        function: Any,
        hints: Hints,
        values: Mapping[str, Any],
        tuned: Sequence[str],
        options: Mapping[str, Any],
    ) -> None:
        self._hints, self._tuned = hints, list(tuned)
        self._place = frontend.place_of(function)
        self._pins = options.get("vec_size"), options.get("thread_count")
        check_pins(self._place, *self._pins)
        self._fuses = bool(options.get("enable_fp_fusion", True))
        self._signature = frontend.Signature.of(function, {**values, **dict.fromkeys(tuned, 1)})
        names = [parameter.name for parameter in function.params if not parameter.is_constexpr]
        types = [self._signature.types[name] for name in names]
        self._parameters = frontend.passed(names, types, [values[name] for name in names])
        is_tiling = lambda name: name in tuned or type(values[name]) is int  # noqa: E731
        constexprs = [parameter.name for parameter in function.params if parameter.is_constexpr]
        listed = len(hints.extents(constexprs))
        self._extents = hints.extents(
            tuned if listed <= len(tuned) else list(filter(is_tiling, constexprs))
        )
        self._modules: dict[tuple[int, ...], _core.Module] = {}
        self._by_class: dict[object, Plan] = {}

        # A plan holds for launches that agree in these, in the arrays' size and in a fixed grid.
        self._sizes = [p for p, name in self._parameters.items() if name in self._extents.values()]
        self._reads_grid = False
        self._plans: dict[object, Plan] = {}
        self._planning = threading.RLock()

    def _key(self, arguments: _core.Arguments, values: Mapping[str, Any], grid: GridSpec) -> object:
        if not callable(grid):
            return arguments.sizes(self._sizes), *grid
        if self._reads_grid:
            return (
                arguments.sizes(self._sizes),
                None,
                *grid({**values, **dict.fromkeys(self._tuned, 1)}),
            )
        return arguments.sizes(self._sizes)

    def plan(self, arguments: _core.Arguments, values: Mapping[str, Any], grid: GridSpec) -> Plan:
        plan = self._plans.get(self._key(arguments, values, grid))
        if plan is None:
            with self._planning:
                plan = self._plan_for_class(arguments, values, grid)
                if len(self._plans) == MOST_PLANS:
                    self._plans.clear()
                self._plans[self._key(arguments, values, grid)] = plan
        return plan

    def _plan_for_class(
        self, arguments: _core.Arguments, values: Mapping[str, Any], grid: GridSpec
    ) -> Plan:
        space = self.space(arguments, values, grid)
        roles = space.layout.roles.values()
        size_class = (
            [
                dataclasses.replace(
                    r, extent=power_of_two_over(r.extent), least=power_of_two_over(r.least)
                )
                for r in roles
            ],
            arguments.array_bytes.bit_length(),
            space.thread_count_max,
            space.reference,
            space.block_count(self._probes[0]) == 0,
        )
        key = repr(size_class)
        while True:
            if key not in self._by_class:
                self._by_class[key] = self._choose(space, key, arguments)
            plan = self._by_class[key]
            if not space.flaws(plan.config.blocks):
                return plan
            # The launches that these blocks do not tile are a class of their own.
            key += f" but {plan.config.blocks}"

    def space(self, arguments: _core.Arguments, values: Mapping[str, Any], grid: GridSpec) -> Space:
        @functools.cache
        def grid_of(sizes: tuple[int, ...]) -> Grid:
            counts = (
                grid({**values, **dict(zip(self._tuned, sizes, strict=True))})
                if callable(grid)
                else grid
            )
            x, y, z, *_ = (*map(int, counts), 1, 1, 1)
            return x, y, z

        def grid_for(blocks: Blocks) -> Grid:
            return grid_of(tuple(blocks[name] for name in self._tuned))

        positions = list(self._parameters)
        integers = [arguments.slot(position)[0] for position in positions]

        def survey(blocks: Blocks, program: Grid, counts: Grid = (1, 1, 1)) -> _core.Survey:
            found = self._module(blocks).survey(integers, program, counts)
            if self._tuned:
                self._sizes = sorted({*self._sizes, *(positions[size] for size in found.sizes)})
            return found

        inspection = Inspection(
            self._place, *self._probes, lambda *where: survey(*where).sightings, grid_for
        )
        layout = inspection.layout(self._hinted_extents(values), self._hints.reference or {})
        self._reads_grid |= layout.reads_grid
        coverage = Coverage(layout, self._probes[0], grid_for, survey)
        threads = min(self._hints.thread_count_max or math.inf, _core.available_threads())
        space = Space(
            layout, self._hints.hardware, grid_for, coverage.flaws, int(threads), None, *self._pins
        )
        return with_reference(space, self._hints.reference or {}, self._place)

    def _hinted_extents(self, values: Mapping[str, Any]) -> dict[str, int]:
        extents = {}
        for name, hint in self._extents.items():
            extent = values.get(hint) if isinstance(hint, str) else hint
            if not hasattr(extent, "__index__") or hasattr(extent, "__len__"):
                raise HintError(
                    f"{self._place}: input_size names '{hint}', which is not an integer argument"
                )
            extents[name] = max(int(extent), 1)  # type: ignore[arg-type]
        return extents

    def _module(self, blocks: Blocks) -> _core.Module:
        sizes = tuple(blocks[name] for name in self._tuned)
        if sizes not in self._modules:
            self._modules[sizes] = _core.Module(self._signature.ttir(blocks))
        return self._modules[sizes]

    def _possible_probes(self) -> Iterator[Blocks]:
        """Sizes that differ are best, since the kernel's blocks are then told apart by them."""
        apart = [8 << 2 * (index % 4) for index in range(len(self._tuned))]
        yield dict(zip(self._tuned, apart, strict=True))
        yield dict(zip(self._tuned, reversed(apart), strict=True))
        for size in (16, 64, 2, 256):
            yield {name: (self._hints.reference or {}).get(name, size) for name in self._tuned}

    @functools.cached_property
    def _probes(self) -> tuple[Blocks, Blocks]:
        """Sizes with which the kernel compiles, and another for each, if there is one."""
        refusals = []

        def compiles(blocks: Blocks) -> bool:
            try:
                return bool(self._module(blocks))
            except TritonError as error:
                refusals.append(error)
                return False

        probe = next(filter(compiles, self._possible_probes()), None)
        if probe is None:
            raise refusals[0]
        changes = {}
        for name, size in probe.items():
            others = (
                other
                for other in (2 * size, size // 2)
                if other and compiles({**probe, name: other})
            )
            changes[name] = next(others, size)
        return probe, changes

    def program(self, blocks: Blocks, vec_size: int) -> Program:
        return Program(
            self._signature.ttir(blocks),
            self._place,
            self._parameters,
            self._hints.hardware,
            vec_size,
            self._fuses,
        )

    def _choose(self, space: Space, size_class: str, arguments: _core.Arguments) -> Plan:
        hints = self._hints
        path = cache.path_for(
            ".json",
            self._signature.identity({}),
            self._tuned,
            size_class,
            self._pins,
            hints.hardware,
            hints.budget,
            hints.exhaustive,
            hardware.processor(),
            toolchain.compiler(self._place)[1],
        )
        program_for = functools.cache(lambda sizes, vec_size: self.program(dict(sizes), vec_size))
        if stored := _read_result(cache.read(path), space):
            config, trials = stored
        else:
            config, trials = Tuner(
                self._place, space, hints, arguments, lambda b, v: program_for(tuple(b.items()), v)
            ).run()
            cache.write(path, _result_text(config, trials))
        is_free = (
            not trials and not self._pins[1] and space.thread_count_max == _core.available_threads()
        )
        program = program_for(tuple(config.blocks.items()), config.vec_size)
        return Plan(config, trials, program, 0 if is_free else config.thread_count)


def _result_text(best: Config, trials: Sequence[Trial]) -> str:
    rows = [[dict(t.config), None if t.rejection else t.seconds, t.rejection] for t in trials]
    return json.dumps({"best": dict(best), "trials": rows})


def _read_result(text: str | None, space: Space) -> tuple[Config, list[Trial]] | None:
    """Nothing for a file that is missing or damaged."""

    def config_of(fields: dict[str, int]) -> Config:
        return Config(
            {name: fields[name] for name in space.layout.roles},
            fields["vec_size"],
            fields["thread_count"],
        )

    try:
        result = json.loads(text or "")
        best = config_of(result["best"])
        trials = [
            Trial(config_of(c), math.inf if why else s, why) for c, s, why in result["trials"]
        ]
        check_pins("", best.vec_size, best.thread_count)
    except (ValueError, KeyError, TypeError):
        return None
    return (best, trials) if space.allows(best.blocks) else None

"""The search of a space, on the arguments of a real launch."""

import itertools
import math
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from triton.errors import TritonError

from loopwright import _core, model
from loopwright.blocks import Blocks
from loopwright.errors import HintError, KernelError
from loopwright.hints import Hints
from loopwright.outputs import Outputs
from loopwright.program import Program
from loopwright.reference import untiled
from loopwright.space import Config, Space

DEFAULT_BUDGET = 10.0
MOST_COMPILERS = 4
# The learner sees this many of the model's favourites, with a vec_size of at most so many vectors.
SHORTLIST = 400
MOST_VECTORS = 8
# A timing is the least of a few samples, each at least this long.
SAMPLE_SECONDS = 3e-4
SAMPLES = 5
# Threads that wait for busy cores take up to this long, however brief their work. So one thread is
# timed as well, until it loses.
LONGEST_WAIT = 0.1
MOST_FAILURES = 3
NOTICEABLE = 0.05
DIFFERS = "its results differ"
FINALISTS = 5
FINAL_SECONDS = 0.03
MOST_FINAL_TURNS = 10


@dataclass(frozen=True)
class Trial:
    config: Config
    seconds: float
    """Of one run, without the launch. Infinite if it was rejected."""
    rejection: str | None = None


def _refusal(error: TritonError) -> str:
    """Its last words. After a `static_assert` with no message, those are the line over a caret."""
    last_line = str(error).rstrip("^ \n").rpartition("\n")[2]
    return f"Triton refuses it: {last_line.strip()}"


class Tuner:
    def __init__(
        self,
        place: str,
        space: Space,
        hints: Hints,
        arguments: _core.Arguments,
        program_for: Callable[[Blocks, int], Program],
    ) -> None:
        self._space, self._hints, self._arguments = space, hints, arguments
        self._place, self._program_for = place, program_for
        budget = (
            hints.budget
            if hints.budget is not None
            else math.inf
            if hints.exhaustive
            else DEFAULT_BUDGET
        )
        self._deadline = time.monotonic() + budget
        self._is_doubtful = any(role.is_doubtful for role in space.layout.roles.values())
        self._trials: dict[Config, Trial] = {}
        self._programs: dict[Config, Program] = {}
        self._flaws: dict[tuple[str, int], list[str]] = defaultdict(list)
        self._verdicts: dict[object, str | None] = {}
        self._may_be_crowded = True
        self._outputs: Outputs

    def run(self) -> tuple[Config, list[Trial]]:
        """Leaves the arguments as they were, whatever happens."""
        space, measures = self._space, self._hints.budget != 0
        ranking = self._ranking()
        reference = favourite = self._first_usable(ranking)
        if space.reference:
            reference = self._first_usable([self._favourite_with(space.reference)])
        program = self._program(reference)
        can_run = space.block_count(reference.blocks) and not program.translation.has_hidden_effects
        if not can_run or not (measures or self._is_doubtful or favourite != reference):
            return reference, []

        first = list(dict.fromkeys([reference, favourite, *(ranking if measures else ())]))
        first = self._build(first[: max(self._compilers(), 2)])
        # A run of no programs turns down a read-only array before anything is restored to it.
        program.run(self._arguments, (0,), 1, checks=self._is_doubtful)
        self._outputs = Outputs(program, self._arguments)
        try:
            self._learn_results(reference, ranking)
            if not measures:
                is_right = favourite == reference or not self._objection(favourite)
                return favourite if is_right else reference, []
            for config in first:
                self._try(config, is_trusted=config == reference)
            self._search(ranking)
            self._warn_of_differences(reference)
            return self._final(), list(self._trials.values())
        finally:
            self._outputs.restore()

    def _warn_of_differences(self, reference: Config) -> None:
        other = next((t.config for t in self._trials.values() if t.rejection == DIFFERS), None)
        if other and not self._space.reference:
            message = (
                f"{self._place}: {other} gives other results than {reference}, which is trusted"
            )
            warnings.warn(f"{message}; name sizes that are right in reference", stacklevel=1)

    def _compilers(self) -> int:
        return min(_core.available_threads(), MOST_COMPILERS)

    def _with_likely_threads(self, blocks: Blocks, vec_size: int) -> Config:
        return Config(
            blocks, vec_size, model.likely_threads(self._space, blocks, self._arguments.array_bytes)
        )

    def _ranking(self) -> list[Config]:
        """One configuration for each build, the model's favourite first."""
        space = self._space
        choices = sorted(map(self._favourite_with, space.block_choices()), key=self._estimate)
        most, widest = (None, None) if self._hints.exhaustive else (SHORTLIST, MOST_VECTORS)
        builds = [
            Config(choice.blocks, vec_size, choice.thread_count)
            for choice in choices[:most]
            for vec_size in space.vec_sizes(choice.blocks)[:widest]
        ]
        return sorted(builds, key=self._estimate)[:most]

    def _estimate(self, config: Config) -> float:
        return model.estimate(self._space, config)

    def _favourite_with(self, blocks: Blocks) -> Config:
        return self._with_likely_threads(
            blocks, self._space.vec_sizes(blocks)[: model.USUAL_VECTORS][-1]
        )

    def _program(self, config: Config) -> Program:
        build = config.with_threads(1)
        if build not in self._programs:
            self._programs[build] = self._program_for(config.blocks, config.vec_size)
        return self._programs[build]

    def _unfit(self, config: Config) -> str | None:
        """Why its blocks do not tile the launch."""
        sizes = tuple(config.blocks.items())
        if sizes not in self._verdicts:
            flaws = self._hopeless(config) or self._space.flaws(config.blocks)
            for name, reason in flaws.items():
                self._flaws[name, config[name]].append(reason)
            self._verdicts[sizes] = next(iter(flaws.values()), None)
        return self._verdicts[sizes]

    def _hopeless(self, config: Config) -> dict[str, str]:
        """Sizes that have failed beside several others are not compiled again to find out."""
        return {
            name: reasons[0]
            for name, size in config.blocks.items()
            if len(reasons := self._flaws.get((name, size), [])) >= MOST_FAILURES
            and config.blocks != self._space.reference
        }

    def _first_usable(self, configs: Sequence[Config]) -> Config:
        """A kernel may refuse sizes, as with a `static_assert`, or a descriptor under 16 bytes."""
        space = self._space
        fallbacks = [*space.widened(space.reference or configs[0].blocks)]
        if space.reference:
            fallbacks.insert(0, space.reference)
        refusals: dict[tuple[int, ...], TritonError] = {}
        for config in [*configs, *map(self._favourite_with, fallbacks)]:
            if (sizes := tuple(config.blocks.values())) not in refusals and not self._unfit(config):
                try:
                    self._program(config)
                    return config
                except TritonError as error:
                    refusals[sizes] = error
        if self._flaws:
            (name, _), reasons = next(iter(self._flaws.items()))
            raise untiled(self._place, name, reasons[0], "at the launch, or in reference")
        raise next(iter(refusals.values()))

    def _build(self, configs: Sequence[Config]) -> list[Config]:
        """Compiles side by side, while nothing is timed. Returns those that Triton accepts."""
        accepted = []
        with ThreadPoolExecutor(self._compilers()) as pool:
            jobs = []
            for config in configs:
                if reason := self._unfit(config):
                    self._trials[config] = Trial(config, math.inf, reason)
                    continue
                try:
                    program = self._program(config)
                except TritonError as error:
                    self._trials[config] = Trial(config, math.inf, _refusal(error))
                    continue
                accepted.append(config)
                for checks in {False, self._is_doubtful}:
                    jobs.append(pool.submit(program.prepare, self._arguments, checks))
            for job in jobs:
                job.result()
        return accepted

    def _run_afresh(self, config: Config) -> None:
        self._outputs.reset()
        checks = self._is_doubtful or _core.wants_checks()
        self._program(config).run(
            self._arguments, self._space.grid(config.blocks), config.thread_count, checks=checks
        )

    def _learn_results(self, reference: Config, ranking: Sequence[Config]) -> None:
        """With no reference from the user, results must not depend on a doubtful block's size."""
        if self._space.reference or not self._is_doubtful:
            self._run_afresh(reference)
            self._outputs.expect_these()
            return
        doubtful = [name for name, role in self._space.layout.roles.items() if role.is_doubtful]
        objection = self._objection(reference, compare=False)
        self._outputs.expect_these()
        for name in doubtful:
            others = (c for c in ranking if c[name] != reference[name] and not self._unfit(c))
            for other in self._build(list(itertools.islice(others, 1))):
                objection = objection or self._objection(other)
        if objection:
            raise HintError(
                f"{self._place}: the kernel is right only for some sizes of "
                f"{' and '.join(doubtful)} (with one, {objection}); "
                "pass one at the launch, or in reference"
            )

    def _objection(self, config: Config, compare: bool = True) -> str | None:
        try:
            self._run_afresh(config)
        except KernelError as error:
            return str(error)
        return DIFFERS if compare and not self._outputs.are_as_expected() else None

    def _time(self, config: Config, samples: int = SAMPLES) -> float:
        program, grid = self._program(config), self._space.grid(config.blocks)
        best = min((trial.seconds for trial in self._trials.values()), default=math.inf)
        least, runs = math.inf, 1
        for sample in range(samples):
            self._outputs.restore(only_if_read=True)
            least = min(least, program.run(self._arguments, grid, config.thread_count, runs))
            if not self._outputs.feed_back:
                runs = math.ceil(SAMPLE_SECONDS / max(least, 1e-7))
            is_long = least > 10 * SAMPLE_SECONDS
            if is_long and (sample >= 1 or least > 1.5 * best or time.monotonic() > self._deadline):
                break
        return least

    def _try(self, config: Config, is_trusted: bool = False) -> None:
        """Times a build for its likely threads, and then for fewer or more while that gains."""
        if not is_trusted and (objection := self._objection(config)):
            self._trials[config] = Trial(config, math.inf, objection)
            return

        def seconds_with(threads: int) -> float:
            variant = config.with_threads(threads)
            if variant not in self._trials:
                self._trials[variant] = Trial(variant, self._time(variant))
            return self._trials[variant].seconds

        counts = self._space.thread_counts(config.blocks)
        is_brief = seconds_with(config.thread_count) < SAMPLE_SECONDS
        if self._hints.exhaustive:
            for threads in counts:
                seconds_with(threads)
        for factor in (2, 0.5) if is_brief or counts[-1] > MOST_COMPILERS else (2,):
            threads = config.thread_count
            while (other := min(max(int(threads * factor), counts[0]), counts[-1])) != threads:
                if seconds_with(other) >= seconds_with(threads):
                    break
                threads = other
        if self._may_be_crowded and (seconds := seconds_with(config.thread_count)) < LONGEST_WAIT:
            self._may_be_crowded = seconds_with(counts[0]) <= seconds

    def _by_build(self) -> dict[Config, float]:
        seconds: dict[Config, float] = {}
        for config, trial in self._trials.items():
            build = config.with_threads(1)
            seconds[build] = min(seconds.get(build, math.inf), trial.seconds)
        return seconds

    def _search(self, ranking: Sequence[Config]) -> None:
        """Takes what the learner expects most of, until rounds bring nothing."""
        patience = 1 if self._hints.budget is None else 4
        idle_rounds = 0
        while time.monotonic() < self._deadline and (
            self._hints.exhaustive or idle_rounds < patience
        ):
            measured = self._by_build()
            best = min(measured.values())
            untried = [
                config
                for config in ranking
                if config.with_threads(1) not in measured
                and not (self._verdicts.get(tuple(config.blocks.items())) or self._hopeless(config))
            ]
            if not untried:
                return
            guesses = _core.guess_losses(
                [self._traits(self._with_likely_threads(c.blocks, c.vec_size)) for c in measured],
                [1 - best / seconds for seconds in measured.values()],
                [self._traits(config) for config in untried],
            )
            hopes = sorted(
                zip((loss - doubt / 2 for loss, doubt in guesses), range(len(untried)), strict=True)
            )
            built = self._build([untried[index] for _, index in hopes[: self._compilers()]])
            best = self._retime_leader()
            for config in built:
                self._try(config)
            gained = min(self._by_build().values()) < (1 - NOTICEABLE) * best
            idle_rounds = 0 if gained else idle_rounds + 1

    def _traits(self, config: Config) -> tuple[dict[str, int], float]:
        return {**config.blocks, "vec_size": config.vec_size}, math.log(self._estimate(config))

    def _retime_leader(self) -> float:
        """A machine's speed drifts, so new trials are compared with a fresh time of the best."""
        leader = min(self._trials.values(), key=lambda trial: trial.seconds)
        seconds = min(leader.seconds, self._time(leader.config, 2))
        self._trials[leader.config] = Trial(leader.config, seconds)
        return seconds

    def _final(self) -> Config:
        """Those that are close are timed in turn, and only those times decide."""
        leaders = sorted(self._trials.values(), key=lambda trial: trial.seconds)[:FINALISTS]
        seconds = {t.config: math.inf for t in leaders if t.seconds < 1.5 * leaders[0].seconds}
        if len(seconds) == 1 or time.monotonic() > self._deadline:
            return leaders[0].config
        end = time.monotonic() + FINAL_SECONDS
        for turn in range(MOST_FINAL_TURNS):
            for config in seconds:
                seconds[config] = min(seconds[config], self._time(config, 2))
            if time.monotonic() > (end if turn else self._deadline):
                break
        self._trials |= {config: Trial(config, value) for config, value in seconds.items()}
        return min(seconds, key=seconds.__getitem__)

"""OpenTuner's default search on a recording. Prints a line of the points tried for each seed.

Usage: python -m bench.tuner.opentuner_search RECORDING SEEDS TRIALS EXCESS
A search ends at a point within EXCESS of the best. One that is proposed again costs no trial.
"""

import logging
import random
import sys
from pathlib import Path

import numpy
import opentuner
from opentuner.api import TuningRunManager
from opentuner.measurement.interface import DefaultMeasurementInterface

from bench.tuner.recording import Recording

PROPOSALS_FOR_A_TRIAL = 10


def search(recording: Recording, seed: int, trials: int, excess: float) -> list[int]:
    random.seed(seed)
    numpy.random.seed(seed)
    knobs = recording.knobs()
    space = opentuner.ConfigurationManipulator(
        [opentuner.IntegerParameter(knob, 0, len(values) - 1) for knob, values in knobs.items()]
    )
    options = opentuner.default_argparser().parse_args(["--database=sqlite://", "--no-dups"])
    interface = DefaultMeasurementInterface(args=options, manipulator=space, project_name="replay")
    manager = TuningRunManager(interface, options)
    tried: list[int] = []
    for _ in range(PROPOSALS_FOR_A_TRIAL * trials):
        if not (request := manager.get_next_desired_result()):
            continue
        ranks = request.configuration.data
        point = recording.point_at({knob: knobs[knob][rank] for knob, rank in ranks.items()})
        manager.report_result(request, opentuner.Result(time=random.choice(recording.times[point])))
        if point not in tried:
            tried.append(point)
        if len(tried) == trials or recording.excess(point) <= excess:
            break
    return tried


if __name__ == "__main__":
    logging.disable()
    opentuner.tuningrunmain.init_logging = lambda: None  # It would leave a file here.
    path, seeds, trials, excess = sys.argv[1:]
    recorded = Recording(Path(path))
    for each in range(1, int(seeds) + 1):
        print(*search(recorded, each, int(trials), float(excess)))

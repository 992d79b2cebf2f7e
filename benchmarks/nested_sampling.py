"""Time doabench's nested sampler beside nestle and dynesty on the second paper's case study.

All three get the same compiled likelihood, prior, number of live points and stopping rule. The peers keep
their other defaults.
"""

import time
from collections.abc import Callable

import dynesty
import nestle
import numpy as np

from benchmarks.timing import heading, row
from doabench.estimators.interface import Data, Problem
from doabench.estimators.nested_sampling import NestedSampling, SamplingOptions
from doabench.estimators.sampling.likelihood import Likelihood
from doabench.model.field import field_of_view
from doabench.model.geometries import build_array
from doabench.model.types import Floats

ROUNDS = 3
OWN_RUNS = 20  # in each round
SNAPSHOTS = 256
LIVE_POINTS = 500
TOLERANCE = 0.1
LOW, HIGH = np.array([0.0, 0.0, -20.0]), np.array([180.0, 90.0, 40.0])  # azimuth, polar angle, SNR

ARRAY = build_array("uca3d", {})
FIELD = field_of_view(ARRAY, {"azimuth": [LOW[0], HIGH[0]], "polar": [LOW[1], HIGH[1]]})


def case_study() -> Data:
    """Sources at (30, 60) and (120, 25) degrees, at 20 dB."""
    random = np.random.default_rng(1)
    draws = random.normal(size=(10, SNAPSHOTS, 2)) @ [1, 1j] / np.sqrt(2)
    return Data.from_snapshots((10 * ARRAY.steering([30, 120], [60, 25]) @ draws[:2] + draws[2:])[None])


def samplers(data: Data) -> dict[str, Callable[[int], float]]:
    """For each sampler, a function from a seed to ln Z."""
    options = SamplingOptions(live_points=LIVE_POINTS, tolerance=TOLERANCE, snr_prior_db=(LOW[2], HIGH[2]))
    estimator = NestedSampling(Problem(ARRAY, 2, FIELD), options)
    likelihood = Likelihood(ARRAY, data.covariance[0], SNAPSHOTS)
    low, span = np.tile(LOW, 2), np.tile(HIGH - LOW, 2)
    dlogz = np.log1p(TOLERANCE)  # the peers' form of the same rule

    def log_likelihood(parameters: Floats) -> float:
        return float(likelihood(parameters.reshape(2, 3, 1))[0])

    def from_cube(point: Floats) -> Floats:
        return low + span * point

    def with_doabench(seed: int) -> float:
        trial = Data.from_covariance(data.covariance, SNAPSHOTS, np.array([seed]))
        return float(estimator.estimate(trial).log_evidence[0])

    def with_nestle(seed: int) -> float:
        random = np.random.RandomState(seed)
        run = nestle.sample(log_likelihood, from_cube, 6, LIVE_POINTS, "multi", dlogz=dlogz, rstate=random)
        return float(run.logz)

    def with_dynesty(seed: int) -> float:
        random = np.random.default_rng(seed)
        sampler = dynesty.NestedSampler(log_likelihood, from_cube, 6, nlive=LIVE_POINTS, rstate=random)
        sampler.run_nested(dlogz=dlogz, print_progress=False)
        return float(sampler.results.logz[-1])

    return {"doabench": with_doabench, "nestle": with_nestle, "dynesty": with_dynesty}


def main() -> None:
    runs = samplers(case_study())
    runs["doabench"](0)  # compiles or loads the kernels
    measured: dict[str, list[tuple[float, float]]] = {name: [] for name in runs}
    for turn in range(ROUNDS):
        for name, run in runs.items():
            for repeat in range(OWN_RUNS if name == "doabench" else 1):
                start = time.process_time()
                log_evidence = run(turn * OWN_RUNS + repeat)
                measured[name].append((time.process_time() - start, log_evidence))
    medians = {name: np.median(rows, axis=0) for name, rows in measured.items()}
    heading("Nested sampling on the case study", ["Sampler", "CPU seconds", "Ratio", "ln Z"])
    for name, (seconds, log_evidence) in medians.items():
        row(name, seconds, seconds / medians["doabench"][0], f"{log_evidence:.2f}")

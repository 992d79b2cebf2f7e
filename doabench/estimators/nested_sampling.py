"""Bayesian directions and source counts by nested sampling.

The method is that of "Nested Sampling: A Case Study in Parameter Estimation", whose equation numbers the
comments here and in `sampling` use. The default likelihood assumes uncorrelated Gaussian sources in white
noise of unknown power, and allows more sources than sensors.
"""

from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from doabench.errors import InputError, Keys, UnsuitableError
from doabench.estimators import needs
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.estimators.sampling.likelihood import Likelihood
from doabench.estimators.sampling.posterior import summarise
from doabench.estimators.sampling.prior import GaussianPrior, UniformPrior
from doabench.estimators.sampling.sampler import Run, Sampler
from doabench.model.coarray import most_sources
from doabench.model.types import Floats

MAX_SOURCES = 32
MAX_BEAMS = 10**5
_MOST_EVALUATIONS = 10**8
_MOST_PRODUCTS = 4 * 10**12
_FEW_SNAPSHOTS = 64
_MARGIN = 2.0  # the log evidence by which a further source must win

Decibels = Annotated[float, Field(ge=-100, le=120)]
Angles = float | tuple[float, ...] | tuple[tuple[float, ...], ...]
Choice = Callable[[Callable[[int], Run]], Run]  # makes runs with any numbers of sources, and picks one


class SamplingOptions(Keys):
    likelihood: Literal["stochastic", "deterministic"] = "stochastic"
    snr_prior_db: tuple[Decibels, Decibels] | None = None
    prior_mean_deg: Angles | None = None
    prior_std_deg: Angles | None = None
    live_points: Annotated[int, Field(ge=50, le=100_000)] | None = None
    tolerance: Annotated[float, Field(ge=1e-9, le=1)] = 0.1
    max_evaluations: Annotated[int, Field(ge=1, le=10**10)] | None = None
    samples: Annotated[int, Field(ge=1, le=10**6)] = 1000

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.snr_prior_db and self.snr_prior_db[0] >= self.snr_prior_db[1]:
            raise ValueError("snr_prior_db must be [low, high], with low below high")
        if self.snr_prior_db and self.likelihood == "deterministic":
            raise ValueError("the deterministic likelihood has no SNRs, so it takes no snr_prior_db")
        if (self.prior_mean_deg is None) != (self.prior_std_deg is None):
            raise ValueError("a Gaussian prior needs both prior_mean_deg and prior_std_deg")
        return self


class NestedSampling(Estimator):
    """Nested sampling: the posterior of the directions, and the evidence for their number."""

    Options = SamplingOptions
    options: SamplingOptions
    counts_sources = True
    batched = False

    def __init__(self, problem: Problem, options: SamplingOptions) -> None:
        super().__init__(problem, options)
        array = problem.array
        told_apart = array.sensors - 1
        if options.likelihood == "stochastic":
            told_apart = most_sources(array, noncircular=False)
        self._most_sources = min(told_apart, MAX_SOURCES)
        needs.at_most(problem, self._most_sources, f"with the {options.likelihood} likelihood on this array")
        self._beams = problem.field_of_view.beams(array)
        if self._beams > MAX_BEAMS:
            raise UnsuitableError(
                f"The field of view holds about {self._beams:.2g} beamwidths, and nested sampling's limit is "
                f"{MAX_BEAMS:.0e}. Narrow field_of_view_deg."
            )
        self._gaussian = None if options.prior_mean_deg is None else self._gaussian_prior()

    def _gaussian_prior(self) -> GaussianPrior:
        dims = self.problem.array.dims
        try:
            means_deg, stds_deg = (
                np.array(angles, float).reshape(-1, 1) if dims == 1 else np.array(angles, float, ndmin=2)
                for angles in (self.options.prior_mean_deg, self.options.prior_std_deg)
            )
            stds_deg = np.broadcast_to(stds_deg, means_deg.shape)
            fits = means_deg.size > 0 and means_deg.shape[1] == dims and stds_deg.min() >= 1e-6
        except ValueError:
            fits = False
        if not fits:
            raise InputError(
                f"On this array, prior_mean_deg is {'an angle' if dims == 1 else '[azimuth, polar]'} or a "
                "list of them. prior_std_deg is one number or has the same form, and is at least 1e-6.",
                ("prior_mean_deg",),
            )
        return GaussianPrior(self.problem.field_of_view, means_deg, stds_deg)

    def estimate(self, data: Data) -> Estimates:
        return self._each_trial(data, lambda run: run(self.problem.sources))

    def estimate_with_count(self, data: Data) -> Estimates:
        if self.options.likelihood == "deterministic":
            raise UnsuitableError(
                "The deterministic likelihood always prefers more sources. Give their number, "
                "or use the stochastic likelihood."
            )
        # With few snapshots, several sources may win together where none would alone.
        reach = 3 if data.length < _FEW_SNAPSHOTS else 1
        return self._each_trial(data, lambda run: self._best_count(run, reach))

    def _best_count(self, run: Callable[[int], Run], reach: int) -> Run:
        """From noise alone, add up to `reach` sources at a time for as long as they clearly win."""
        best = Run(0.0, 0.0, np.empty((0, self.problem.array.dims + 1, 1)), np.ones(1), 0, True)
        for sources in range(1, self._most_sources + 1):
            rival, added = run(sources), sources - len(best.points)
            doubt = 3 * np.hypot(rival.log_evidence_error, best.log_evidence_error)
            if rival.log_evidence > best.log_evidence + max(added * _MARGIN, doubt):
                best = rival
            if not rival.converged or sources - len(best.points) == reach:
                break
        return best

    def _each_trial(self, data: Data, choose: Choice) -> Estimates:
        prior = UniformPrior(self.problem.field_of_view, self._snr_range_db(data.length))
        parts = []
        for index, (covariance, seed) in enumerate(zip(data.covariance, data.seeds, strict=True)):
            if 0 < covariance.trace().real < np.inf:
                likelihood = Likelihood(self.problem.array, covariance, data.length)
                parts.append((np.array([index]), self._trial(likelihood, prior, int(seed), choose)))
        return gathered(parts, len(data), self.problem.array.dims)

    def _trial(self, likelihood: Likelihood, prior: UniformPrior, seed: int, choose: Choice) -> Estimates:
        runs: list[Run] = []  # they share the work limit

        def log_likelihood(points: Floats, level: float) -> Floats:
            parameters = prior.parameters(points)
            if self._gaussian is None:
                return likelihood(parameters, level)
            log_factor = self._gaussian.log_factor(parameters)
            return likelihood(parameters, level - log_factor) + log_factor

        def run(sources: int) -> Run:
            random = np.random.Generator(np.random.SFC64([seed, sources]))
            sampler = Sampler(log_likelihood, sources, prior.periodic, self._live_points(sources), random)
            left = self._work_limit(sources) - sum(earlier.evaluations for earlier in runs)
            runs.append(sampler.run(self.options.tolerance, left))
            return runs[-1]

        chosen = choose(run)
        samples = prior.parameters(chosen.points).transpose(2, 0, 1)
        beam_deg = np.degrees(min(1 / self.problem.array.aperture, 1.0))
        found = summarise(samples, chosen.weights, self.problem.field_of_view, beam_deg, self.options.samples)
        found.per_trial.update(
            log_evidence=np.array([chosen.log_evidence]),
            log_evidence_error=np.array([chosen.log_evidence_error]),
            evaluations=np.array([sum(each.evaluations for each in runs)]),
            converged=np.array([all(each.converged for each in runs)]),
        )
        return found

    def _snr_range_db(self, snapshots: int) -> tuple[float, float] | None:
        """By default, from the faintest source that the data could show to one without noise."""
        if self.options.likelihood == "deterministic":
            return None
        faintest_db = -10 * float(np.log10(self.problem.array.sensors * np.sqrt(snapshots)))
        return self.options.snr_prior_db or (min(-20.0, faintest_db), 100.0)

    def _live_points(self, sources: int) -> int:
        """By default, fewer for many sources, but always enough to come upon a narrow main lobe."""
        return self.options.live_points or max(min(1800 // sources, 500), 160, int(self._beams / 4))

    def _work_limit(self, sources: int) -> int:
        """By default, fewer evaluations where each takes much arithmetic."""
        sensors = self.problem.array.sensors
        products = sources * sensors * (sensors + 5 * sources)
        return self.options.max_evaluations or min(_MOST_EVALUATIONS, _MOST_PRODUCTS // products)

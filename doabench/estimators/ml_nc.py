"""Stochastic maximum likelihood for strictly non-circular sources: real waveforms, each with a phase.

The search always leaves every phase free. A common or given phase is imposed on its result, which is then
fitted again.
"""

from typing import Self

import numpy as np
from pydantic import model_validator

from doabench.errors import InputError, Keys
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.estimators.likelihood.fitting import SearchedLikelihood
from doabench.estimators.likelihood.samples import real_samples
from doabench.estimators.likelihood.scoring import Fit, climb
from doabench.estimators.likelihood.search import FINE
from doabench.model.directions import directions_deg
from doabench.model.fisher import COMMON_PHASE, FIXED_PHASE, FREE_PHASES, PHASE, POWER
from doabench.model.types import Floats


class NoncircularMaximumLikelihood(Estimator):
    """Maximum likelihood for real waveforms such as BPSK, each with its own unknown phase."""

    noncircular = True

    class Options(Keys):
        phase_deg: float | tuple[float, ...] | None = None
        common_phase: bool = False

        @model_validator(mode="after")
        def _one_choice(self) -> Self:
            if self.common_phase and self.phase_deg is not None:
                raise ValueError(
                    "give phase_deg for known phases or common_phase for an unknown one, not both"
                )
            return self

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        if isinstance(options.phase_deg, tuple) and len(options.phase_deg) not in (1, problem.sources):
            message = f"phase_deg needs one value, or one for each of the {problem.sources} sources."
            raise InputError(message, ("phase_deg",))
        self._likelihood = SearchedLikelihood(problem, noncircular=True)

    def correlation_limit(self) -> float:
        return self._likelihood.correlation_limit

    def estimate(self, data: Data) -> Estimates:
        samples, scales = real_samples(data, 1)
        fits = [self._fit(sample, data.length) for sample in samples]
        return self._likelihood.estimates(fits, scales, data.length)

    def _fit(self, sample: Floats, snapshots: int) -> Fit:
        search = self._likelihood.search(sample, snapshots)
        fit = search.best()
        sources, phases = fit.sources, FREE_PHASES
        if self.options.phase_deg is not None:
            order = directions_deg(sources[:, :3], self.problem.array.dims)[:, 0].argsort()
            sources[order, PHASE], phases = np.radians(self.options.phase_deg), FIXED_PHASE
        elif self.options.common_phase:
            mean = sources[:, POWER] @ np.exp(2j * sources[:, PHASE])
            sources[:, PHASE], phases = np.angle(mean) / 2, COMMON_PHASE
        return climb(search.model._replace(phases=phases), sample, sources, fit.noise, FINE)

"""Stochastic maximum likelihood for circular Gaussian sources in white noise.

Sources are taken as uncorrelated, which allows more of them than sensors. Where there are fewer, and a
likelihood-ratio test finds them correlated, their whole covariance is fitted instead.
"""

import numpy as np

from doabench.errors import Keys
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.estimators.likelihood.fitting import SearchedLikelihood
from doabench.estimators.likelihood.samples import real_samples
from doabench.estimators.likelihood.scoring import Fit, climb
from doabench.estimators.likelihood.search import FINE
from doabench.model.fisher import PHASE, POWER

_NEAR_TIE = 15.0  # log likelihood


class MaximumLikelihood(Estimator):
    """Maximum likelihood: any array, more sources than sensors, coherent sources."""

    def __init__(self, problem: Problem, options: Keys) -> None:
        super().__init__(problem, options)
        self._circular = SearchedLikelihood(problem, noncircular=False)
        self._noncircular = SearchedLikelihood(problem, noncircular=True)

    def correlation_limit(self) -> float:
        return self._circular.correlation_limit

    def estimate(self, data: Data) -> Estimates:
        samples, scales = real_samples(data, 2)
        fits = []
        for trial, sample in enumerate(samples):
            search = self._circular.search(sample, data.length)
            fit = search.best()
            fit = climb(search.model, sample, fit.sources, fit.noise, FINE)
            if search.doubtful and data.has_snapshots and (start := self._second_opinion(data, trial)):
                rival = climb(search.model, sample, start.sources, fit.noise, FINE)
                fit = rival if (rival.cost - fit.cost) * data.length < _NEAR_TIE else fit
            fits.append(fit)
        return self._circular.estimates(fits, scales, data.length)

    def _second_opinion(self, data: Data, trial: int) -> Fit | None:
        """If the waveforms turn out to be real, the non-circular fit, which settles near ties.

        Real waveforms correlate by chance twice as much as this likelihood expects, so with few snapshots
        a wrong maximum can be the highest.
        """
        one = data.select(slice(trial, trial + 1))
        sensors = self.problem.array.sensors
        if data.length < 2 * sensors:
            return None
        circular, real = real_samples(one, 2)[0][0], real_samples(one, 1)[0][0]
        evidence = data.length * (np.linalg.slogdet(circular)[1] - np.linalg.slogdet(real)[1])
        if evidence < 3 * sensors * (sensors + 1):  # three times what circular data give
            return None
        fit = self._noncircular.search(real, data.length).best()
        fit.sources[:, POWER] /= 2
        fit.sources[:, PHASE] = 0
        return fit

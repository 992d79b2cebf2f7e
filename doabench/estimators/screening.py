"""Where a sparse iteration starts on a large array: only at the grid points that may hold a source."""

import numpy as np

from doabench.estimators.interface import Problem
from doabench.model.types import Complexes, Floats, Ints

_SPARE_BEAMS = 24


class Screen:
    """Chooses among the directions `vectors`.

    An array has at least as many beams as sensors and a source fills two, which sets the share that is kept.
    """

    def __init__(self, problem: Problem, vectors: Floats) -> None:
        self.everywhere = np.arange(len(vectors))
        self._share = (_SPARE_BEAMS + 2 * problem.sources) / problem.array.sensors
        self.cuts = self._share < 1
        self._response = problem.array.response(vectors) if self.cuts else None

    def promising(self, subspace: Complexes) -> Ints:
        """The points that lie nearest to one trial's signal subspace, which is given as rows."""
        if self._response is None:
            return self.everywhere
        nearness = np.linalg.norm(subspace.conj() @ self._response, axis=0)
        return np.flatnonzero(nearness >= np.quantile(nearness, 1 - self._share))

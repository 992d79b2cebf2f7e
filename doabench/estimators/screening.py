"""Where a sparse iteration starts on a large array: only at the grid points that may hold a source."""

import numpy as np

from doabench.estimators.interface import Problem
from doabench.model.types import Complexes, Floats, Ints

_SPARE_BEAMS = 24


class Screen:
    """Chooses among the directions `vectors`. It keeps two beams for each source, and some to spare."""

    def __init__(self, problem: Problem, vectors: Floats) -> None:
        self.everywhere = np.arange(len(vectors))
        array, self._count = problem.array, problem.sources
        # In two dimensions the aperture is a diagonal, and a flat array's beams widen towards the horizon.
        beams = min(array.sensors, problem.field_of_view.beams(array) / array.dims**2)
        self._share = (_SPARE_BEAMS + 2 * self._count) / beams
        self.cuts = self._share < 1
        self._response = array.response(vectors) if self.cuts else None

    def promising(self, values: Floats, vectors: Complexes) -> Ints:
        """The points nearest to the signal subspace, from falling eigenvalues and eigenvectors as rows.

        With coherent sources or very few snapshots no such subspace stands out, and every point is kept.
        """
        count = self._count
        if self._response is None or not 2 * values[count] < values[count - 1] < 1e9 * values[count + 2]:
            return self.everywhere
        nearness = np.linalg.norm(vectors[:count].conj() @ self._response, axis=0)
        return np.flatnonzero(nearness >= np.quantile(nearness, 1 - self._share))

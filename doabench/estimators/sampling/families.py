"""The error in ln Z that comes from walks not reaching every mode.

A walk starts from a copy of a live point, so the live points fall into families. If walks mix well, chance
alone decides which families grow. If only a few walks find the mode that matters, their families take over,
and ln Z depends on how early that happened. The chance that two points are kin then rises beyond its expected
value, by about the variance that this adds to ln Z (as in particle filters).
"""

import numpy as np

from doabench.model.types import Ints


class Families:
    """The family of each live point, and the largest `excess_kinship` so far."""

    def __init__(self, live_points: int) -> None:
        self.excess_kinship = 0.0
        self._names = np.arange(live_points)
        self._unused_name = live_points
        self._expected_kinship = 0.0

    def renew(self, survivors: Ints, parents: Ints | None) -> None:
        """Keep the survivors, and add children of `parents` among them, or else unrelated points."""
        live, names = len(self._names), self._names[survivors]
        pairs, born = live * (live - 1), live - len(names)
        if parents is None:
            self._names = np.concatenate([names, np.arange(self._unused_name, self._unused_name + born)])
            self._unused_name += born
            self._expected_kinship *= len(names) * (len(names) - 1) / pairs
            return
        self._names = np.concatenate([names, names[parents]])
        self._expected_kinship += (1 - self._expected_kinship) * 2 * born / pairs
        sizes = np.bincount(self._names)
        excess = sizes @ (sizes - 1) / pairs - self._expected_kinship
        self.excess_kinship = max(self.excess_kinship, float(excess / (1 - self._expected_kinship + 1e-12)))

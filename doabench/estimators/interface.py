"""What an estimator is told, what it is given, and what it must provide."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from doabench.errors import Keys, UnsuitableError
from doabench.estimators.estimates import Estimates
from doabench.model.array import Array
from doabench.model.field import FieldOfView
from doabench.model.types import Complexes, Floats, Ints


@dataclass(frozen=True)
class Problem:
    """All that an estimator may know. It never holds the truth."""

    array: Array
    sources: int
    field_of_view: FieldOfView

    @property
    def field_of_view_deg(self) -> tuple[float, float] | dict[str, tuple[float, float]]:
        """The limits as a config gives them."""
        limits = self.field_of_view.limits_deg
        return limits[0] if len(limits) == 1 else {"azimuth": limits[0], "polar": limits[1]}


class Data:
    """A batch of trials: (trials, sensors, snapshots) samples, or only their covariances.

    `seeds` holds one non-negative integer for each trial, for methods that draw random numbers.
    """

    def __init__(self, snapshots: Complexes | None, length: int, seeds: Ints) -> None:
        self._snapshots = snapshots
        self.length = length
        self.seeds = seeds

    @classmethod
    def from_snapshots(cls, snapshots: Complexes, seeds: Ints | None = None) -> Self:
        seeds = np.zeros(len(snapshots), np.int64) if seeds is None else seeds
        return cls(np.ascontiguousarray(snapshots, dtype=complex), snapshots.shape[-1], seeds)

    @classmethod
    def from_covariance(cls, covariance: Complexes, length: int, seeds: Ints | None = None) -> Self:
        data = cls(None, length, np.zeros(len(covariance), np.int64) if seeds is None else seeds)
        data.covariance = np.array(covariance, dtype=complex, order="C")
        return data

    def __len__(self) -> int:
        return len(self.seeds)

    def select(self, trials: Ints | slice) -> Self:
        """Some of the trials."""
        if self._snapshots is None:
            return self.from_covariance(self.covariance[trials], self.length, self.seeds[trials])
        return self.from_snapshots(self._snapshots[trials], self.seeds[trials])

    @property
    def has_snapshots(self) -> bool:
        return self._snapshots is not None

    @property
    def snapshots(self) -> Complexes:
        if self._snapshots is None:
            raise UnsuitableError("This method needs the snapshots themselves, not only their covariance.")
        return self._snapshots

    @cached_property
    def _moments(self) -> tuple[Complexes, Complexes]:
        from doabench.estimators.moments import second_moments  # numba is slow to import

        return second_moments(self.snapshots)

    @cached_property
    def covariance(self) -> Complexes:
        """The mean of y y^H, (trials, sensors, sensors)."""
        return self._moments[0]

    @property
    def pseudo_covariance(self) -> Complexes:
        """The mean of y y^T, which only non-circular sources make non-zero."""
        return self._moments[1]


@dataclass(frozen=True)
class Spectrum:
    """One trial's linear `power` at (points, dims) directions. `stems` marks sparse, separate lines."""

    directions_deg: Floats
    power: Floats
    stems: bool = False


class Estimator:
    """A method, prepared once for a problem and then given batches of trials.

    The first line of a subclass's docstring describes it in `doabench list`. Its constructor raises
    UnsuitableError, with the reason, for a problem that it cannot solve.
    """

    Options: ClassVar[type[Keys]] = Keys
    noncircular: ClassVar[bool] = False
    """Whether it assumes strictly non-circular sources."""
    common_phase: ClassVar[bool] = False
    """Whether it also assumes that they share one phase."""
    counts_sources: ClassVar[bool] = False
    """Whether it has `estimate_with_count`, which `sources: auto` then uses."""

    batched: ClassVar[bool] = True
    """False for a slow method, which the runner then gives one trial at a time."""

    def __init__(self, problem: Problem, options: Any) -> None:
        self.problem = problem
        self.options = options

    def check_snapshots(self, length: int) -> None:
        """Raise UnsuitableError if this many snapshots are too few."""

    def correlation_limit(self) -> float:
        """The largest correlation between sources that the method is built for."""
        return 1.0

    def estimate(self, data: Data) -> Estimates:
        """Each trial's directions, in order. A trial's result never depends on the rest of its batch."""
        raise NotImplementedError

    def estimate_with_count(self, data: Data) -> Estimates:
        """As `estimate`, choosing the number of sources itself. `problem.sources` is then ignored."""
        raise NotImplementedError

    def spectrum(self, data: Data) -> Spectrum | None:
        """The spatial spectrum of the first trial, if the method has one."""
        return None

    def unrefined_grid_deg(self) -> Floats | None:
        """The (points, dims) grid, if the estimates can only ever be its points."""
        return None

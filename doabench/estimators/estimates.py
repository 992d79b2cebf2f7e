"""What an estimator returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.model.types import Floats, Ints


@dataclass(frozen=True)
class Estimates:
    """Directions, (trials, sources, dims), with NaN for a source that was not found.

    What else a method gives is in `per_source`, shaped (trials, sources, ...), and in `per_trial`, shaped
    (trials, ...); each entry is also an attribute. Standard errors are `std_deg` on a line, and otherwise
    `azimuth_std_deg` and `polar_std_deg`. A false `converged` marks a trial that reached a work limit.
    The result for a single trial has no trial axis.
    """

    directions_deg: Floats
    per_source: dict[str, NDArray[Any]] = field(default_factory=dict)
    per_trial: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        for extras in (self.__dict__.get("per_source", {}), self.__dict__.get("per_trial", {})):
            if name in extras:
                return extras[name]
        if name in ("angles_deg", "azimuth_deg", "polar_deg", "elevation_deg"):
            held = "angles_deg" if self.directions_deg.shape[-1] == 1 else "azimuth_deg and polar_deg"
            raise AttributeError(f"This array gives {held}, not {name}.")
        raise AttributeError(f"This method gives no '{name}'.")

    def _angle(self, dims: int, index: int) -> Floats:
        if self.directions_deg.shape[-1] != dims:
            raise AttributeError  # __getattr__ explains
        return self.directions_deg[..., index]

    @property
    def angles_deg(self) -> Floats:
        return self._angle(1, 0)

    @property
    def azimuth_deg(self) -> Floats:
        return self._angle(2, 0)

    @property
    def polar_deg(self) -> Floats:
        return self._angle(2, 1)

    @property
    def elevation_deg(self) -> Floats:
        return 90 - self.polar_deg

    @property
    def count(self) -> Ints:
        """How many sources were found in each trial."""
        return np.asarray(np.isfinite(self.directions_deg[..., 0]).sum(axis=-1))

    def ordered(self) -> "Estimates":
        """The same batch with each trial's sources in order of their first angle, the missing ones last."""
        first = self.directions_deg[..., 0]
        if (first[:, :-1] <= first[:, 1:]).all():
            return self
        order = (
            np.arange(len(self.directions_deg))[:, None],
            first.argsort(kind="stable"),
        )
        per_source = {name: values[order] for name, values in self.per_source.items()}
        return Estimates(self.directions_deg[order], per_source, self.per_trial)

    def trial(self, index: int) -> "Estimates":
        """One trial of a batch."""
        return Estimates(
            self.directions_deg[index],
            {name: values[index] for name, values in self.per_source.items()},
            {name: values[index] for name, values in self.per_trial.items()},
        )


def standard_errors(std_deg: Floats) -> dict[str, Floats]:
    """Name the columns of (trials, sources, dims) standard errors, for `per_source`."""
    names = ["std_deg"] if std_deg.shape[-1] == 1 else ["azimuth_std_deg", "polar_std_deg"]
    return {name: std_deg[..., column] for column, name in enumerate(names)}


def gathered(parts: list[tuple[Ints, Estimates]], trials: int, dims: int, least: int = 0) -> Estimates:
    """Join the estimates for groups of trials, given with their indices, into one batch padded with NaN."""
    widest = max([least, *(part.directions_deg.shape[1] for _, part in parts)])
    whole = Estimates(np.full((trials, widest, dims), np.nan))
    for rows, part in parts:
        sources = part.directions_deg.shape[1]
        whole.directions_deg[rows, :sources] = part.directions_deg
        for name, values in part.per_source.items():
            blank = np.full((trials, widest, *values.shape[2:]), np.nan)
            whole.per_source.setdefault(name, blank)[rows, :sources] = values
        for name, values in part.per_trial.items():
            if name not in whole.per_trial:
                filler = {"f": np.nan, "O": None}.get(values.dtype.kind, name == "converged")
                whole.per_trial[name] = np.full((trials, *values.shape[1:]), filler, values.dtype)
            whole.per_trial[name][rows] = values
    return whole

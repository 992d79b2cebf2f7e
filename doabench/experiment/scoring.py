"""Matching estimates to sources, and the error of each. Every trial counts."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from doabench.model.directions import separation_deg, wrapped_deg
from doabench.model.field import FieldOfView
from doabench.model.truth import evenly_over
from doabench.model.types import Bools, Floats, Ints

_GUESSES = 24  # quadrature points along each angle of a blind guess


@dataclass(frozen=True)
class Scored:
    """A cell's trials, one to a row.

    `matched_deg` is the estimate given to each source, (trials, sources, dims), or NaN. `errors_deg` is the
    great-circle error, (trials, sources), with a missing source charged a blind guess. `found` is the
    number of estimates. `seconds` is NaN where the time is not known.
    """

    numbers: Ints
    truth_deg: Floats
    matched_deg: Floats
    errors_deg: Floats
    found: Ints
    resolved: Bools
    converged: Bools
    seconds: Floats

    @property
    def squared_error_deg2(self) -> Floats:
        """Each trial's mean over its sources. The RMSE is the root of the mean of these."""
        return np.asarray((self.errors_deg**2).mean(axis=1))

    @property
    def failed(self) -> Bools:
        return np.asarray(self.found < self.truth_deg.shape[1])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def score(
    numbers: Ints,
    truth_deg: Floats,
    estimates_deg: Floats,
    field: FieldOfView,
    converged: Bools,
    seconds: Floats,
) -> Scored:
    """Score (trials, any number, dims) estimates, in order and padded with NaN, as the store holds them."""
    found = np.isfinite(estimates_deg[..., 0]).sum(axis=1)
    matched = _matched(truth_deg, estimates_deg, found)
    errors = separation_deg(matched, truth_deg)
    resolved = (errors < _smallest_separation_deg(truth_deg)[:, None] / 2).all(axis=1)
    resolved &= found == truth_deg.shape[1]
    missed = np.isnan(errors)
    errors[missed] = blind_errors_deg(truth_deg[missed], field)[:, 0]
    return Scored(numbers, truth_deg, matched, errors, found, resolved, converged, seconds)


def signed_errors_deg(scored: Scored) -> Floats:
    """Estimate less truth in each angle, (trials, sources, dims), with azimuth wrapped. NaN if missing."""
    errors = scored.matched_deg - scored.truth_deg
    if errors.shape[-1] == 2:
        errors[..., 0] = wrapped_deg(errors[..., 0])
    return errors


def blind_errors_deg(truth_deg: Floats, field: FieldOfView) -> Floats:
    """The RMS error of a guess that is uniform over the field of view, for (sources, dims) directions.

    The columns are the great-circle error and, in two dimensions, the azimuth and polar errors.
    """
    limits = np.array(field.limits_deg)
    if field.dims == 1:
        return np.asarray(np.sqrt(np.ptp(limits) ** 2 / 12 + (truth_deg - limits.mean()) ** 2))
    steps = (np.arange(_GUESSES) + 0.5) / _GUESSES
    guesses = evenly_over(limits, np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2))
    distinct, places = np.unique(truth_deg, axis=0, return_inverse=True)
    errors = np.empty((len(distinct), 3))
    for start in range(0, len(distinct), 100):
        some = distinct[start : start + 100, None]
        parts = (
            separation_deg(some, guesses),
            wrapped_deg(some[..., 0] - guesses[:, 0]),
            some[..., 1] - guesses[:, 1],
        )
        errors[start : start + 100] = np.sqrt(np.square(parts).mean(axis=2)).T
    return np.asarray(errors[places.ravel()])


def _smallest_separation_deg(truth_deg: Floats) -> Floats:
    if truth_deg.shape[2] == 1:
        return np.asarray(np.diff(np.sort(truth_deg[..., 0])).min(axis=1, initial=np.inf))
    smallest = np.full(len(truth_deg), np.inf)
    for source in range(1, truth_deg.shape[1]):
        gaps = separation_deg(truth_deg[:, :source], truth_deg[:, source : source + 1])
        smallest = np.minimum(smallest, gaps.min(axis=1))
    return smallest


def _matched(truth_deg: Floats, estimates_deg: Floats, found: Ints) -> Floats:
    """The assignment with the least squared error. Most trials need no search for it."""
    count, dims = truth_deg.shape[1:]
    if dims == 1:  # on a line, equal numbers of each pair off in order
        choices, settled = truth_deg[..., 0].argsort(axis=1).argsort(axis=1), found == count
    else:  # if every source has a different nearest estimate, nothing can do better
        gaps = (separation_deg(truth_deg[:, source : source + 1], estimates_deg) for source in range(count))
        choices = np.column_stack([np.nan_to_num(each, nan=np.inf).argmin(axis=1) for each in gaps])
        settled = np.diff(np.sort(choices)).all(axis=1)
    matched = np.take_along_axis(estimates_deg, choices[..., None], axis=1)
    matched[~settled] = np.nan
    for trial in np.flatnonzero(~settled & (found > 0)):
        from scipy.optimize import linear_sum_assignment

        estimates = estimates_deg[trial, : found[trial]]
        sources, chosen = linear_sum_assignment(separation_deg(truth_deg[trial, :, None], estimates) ** 2)
        matched[trial, sources] = estimates[chosen]
    return matched

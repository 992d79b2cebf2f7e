"""From weighted posterior samples to directions, credible intervals and a small set of samples to keep."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.estimators.estimates import Estimates, standard_errors
from doabench.model.directions import unit_vectors, wrapped_deg
from doabench.model.field import FieldOfView
from doabench.model.types import Bools, Floats

_LEVELS = np.array([0.5, 0.16, 0.84, 0.025, 0.975])
_MOST_SWEEPS = 10
_CANDIDATES = 24


def summarise(samples: Floats, weights: Floats, field: FieldOfView, beam_deg: float, keep: int) -> Estimates:
    """A batch of one trial, from (samples, sources, parameters): angles in degrees, then any SNR in dB."""
    dims = field.dims
    samples = _matched(samples, weights, dims)
    centres_deg = np.empty((samples.shape[1], dims))
    quantiles = np.empty((1, *samples.shape[1:], len(_LEVELS)))
    for k, source in enumerate(samples.transpose(1, 0, 2)):
        near = _main_mode(source[:, :dims], weights, beam_deg)
        if field.full_circle:
            middle_deg = np.angle(weights[near] @ np.exp(1j * np.radians(source[near, 0])), deg=True)
            source[:, 0] = middle_deg + wrapped_deg(source[:, 0] - middle_deg)
        quantiles[0, k] = _quantiles(source, weights)
        centres_deg[k] = (quantiles[0, k] if near.all() else _quantiles(source[near], weights[near]))[
            :dims, 0
        ]
        turns_deg = 360 * (centres_deg[k, 0] // 360) if dims == 2 else 0.0
        for values in (source.T, quantiles[0, k], centres_deg[k]):
            values[0] -= turns_deg
    order = centres_deg[:, 0].argsort()
    angles_deg, quantiles = samples[:, order, :dims], quantiles[:, order]

    variance = np.tensordot(weights, (angles_deg - np.tensordot(weights, angles_deg, 1)) ** 2, 1)
    per_source = standard_errors(np.sqrt(variance)[None])
    for column, prefix in enumerate([""] if dims == 1 else ["azimuth_", "polar_"]):
        per_source[f"{prefix}interval68_deg"] = quantiles[:, :, column, 1:3]
        per_source[f"{prefix}interval95_deg"] = quantiles[:, :, column, 3:5]
    if samples.shape[2] > dims:
        per_source["snr_db"] = quantiles[:, :, dims, 0]
    # Systematic resampling: a sample is kept as often as its weight spans a multiple of 1 / keep.
    repeats = np.diff(np.rint(keep * weights.cumsum()), prepend=0)
    kept = {"samples_deg": _boxed(angles_deg[repeats > 0]), "weights": _boxed(repeats[repeats > 0] / keep)}
    return Estimates(centres_deg[None, order], per_source, kept)


def _matched(samples: Floats, weights: Floats, dims: int) -> Floats:
    """Exchange sources within samples until each is nearest to its like, in units of that source's spread."""
    samples, vectors = samples.copy(), unit_vectors(samples[..., :dims])
    for _ in range(_MOST_SWEEPS):
        means = np.tensordot(weights, vectors, 1)
        precisions = 1 / (np.tensordot(weights, (vectors - means) ** 2, 1).sum(axis=1) + 1e-30)
        # On a sphere, the part of precision * |vector - mean|^2 that depends on the vector is linear in it.
        pulls, settled = precisions[:, None] * means, True
        for i, j in combinations(range(len(means)), 2):
            swap = np.flatnonzero((vectors[:, j] - vectors[:, i]) @ (pulls[i] - pulls[j]) > 0)[:, None]
            settled &= not swap.size
            for values in (samples, vectors):
                values[swap, [i, j]] = values[swap, [j, i]]
        if settled:
            break
    return samples


def _main_mode(directions_deg: Floats, weights: Floats, beam_deg: float) -> Bools:
    """The heaviest group of samples within a beamwidth of one of them.

    A source's estimate is their median. A mean over all samples would fall between two modes.
    """
    vectors = unit_vectors(directions_deg)
    tried = weights.cumsum().searchsorted((np.arange(_CANDIDATES) + 0.5) / _CANDIDATES)
    near = vectors[tried] @ vectors.T > np.cos(np.radians(beam_deg))
    return np.asarray(near[(near @ weights).argmax()])


def _quantiles(samples: Floats, weights: Floats) -> Floats:
    """(samples, parameters) to (parameters, levels)."""
    result = np.empty((samples.shape[1], len(_LEVELS)))
    for row, values in zip(result, samples.T, strict=True):
        order = values.argsort()
        below = weights[order].cumsum() - weights[order] / 2
        row[:] = np.interp(_LEVELS * weights.sum(), below, values[order])
    return result


def _boxed(values: Floats) -> NDArray[Any]:
    box = np.empty(1, object)
    box[0] = values
    return box

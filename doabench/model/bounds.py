"""Cramér-Rao bounds on directions."""

import numpy as np
from numpy.typing import ArrayLike

from doabench.compiled import kernel
from doabench.errors import InputError, suggestion
from doabench.model.array import Array, principal_axes
from doabench.model.directions import unit_vectors
from doabench.model.fisher import (
    COMMON_PHASE,
    FIXED_PHASE,
    FREE_PHASES,
    PHASE,
    POWER,
    among_unknowns,
    fisher_matrix,
    precision_in_span,
    response_rows,
    split_by_span,
    unknown_slots,
    variances,
)
from doabench.model.linalg import real_form
from doabench.model.types import Complexes, Floats

BOUNDS = {
    "stochastic": "Circular Gaussian sources with an unknown covariance",
    "deterministic": "Unknown waveforms",
    "uncorrelated": "Circular Gaussian sources, known to be uncorrelated",
    "noncircular": "Uncorrelated real Gaussian sources, each with an unknown phase",
    "noncircular-common-phase": "Uncorrelated real Gaussian sources that share one unknown phase",
    "noncircular-known-phase": "Uncorrelated real Gaussian sources with known phases",
}
_PHASES = {"noncircular": FREE_PHASES, "noncircular-common-phase": COMMON_PHASE}
_EDGE_ON = 1e-9  # a cosine below this is endfire, or the horizon of a flat array


def bound_variances(
    kind: str,
    array: Array,
    directions_deg: Floats,
    snr: ArrayLike,
    snapshots: int,
    phase_deg: ArrayLike | None = None,
    correlation: Complexes | Floats | None = None,
) -> Floats:
    """The bound in square degrees along each great-circle axis, or NaN where it does not exist.

    `directions_deg` and the result are (trials, sources, dims). The linear `snr` and `phase_deg` broadcast
    to (trials, sources). Only `stochastic` and `deterministic` use the sources' `correlation` matrix.
    """
    if kind not in BOUNDS:
        raise InputError(f"There is no bound '{kind}'. {suggestion(kind, BOUNDS)}")
    trials, count, dims = directions_deg.shape
    rank = 1 if kind.startswith("noncircular") else 2
    correlated = kind in ("stochastic", "deterministic")
    if count == 0 or (correlated and count >= array.sensors):
        return np.full(directions_deg.shape, np.nan)
    sources = np.zeros((trials, count, 5))
    sources[..., :3] = vectors = unit_vectors(directions_deg)
    sources[..., POWER] = np.asarray(snr) * (2 / rank)
    if rank == 1 and phase_deg is not None:
        sources[..., PHASE] = np.radians(phase_deg)
    coupling = np.eye(count * rank)
    if correlated and correlation is not None:
        coupling = real_form(correlation)
    noise = 1e-12 * sources[..., POWER].min() if kind == "deterministic" else 1.0
    phases = _PHASES.get(kind, FIXED_PHASE)
    variance = _variances(array.positions.copy(), sources, coupling, noise, dims, rank, phases, correlated)
    if dims == 1:
        variance /= vectors[..., 2:] ** 2
    variance[~np.isfinite(variance) | _edge_on(array, vectors)[..., None]] = np.nan
    return np.asarray(variance * np.degrees(1) ** 2 / snapshots)


def _edge_on(array: Array, vectors: Floats) -> np.ndarray:
    """Whether a source lies in the line or the plane of the array, where moving it changes nothing."""
    if array.dims == 1:
        return np.asarray(np.abs(vectors[..., 2]) < _EDGE_ON)
    normal = principal_axes(array.positions)[0]
    return np.asarray((np.ptp(array.positions @ normal) < _EDGE_ON) & (np.abs(vectors @ normal) < _EDGE_ON))


@kernel
def _variances(
    positions: Floats,
    sources: Floats,
    coupling: Floats,
    noise_in_span: float,
    dims: int,
    rank: int,
    phases: int,
    correlated: bool,
) -> Floats:
    """For unit noise. The deterministic bound is the stochastic one with no noise inside the span."""
    trials, count = sources.shape[:2]
    signals = count * rank
    slots, unknowns = unknown_slots(count, dims, rank, phases, correlated)
    result = np.zeros((trials, count, dims))
    powers = np.zeros((signals, signals))
    for trial in range(trials):
        table = sources[trial]
        for i in range(signals):
            for j in range(signals):
                powers[i, j] = coupling[i, j] * np.sqrt(table[i // rank, POWER] * table[j // rank, POWER])
        _, inside, outside = split_by_span(response_rows(positions, table, dims, rank), signals)
        partners = powers @ inside[:signals]
        precision = precision_in_span(inside, partners, noise_in_span)[0]
        fisher = fisher_matrix(inside, outside, partners, precision, 1.0, rank, correlated)
        diagonal = variances(among_unknowns(fisher, slots, unknowns))
        for i in range(count * dims):
            result[trial, i % count, i // count] = diagonal[i]
    return result

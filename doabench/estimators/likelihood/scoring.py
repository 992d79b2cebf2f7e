"""Damped Fisher scoring: from a start to the nearest maximum of the likelihood.

The notation is that of `doabench.model.fisher`. A fit's cost is minus its log likelihood per snapshot,
(ln det C + tr(C^-1 S)) / 2, where S is the sample covariance in real form.
"""

from typing import NamedTuple

import numpy as np

from doabench.compiled import kernel, kernel_part
from doabench.estimators.grid import Region, move, step_limits
from doabench.model.fisher import (
    PHASE,
    POWER,
    among_unknowns,
    fisher_matrix,
    precision_in_span,
    response_rows,
    split_by_span,
    unknown_slots,
)
from doabench.model.linalg import dot, lower_inverse, solve
from doabench.model.types import Floats, Ints

AS_IT_IS = np.inf
_MOST_STEPS = 100
_LEAST_POWER = 1e-13  # of the mean power at a sensor


class Model(NamedTuple):
    """What is fitted. If `correlated`, the sources' whole covariance is free."""

    positions: Floats
    region: Region
    rank: int
    phases: int
    correlated: bool
    snapshots: float


class Fit(NamedTuple):
    """A table of sources and a noise power, with the cost, its slope and F over the unknowns there."""

    sources: Floats
    noise: float
    cost: float
    ascent: Floats
    fisher: Floats
    basis: Floats
    precision: Floats


@kernel_part
def _best_covariance(seen: Floats, rest: float, size: int) -> tuple[Floats, float]:
    """The best A'PA in the span, with P >= 0, and the best noise power (Bresler 1988)."""
    values, vectors = np.linalg.eigh(seen)
    noisy = size - len(seen)
    for value in values:
        if value * noisy < rest:
            rest += value
            noisy += 1
    noise = max(rest / noisy, _LEAST_POWER)
    root = np.zeros(seen.shape)
    for i in range(len(seen)):
        for j in range(len(seen)):
            root[i, j] = vectors[i, j] * np.sqrt(max(values[j] - noise, 0.0))
    return root @ root.T, noise


@kernel_part
def _evaluate(model: Model, sample: Floats, sources: Floats, noise: float) -> Fit:
    """The fit at these values. A correlated model finds its own powers, and writes them into `sources`."""
    count, rank, size = len(sources), model.rank, len(sample)
    signals = count * rank
    basis, inside, outside = split_by_span(
        response_rows(model.positions, sources, model.region.dims, rank), signals
    )
    span = len(basis)
    projected = basis @ sample
    seen = projected @ basis.T
    rest = 0.0
    if span < size:
        for i in range(size):
            rest += sample[i, i] - (seen[i, i] if i < span else 0.0)

    partners = np.zeros((signals, span))
    if model.correlated:
        signal, noise = _best_covariance(seen, rest, size)
        unmixing = lower_inverse(inside[:signals])
        partners = unmixing.T @ signal
        powers = partners @ unmixing
        for k in range(count):
            sources[k, POWER] = max(powers[k * rank, k * rank], _LEAST_POWER)
    else:
        for i in range(signals):
            for j in range(span):
                partners[i, j] = sources[i // rank, POWER] * inside[i, j]
    precision, log_det = precision_in_span(inside, partners, noise)
    weighted = precision @ seen
    twice_weighted = weighted @ precision
    cost = log_det + (size - span) * np.log(noise) + rest / noise
    noise_ascent = rest / noise - (size - span)
    for i in range(span):
        cost += weighted[i, i]
        noise_ascent += noise * (twice_weighted[i, i] - precision[i, i])
        for j in range(span):
            twice_weighted[i, j] -= precision[i, j]

    # The slope along a parameter is x C^-1 (S - C) C^-1 b', in its parts inside and outside the span.
    pull_inside, pull_outside = partners @ twice_weighted, partners @ precision @ projected
    slots, unknowns = unknown_slots(count, model.region.dims, rank, model.phases, model.correlated)
    ascent = np.zeros(unknowns)
    for i in range(len(slots) - 1):
        if slots[i] >= 0:
            x, b = i * rank, i % count * rank
            slope = dot(inside[x], pull_inside[b]) + dot(outside[x], pull_outside[b]) / noise
            ascent[slots[i]] += rank * slope * (0.5 if i < count else 1.0)
    if not model.correlated:
        ascent[slots[-1]] = noise_ascent / 2
    fisher = fisher_matrix(inside, outside, partners, precision, noise, rank, model.correlated)
    return Fit(sources, noise, cost / 2, ascent, among_unknowns(fisher, slots, unknowns), basis, precision)


@kernel_part
def _bounded_step(model: Model, fit: Fit, slots: Ints, damping: float) -> Floats:
    """The scoring step. An unknown that would go too far is held at its limit, and the rest solved again."""
    count, dims, unknowns = len(fit.sources), model.region.dims, len(fit.ascent)
    system, target = np.zeros((unknowns, unknowns)), np.zeros(unknowns)
    limits = np.zeros((unknowns, 2))
    for i in range(len(slots)):
        slot, run = slots[i], i // count
        if slot >= 0:
            limits[slot, 0], limits[slot, 1] = -1.0, 1.0
            if run == 0 or i == len(slots) - 1:
                limits[slot, 0], limits[slot, 1] = -0.95, 1e6
            elif run <= dims:
                limits[slot, 0], limits[slot, 1] = step_limits(fit.sources[i % count], run - 1, model.region)
    for i in range(unknowns):
        target[i] = fit.ascent[i]
        for j in range(unknowns):
            system[i, j] = fit.fisher[i, j]
        system[i, i] = system[i, i] * (1 + damping) + 1e-60
    for _ in range(3):
        step = solve(system, target)
        free = True
        for i in range(unknowns):
            held = min(max(step[i], limits[i, 0]), limits[i, 1])
            if held != step[i]:
                free, step[i] = False, held
                for j in range(unknowns):
                    target[j] -= system[j, i] * held
                    system[i, j] = system[j, i] = 0.0
                system[i, i], target[i] = 1.0, held
        if free:
            break
    return step


@kernel_part
def _stepped(model: Model, fit: Fit, slots: Ints, step: Floats) -> tuple[Floats, float]:
    """The sources and noise after a step. C is linear in the powers, so their steps are not exponentiated."""
    sources, dims = fit.sources.copy(), model.region.dims
    count = len(sources)
    for k in range(count):
        move(sources[k], step[k], step[(dims - 1) * count + k], model.region)
        if model.rank == 1 and slots[(1 + dims) * count + k] >= 0:
            sources[k, PHASE] += step[slots[(1 + dims) * count + k]]
        if not model.correlated:
            sources[k, POWER] = max(sources[k, POWER] * (1 + step[slots[k]]), _LEAST_POWER)
    return sources, fit.noise if model.correlated else max(fit.noise * (1 + step[slots[-1]]), _LEAST_POWER)


@kernel
def climb(model: Model, sample: Floats, start: Floats, noise: float, tolerance: float) -> Fit:
    """Step until less than `tolerance` is left to gain in the log likelihood. AS_IT_IS takes no step."""
    slots, _ = unknown_slots(len(start), model.region.dims, model.rank, model.phases, model.correlated)
    sources, damping, promised = start.copy(), 1e-9, 0.0
    fit = Fit(sources, noise, np.inf, np.zeros(0), sources, sources, sources)
    for attempt in range(_MOST_STEPS):
        gained = -1.0
        if promised >= 0:
            tried = _evaluate(model, sample, sources, noise)
            gained = fit.cost - tried.cost
            if gained > 0 or attempt == 0:
                fit = tried
        if tolerance == AS_IT_IS:
            break
        damping = max(damping / 10, 1e-9) if gained > abs(promised) / 4 else max(damping * 10, 1e-2)
        step = _bounded_step(model, fit, slots, damping)
        promised = 0.0
        for i in range(len(step)):
            promised += step[i] * (fit.ascent[i] - dot(fit.fisher[i], step) / 2)
        if abs(promised) * model.snapshots < tolerance:
            break
        sources, noise = _stepped(model, fit, slots, step)
    return fit

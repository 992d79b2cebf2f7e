"""The true directions and phases of the sources in each trial."""

import numpy as np

from doabench.errors import InputError
from doabench.model.directions import directions_deg, unit_vectors
from doabench.model.scene import Scene, Sources
from doabench.model.streams import Stream, generators, uniforms
from doabench.model.types import Floats

_DRAWS_PER_SOURCE = 2000


def true_directions_deg(scene: Scene, trials: range) -> Floats:
    """(trials, sources, dims), with azimuths from 0 to 360."""
    sources, dims = scene.sources, scene.array.dims
    if sources.directions_deg is not None:
        directions = np.tile(sources.directions_deg, (len(trials), 1, 1))
        if sources.offset_deg:
            draws = uniforms(scene.seed, Stream.ANGLES, trials, dims)
            directions += sources.offset_deg * (2 * draws[:, None] - 1)
    elif dims == 1:
        directions = _along_a_line(sources, uniforms(scene.seed, Stream.ANGLES, trials, sources.count))
    else:
        vectors = [_over_a_sphere(sources, each) for each in generators(scene.seed, Stream.ANGLES, trials)]
        directions = directions_deg(np.array(vectors), dims)
    if dims == 2:
        directions[..., 0] %= 360
    return directions


def true_phases_deg(scene: Scene, trials: range) -> Floats:
    """(trials, sources)."""
    shape = (len(trials), scene.sources.count)
    if scene.sources.phase_deg is None:
        return 360 * uniforms(scene.seed, Stream.PHASES, trials, shape[1])
    return np.broadcast_to(scene.sources.phase_deg, shape)


def evenly_over(span_deg: Floats, draws: Floats) -> Floats:
    """Map (..., dims) values from 0 to 1 onto a (dims, 2) span: evenly in angle, or in solid angle."""
    directions = span_deg[:, 0] + draws * (span_deg[:, 1] - span_deg[:, 0])
    if len(span_deg) == 2:
        top, bottom = np.cos(np.radians(span_deg[1]))
        directions[..., 1] = np.degrees(np.arccos(top + draws[..., 1] * (bottom - top)))
    return np.asarray(directions)


def _along_a_line(sources: Sources, draws: Floats) -> Floats:
    """Uniform over the layouts that keep the separation: draw in a shorter span, then put the gaps back."""
    low, high = np.ravel(np.array(sources.span_deg))
    ranks = draws.argsort(axis=1).argsort(axis=1)
    room = high - low - (sources.count - 1) * sources.min_separation_deg
    return np.asarray(low + draws * room + ranks * sources.min_separation_deg)[..., None]


def _over_a_sphere(sources: Sources, generator: np.random.Generator) -> Floats:
    """Unit vectors, each drawn again until it is far enough from those before it."""
    span, closest = np.array(sources.span_deg), np.cos(np.radians(sources.min_separation_deg))
    kept, count = np.empty((sources.count, 3)), 0
    for _ in range(_DRAWS_PER_SOURCE):
        for vector in unit_vectors(evenly_over(span, generator.random((sources.count, 2)))):
            if (kept[:count] @ vector <= closest).all():
                kept[count] = vector
                if (count := count + 1) == sources.count:
                    return kept
    raise InputError(
        f"There is no room for {sources.count} random sources {sources.min_separation_deg:g} degrees apart."
    )

"""Independent draws from an ellipsoid around the live points."""

import math

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.sampling.elementary import cos_sin, log
from doabench.estimators.sampling.labels import relabel, selected
from doabench.model.linalg import cholesky
from doabench.model.types import Bools, Floats

_ENLARGEMENT = 1.5  # of the volume


@kernel
def enclose(points: Floats) -> tuple[Floats, Floats, float]:
    """The centre, lower-triangular axes and log volume of an ellipsoid that holds the points.

    It would hold each point even if shaped by the others alone, so new points like them fall inside too.
    """
    components, width, count = points.shape
    size = components * width
    centre, offsets, scatter = np.zeros(size), np.empty((size, count)), np.zeros((size, size))
    for i in range(size):
        row, total = points[i // width, i % width], 0.0
        for b in range(count):
            total += row[b]
        centre[i] = mean = total / count
        for b in range(count):
            offsets[i, b] = row[b] - mean
        for j in range(i + 1):
            total = 0.0
            for b in range(count):
                total += offsets[i, b] * offsets[j, b]
            scatter[i, j] = total
    axes, leverage = cholesky(scatter), np.zeros(count)
    for i in range(size):
        for j in range(i):
            part = axes[i, j]
            for b in range(count):
                offsets[i, b] -= part * offsets[j, b]
        part = 1 / axes[i, i]
        for b in range(count):
            offsets[i, b] *= part
            leverage[b] += offsets[i, b] ** 2
    most, share = 0.0, count / (count - 1)
    for b in range(count):
        most = max(most, leverage[b])
    radius = share * np.sqrt(most / max(1 - share * most, 1e-12)) * _ENLARGEMENT ** (1 / size)
    log_volume = size / 2 * np.log(np.pi) - math.lgamma(size / 2 + 1)
    for i in range(size):
        for j in range(i + 1):
            axes[i, j] *= radius
        log_volume += np.log(axes[i, i])
    return centre, axes, log_volume


@kernel
def draw_inside(centre: Floats, axes: Floats, noise: Floats, frame: Floats, periodic: Bools) -> Floats:
    """Uniform draws from the part of the ellipsoid that is in the cube and has the frame's labelling.

    `noise` is uniform on [0, 1), with a column for each try and two more rows than the ellipsoid has axes.
    Normal deviates in those dimensions, scaled to unit length, are uniform in a ball of two fewer.
    """
    size, count, width = len(centre), noise.shape[1], len(periodic)
    scale = np.zeros(count)
    for i in range(0, size, 2):  # Box and Muller's method, in place
        for b in range(count):
            square = -log(1 - noise[i, b])
            cos, sin = cos_sin(noise[i + 1, b])
            noise[i, b], noise[i + 1, b] = np.sqrt(square) * cos, np.sqrt(square) * sin
        for j in range(i, min(i + 2, size)):
            for b in range(count):
                scale[b] += noise[j, b] ** 2
    for b in range(count):
        scale[b] = 1 / np.sqrt(scale[b] - log(1 - noise[size + 1, b]))
    points = np.zeros((size // width, width, count))
    for i in range(size):
        row, middle = points[i // width, i % width], centre[i]
        for j in range(i + 1):
            part = axes[i, j]
            for b in range(count):
                row[b] += part * noise[j, b]
        for b in range(count):
            row[b] = middle + row[b] * scale[b]
    return selected(points, relabel(points, frame, periodic))

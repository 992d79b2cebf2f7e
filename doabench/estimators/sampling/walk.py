"""Markov steps within the prior above a likelihood level, for regions that no ellipsoid fits."""

import numpy as np

from doabench.compiled import kernel
from doabench.estimators.sampling.labels import relabel, selected
from doabench.model.types import Bools, Floats

SHIFT_ALL, SHIFT_ONE, REDRAW_ONE = MOVES = range(3)


@kernel
def propose(
    walkers: Floats, guides: Floats, move: int, stride: float, noise: Floats, frame: Floats, periodic: Bools
) -> tuple[Floats, Bools]:
    """The proposals that are worth a likelihood, and which walkers they belong to.

    A shift adds a multiple of the difference of two guides (differential evolution), to every component or to
    one. A redraw takes one component afresh from the prior, which finds separate modes.
    `noise` is uniform on [0, 1), with a row for each coordinate and one more, and a column for each walker.
    """
    components, width, count = walkers.shape
    points, dice = walkers.copy(), noise[width]
    one = int(dice[0] * components)
    if move == REDRAW_ONE:
        _redraw(points[one], guides, noise, dice[1] < 0.7)
        relabel(points, frame, periodic)
        return points, np.ones(count, np.bool_)
    places = guides.shape[2] - count + 1
    first = int(dice[1] * places)
    second = (first + 1 + int(dice[2] * (places - 1))) % places
    factor = stride * 4 ** (dice[3] - 0.5) if move == SHIFT_ALL else min(1.0, 2 * 30 ** -dice[3])
    for k in range(components):
        if move == SHIFT_ALL or k == one:
            for j in range(width):
                head, tail = guides[k, j, first:], guides[k, j, second:]
                for b in range(count):
                    points[k, j, b] += factor * (head[b] - tail[b])
    proper = relabel(points, frame, periodic)
    return selected(points, proper), proper


@kernel
def _redraw(component: Floats, guides: Floats, noise: Floats, with_last: bool) -> None:
    """The last coordinate, typically a strength, is kept, or redrawn only within the guides' range of it."""
    last = len(component) - 1
    low, high = (1.0, 0.0) if last else (0.0, 1.0)
    for k in range(len(guides)):
        for b in range(0, guides.shape[2], 4):
            low, high = min(low, guides[k, last, b]), max(high, guides[k, last, b])
    for b in range(component.shape[1]):
        for j in range(last):
            component[j, b] = noise[j, b]
        if with_last and low <= component[last, b] <= high:
            component[last, b] = low + (high - low) * noise[last, b]


@kernel
def accept(
    walkers: Floats, heights: Floats, owners: Bools, points: Floats, values: Floats, level: float
) -> int:
    """Move the walkers whose proposals lie above the level, and count them."""
    components, width, count = walkers.shape
    tried = moved = 0
    for b in range(count):
        if owners[b]:
            if values[tried] > level:
                heights[b] = values[tried]
                moved += 1
                for k in range(components):
                    for j in range(width):
                        walkers[k, j, b] = points[k, j, tried]
            tried += 1
    return moved

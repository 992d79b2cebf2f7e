"""One labelling for points whose components may be exchanged, and whose coordinates may wrap.

Points are (components, coordinates, points) in the unit cube. Each stands for all of its permutations, so the
sampler works with just one of them. A frame, (2, components, coordinates), says which: it holds a centre and
an inverse variance for each slot, and each slot in turn takes the nearest component that is left. A periodic
coordinate is written within half a turn of its slot's centre.

Any frame gives the same integrals. One that follows the live points keeps them in a single cluster.
"""

import numpy as np

from doabench.compiled import kernel
from doabench.model.types import Bools, Floats


@kernel
def fit_frame(points: Floats) -> Floats:
    """The frame of these points, with the tightest slot first."""
    components, width, count = points.shape
    frame, tightness = np.empty((2, components, width)), np.zeros(components)
    for k in range(components):
        for j in range(width):
            total = squares = 0.0
            for b in range(count):
                total += points[k, j, b]
            for b in range(count):
                squares += (points[k, j, b] - total / count) ** 2
            frame[0, k, j], frame[1, k, j] = total / count, 1 / (squares / count + 1e-32)
            tightness[k] += np.log(frame[1, k, j])
    ordered = np.empty((2, components, width))
    for k in range(components):
        place = 0
        for other in range(components):
            place += tightness[other] > tightness[k] or (tightness[other] == tightness[k] and other < k)
        for j in range(width):
            ordered[0, place, j], ordered[1, place, j] = frame[0, k, j], frame[1, k, j]
    return ordered


@kernel
def relabel(points: Floats, frame: Floats, periodic: Bools) -> Bools:
    """Put points into the frame's labelling, in place. True marks those in the cube that already had it."""
    components, width, count = points.shape
    proper = np.empty(count, np.bool_)
    nearest, distance, faults = np.empty(count), np.empty(count), np.zeros(count)
    for slot in range(components):
        for k in range(slot, components if slot < components - 1 else 0):
            for b in range(count):
                distance[b] = 0.0
            for j in range(width):
                centre, weight, wraps = frame[0, slot, j], frame[1, slot, j], 1.0 * periodic[j]
                for b in range(count):
                    offset = points[k, j, b] - centre
                    distance[b] += weight * (offset - wraps * np.rint(offset)) ** 2
            nearer = 0
            for b in range(count):
                nearer += distance[b] < nearest[b]
            if k == slot:
                nearest, distance = distance, nearest
            elif nearer:
                for b in range(count):
                    if distance[b] < nearest[b]:
                        nearest[b], faults[b] = distance[b], 1.0
                        for j in range(width):
                            points[slot, j, b], points[k, j, b] = points[k, j, b], points[slot, j, b]
        for j in range(width):
            centre, wraps = (frame[0, slot, j], 1.0) if periodic[j] else (0.5, 0.0)
            for b in range(count):
                turns = np.rint(points[slot, j, b] - centre)
                points[slot, j, b] -= wraps * turns
                faults[b] += abs(turns)
    for b in range(count):
        proper[b] = faults[b] == 0
    return proper


@kernel
def selected(points: Floats, wanted: Bools) -> Floats:
    """points[..., wanted]."""
    components, width, count = points.shape
    places, found = np.empty(count, np.uint64), 0
    for b in range(count):
        places[found] = b
        found += wanted[b]
    chosen = np.empty((components, width, found))
    for k in range(components):
        for j in range(width):
            for b in range(found):
                chosen[k, j, b] = points[k, j, places[b]]
    return chosen

"""Adding estimates that were made elsewhere to a results folder."""

import hashlib
from collections.abc import Mapping

import numpy as np

from doabench.errors import InputError
from doabench.estimators.estimates import Estimates
from doabench.experiment.compute import estimates_block
from doabench.experiment.results import Results
from doabench.model.scene import Scene, digest
from doabench.model.truth import true_directions_deg
from doabench.model.types import Floats


def add_outside_estimates(
    results: Results,
    label: str,
    estimates_deg: Mapping[Scene, Floats],
    counts_sources: bool = False,
    seconds: Mapping[Scene, float] | None = None,
) -> Results:
    """Store (trials, any number, dims) estimates of each scene's first trials, and read the folder again.

    NaN marks a missing estimate, and `seconds` is the time of one trial. What this label held for these
    scenes is replaced.
    """
    if any(row.estimator == label and row.method != "imported" for row in results.rows):
        raise InputError(f"The experiment already has an estimator called '{label}'. Choose another label.")
    blocks, cells = [], {}
    for scene, directions in estimates_deg.items():
        found = Estimates(np.ascontiguousarray(directions, dtype=float))
        if not counts_sources and found.count.max() > scene.sources.count:
            raise InputError(
                f"A trial has {found.count.max()} estimates, but only {scene.sources.count} sources."
            )
        time = (seconds or {}).get(scene, np.nan)
        cell = digest(
            [scene.id, counts_sources, time, hashlib.sha256(found.directions_deg.tobytes()).hexdigest()]
        )
        blocks.append(
            estimates_block(cell, 0, true_directions_deg(scene, range(len(directions))), found, time)
        )
        cells[scene.id] = {"cell": cell, "trials": len(directions), "counts_sources": counts_sources}
    for block in blocks:
        results.store.write(block)
    results.store.add_outside(label, cells)
    return Results(results.folder)

"""The regression check: a verdict on each cell of a run, against a baseline."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from doabench.experiment.regression_baseline import Cell, Place
from doabench.experiment.regression_statistics import Errors, evidence_of_loss, holm, same_trials

FEWEST_TRIALS = 20


class Verdict(StrEnum):
    WORSE = "WORSE"
    MISSING = "MISSING"
    UNFINISHED = "UNFINISHED"
    TOO_FEW = "TOO FEW TRIALS"
    BETTER = "better"
    SIMILAR = "similar"
    NEW = "new"
    UNCHANGED = "unchanged"

    @property
    def fails(self) -> bool:
        return self.isupper()


@dataclass(frozen=True)
class Comparison:
    """`old` and `new` are the trials that both sides have. `p_value` allows for the number of tests."""

    point: str
    estimator: str
    verdict: Verdict
    old: Errors | None
    new: Errors | None
    p_value: float = np.nan
    scene_differs: bool = False


def compare(
    baseline: dict[Place, Cell], run: dict[Place, Cell], alpha: float, least_rise: float
) -> list[Comparison]:
    """`alpha` is the chance of any false alarm in the whole comparison."""
    comparisons = [_untested(place, baseline.get(place), run.get(place)) for place in baseline | run]
    pairs = {
        index: (each.old, each.new)
        for index, each in enumerate(comparisons)
        if each.verdict is Verdict.SIMILAR and each.old and each.new
    }
    for verdict, order in ((Verdict.BETTER, -1), (Verdict.WORSE, 1)):
        tests = [
            (index, evidence)
            for index, pair in pairs.items()
            for evidence in evidence_of_loss(pair[::order][0], pair[::order][1], least_rise)
        ]
        adjusted = holm(np.array([evidence.p_value for _, evidence in tests]))
        for (index, evidence), p_value in sorted(
            zip(tests, adjusted, strict=True), key=lambda test: -test[1]
        ):
            if p_value <= alpha and evidence.matters:
                comparisons[index] = replace(comparisons[index], verdict=verdict, p_value=float(p_value))
    return comparisons


def _untested(place: Place, before: Cell | None, after: Cell | None) -> Comparison:
    """A cell that needs the statistical tests is `similar` until they say otherwise."""
    old, new = (cell.errors if cell else None for cell in (before, after))
    if after is None or new is None:
        return Comparison(*place, Verdict.UNFINISHED if after else Verdict.MISSING, old, None)
    if before is None or old is None:
        return Comparison(*place, Verdict.NEW, None, new)
    trials = min(len(old), len(new))
    old, new = old.first(trials), new.first(trials)
    changed = Verdict.SIMILAR if trials >= FEWEST_TRIALS else Verdict.TOO_FEW
    verdict = Verdict.UNCHANGED if same_trials(old, new).all() else changed
    return Comparison(*place, verdict, old, new, scene_differs=before.scene != after.scene)

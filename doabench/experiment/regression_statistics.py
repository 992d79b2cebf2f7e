"""Whether one set of per-trial errors is worse than another, beyond chance and by enough to matter.

Two tests share the work. Squared errors, clipped so that a few outliers cannot drown the rest, show a loss
of precision. The count of gross trials, which are unresolved or beyond the clip, shows new outliers.

Both pair the trials by number. That is most sensitive when the draws are the same, and still valid when
they are not, since without a real change each pair is as likely to fall one way as the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, ndtr

from doabench.model.types import Bools, Floats

_CLIP = 6  # times the median error of both sets together
_LEAST_GROSS_RISE = 0.01
_SAME_DEG = 1e-6
_SAME_SHARE = 1e-4


@dataclass(frozen=True)
class Errors:
    """Each trial's RMS error over its sources, and whether it was resolved."""

    rms_deg: Floats
    resolved: Bools

    def __len__(self) -> int:
        return len(self.rms_deg)

    def first(self, trials: int) -> "Errors":
        return Errors(self.rms_deg[:trials], self.resolved[:trials])

    @property
    def rmse_deg(self) -> float:
        return float(np.sqrt(np.mean(self.rms_deg**2)))


@dataclass(frozen=True)
class Evidence:
    """One test's one-sided p-value, and whether the change that it saw is large enough to matter."""

    p_value: float
    matters: bool


def same_trials(old: Errors, new: Errors) -> Bools:
    """Which paired trials differ by no more than rounding."""
    close = np.isclose(old.rms_deg, new.rms_deg, _SAME_SHARE, _SAME_DEG)
    return np.asarray(close & (old.resolved == new.resolved))


def evidence_of_loss(old: Errors, new: Errors, least_rise: float) -> list[Evidence]:
    """The tests of 'new is worse'. `least_rise` is the smallest relative rise in RMSE that matters."""
    clip = max(_CLIP * float(np.median([old.rms_deg, new.rms_deg])), _SAME_DEG)
    before, after = (np.minimum(errors.rms_deg / clip, 1) ** 2 for errors in (old, new))
    changed = ~same_trials(old, new)
    larger = bool(after.mean() > (1 + least_rise) ** 2 * before.mean())
    evidence = [Evidence(_sign_flip((after - before)[changed]), larger)]
    was_gross, is_gross = (~errors.resolved | (errors.rms_deg > clip) for errors in (old, new))
    mended, broken = int(np.sum(was_gross & ~is_gross)), int(np.sum(is_gross & ~was_gross))
    # With fewer, McNemar's test could not reach any usual level, and would only weaken the others.
    if mended + broken >= 5:
        more = (
            broken - mended >= _LEAST_GROSS_RISE * len(old) or new.rmse_deg > (1 + least_rise) * old.rmse_deg
        )
        evidence.append(Evidence(float(bdtr(mended, mended + broken, 0.5)), more))
    return evidence


def holm(p_values: Floats) -> Floats:
    """P-values adjusted for their number (Holm, 1979)."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _sign_flip(differences: Floats) -> float:
    """The normal tail of the sum under random signs, with a correction for its smallest step."""
    sizes = np.abs(differences[differences != 0])
    return float(ndtr((sizes.min() - differences.sum()) / np.linalg.norm(sizes))) if sizes.size else 1.0

"""A row of the summary, from a cell's scored trials."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import stdtrit

from doabench.experiment.scoring import Scored, blind_errors_deg, signed_errors_deg
from doabench.model.field import FieldOfView

_Z = 1.959964


def statistics(pieces: Iterable[Scored], field: FieldOfView, counts_sources: bool) -> dict[str, Any]:
    """Only sums are kept from each piece, so memory does not grow with the number of trials."""
    sums: dict[str, Any] = defaultdict(int)
    for piece in pieces:
        for name, values in _terms(piece, field).items():
            sums[name] += values.sum(axis=0)
    trials = int(sums["trials"])
    if not trials:
        return {"trials": 0, "failures": 0, "unconverged": 0}
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = rmse_interval(sums["squared"], sums["fourth"], trials)
        resolved_low, resolved_high = share_interval(sums["resolved"], trials)
        seen = sums["seen"] > 0
        bias = sums["drift"][seen] / sums["seen"][seen, None]
        row = {
            "trials": trials,
            "rmse_deg": np.sqrt(sums["squared"] / trials),
            "rmse_low_deg": low,
            "rmse_high_deg": high,
            "bias_deg": np.sqrt((bias**2).sum() / seen.sum()),
            "resolved": sums["resolved"] / trials,
            "resolved_low": resolved_low,
            "resolved_high": resolved_high,
            "rmse_resolved_deg": np.sqrt(sums["squared_resolved"] / sums["resolved"]),
            "failures": sums["failures"],
            "unconverged": sums["unconverged"],
            "ms_per_trial": 1e3 * sums["seconds"] / sums["timed"],
        }
    if field.dims == 2:
        row["rmse_azimuth_deg"], row["rmse_polar_deg"] = np.sqrt(sums["by_angle"] / trials)
    if counts_sources:
        row |= {name: sums[name] / trials for name in ("detection_probability", "misses", "false_alarms")}
    return row


def rmse_interval(total: float, total_of_squares: float, trials: int) -> tuple[float, float]:
    """Student's 95% interval for the logarithm of the mean squared error, which is skewed less."""
    if trials < 2 or total == 0:
        return (np.nan, np.nan) if trials < 2 else (0.0, 0.0)
    relative_error = np.sqrt(max(trials * total_of_squares / total**2 - 1, 0) / (trials - 1))
    factor, rmse = np.exp(stdtrit(trials - 1, 0.975) * relative_error / 2), np.sqrt(total / trials)
    return float(rmse / factor), float(rmse * factor)


def share_interval(count: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    middle = (count + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(count * (trials - count) / trials + _Z**2 / 4) / (trials + _Z**2)
    return float(middle - half) if count else 0.0, float(middle + half) if count < trials else 1.0


def _terms(scored: Scored, field: FieldOfView) -> dict[str, Any]:
    """What each trial adds to the sums."""
    squared, signed = scored.squared_error_deg2, signed_errors_deg(scored)
    missed, surplus = np.isnan(signed[..., 0]), scored.found - scored.truth_deg.shape[1]
    drift = np.nan_to_num(signed)
    if field.dims == 2:
        drift[..., 0] *= np.sin(np.radians(scored.truth_deg[..., 1]))
        signed[missed] = blind_errors_deg(scored.truth_deg[missed], field)[:, 1:]
    return {
        "trials": np.ones_like(scored.numbers),
        "squared": squared,
        "fourth": squared**2,
        "by_angle": (signed**2).mean(axis=1),
        "drift": drift,
        "seen": ~missed,
        "resolved": scored.resolved,
        "squared_resolved": squared * scored.resolved,
        "failures": scored.failed,
        "unconverged": ~scored.converged,
        "seconds": np.nan_to_num(scored.seconds),
        "timed": np.isfinite(scored.seconds),
        "detection_probability": surplus == 0,
        "misses": np.maximum(-surplus, 0),
        "false_alarms": np.maximum(surplus, 0),
    }

"""The prior of one source: its angles, uniform (eq. 7 and 8) or Gaussian in degrees, and its SNR."""

import math

import numpy as np

from doabench.compiled import kernel
from doabench.errors import InputError
from doabench.model.directions import wrapped_deg
from doabench.model.field import FieldOfView
from doabench.model.types import Floats


class UniformPrior:
    """Maps the sampler's unit cube onto the field of view and, if one is given, a range of SNRs."""

    def __init__(self, field: FieldOfView, snr_db: tuple[float, float] | None) -> None:
        self._limits = np.array([*field.limits_deg, *([snr_db] if snr_db else [])], float)
        self.periodic = np.zeros(len(self._limits), bool)
        self.periodic[0] = field.full_circle

    def parameters(self, points: Floats) -> Floats:
        """(sources, coordinates, points) in the cube to degrees and dB."""
        return _stretched(points, self._limits)


class GaussianPrior:
    """An equal mixture of Gaussians, each cut to the field of view, as a factor on the uniform prior.

    Sampling the uniform prior with this factor in the likelihood gives the same evidence and posterior as
    sampling the Gaussians would, and still reaches a source that lies far out in their tails.
    """

    def __init__(self, field: FieldOfView, means_deg: Floats, stds_deg: Floats) -> None:
        """The means and deviations are (Gaussians, dims)."""
        if not (inside := field.contains(means_deg)).all():
            raise InputError(
                f"prior_mean_deg {means_deg[~inside][0].tolist()} is outside the field of view, {field}.",
                ("prior_mean_deg",),
            )
        self._full_circle = field.full_circle
        low, high = np.array(field.limits_deg).T
        self._means_deg, self._stds_deg = means_deg.copy(), stds_deg
        if field.dims == 2:
            middle = (low[0] + high[0]) / 2
            self._means_deg[:, 0] = middle + wrapped_deg(means_deg[:, 0] - middle)
        reach = np.stack([self._means_deg - low, high - self._means_deg])
        if field.full_circle:
            reach[..., 0] = 180
        mass = np.vectorize(math.erf)(reach / (stds_deg * math.sqrt(2))).mean(axis=0)
        heights = (high - low) / (mass * stds_deg * math.sqrt(2 * math.pi))
        self._log_heights = np.log(heights).sum(axis=1, keepdims=True) - math.log(len(means_deg))

    def log_factor(self, parameters: Floats) -> Floats:
        """(sources, coordinates, points) to (points)."""
        offsets = parameters[:, None, : self._means_deg.shape[1]] - self._means_deg[..., None]
        if self._full_circle:
            offsets[:, :, 0] = wrapped_deg(offsets[:, :, 0])
        logs = self._log_heights - ((offsets / self._stds_deg[..., None]) ** 2).sum(axis=2) / 2
        return np.asarray(np.logaddexp.reduce(logs, axis=1).sum(axis=0))


@kernel
def _stretched(points: Floats, limits: Floats) -> Floats:
    result = np.empty(points.shape)
    for k in range(len(points)):
        for j in range(len(limits)):
            low, high = limits[j, 0], limits[j, 1]
            for b in range(points.shape[2]):
                result[k, j, b] = low + (high - low) * points[k, j, b]
    return result

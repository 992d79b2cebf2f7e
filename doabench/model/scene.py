"""A scene: everything that decides the data of a trial, apart from the trial's number."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from doabench.errors import InputError
from doabench.model.array import Array
from doabench.model.field import FieldOfView
from doabench.model.types import Complexes, Floats

Numbers = tuple[float, ...]
Rows = tuple[Numbers, ...]
NONCIRCULAR_SIGNALS = ("real-gaussian", "bpsk", "pam")
SIGNALS = ("gaussian", *NONCIRCULAR_SIGNALS, "qpsk")


def correlation_matrix(given: ArrayLike, count: int, slack: float = 1e-12) -> Complexes:
    """The sources' correlation matrix, from itself or from one coefficient for every pair.

    Rounding may have put an eigenvalue up to `slack` below zero.
    """
    matrix = np.asarray(given, dtype=complex)
    if matrix.ndim == 0:
        upper = np.triu(np.full((count, count), matrix), 1)
        matrix = upper + upper.conj().T + np.eye(count)
    valid = matrix.shape == (count, count) and np.allclose(matrix, matrix.conj().T)
    if not (valid and np.allclose(matrix.diagonal(), 1) and np.linalg.eigvalsh(matrix)[0] > -slack):
        raise InputError(
            f"No sources can have this correlation. A correlation matrix must be {count} by {count}, "
            "symmetric (Hermitian) and positive semi-definite, with ones on the diagonal."
        )
    return matrix


@dataclass(frozen=True)
class Sources:
    """Where the sources are, and what they send.

    Without `directions_deg`, each trial draws them inside `span_deg`. Without `phase_deg`, each trial draws
    the phases. `correlation` is one coefficient for every pair, or the whole matrix.
    """

    count: int
    directions_deg: Rows | None
    span_deg: Rows | None = None
    min_separation_deg: float = 0.0
    offset_deg: float = 0.0
    signal: str = "gaussian"
    phase_deg: Numbers | None = (0.0,)
    correlation: float | Rows = 0.0

    @property
    def moving(self) -> bool:
        """Whether the directions differ from trial to trial."""
        return self.directions_deg is None or self.offset_deg > 0

    @property
    def noncircular(self) -> bool:
        return self.signal in NONCIRCULAR_SIGNALS

    @property
    def correlation_matrix(self) -> Floats:
        return correlation_matrix(self.correlation, self.count).real.copy()

    @property
    def largest_correlation(self) -> float:
        return float(np.abs(self.correlation_matrix - np.eye(self.count)).max())


@dataclass(frozen=True)
class Noise:
    """Gaussian noise whose power, averaged over the sensors, is 1."""

    power_db: Numbers = ()
    """Each sensor's relative power."""
    spread_db: float = 0.0
    """The rise in power from the first sensor to the last."""
    correlation: float = 0.0
    """Between sensors half a wavelength apart; it falls exponentially with distance."""


@dataclass(frozen=True)
class ArrayErrors:
    """Faults that the estimators are not told of. The first three are standard deviations for each trial."""

    gain_db: float = 0.0
    phase_deg: float = 0.0
    position: float = 0.0
    coupling: float = 0.0
    """Between sensors half a wavelength apart; it falls as 1 / distance."""
    coupling_phase_deg: float = 0.0


@dataclass(frozen=True)
class Scene:
    """`snr_db` has one value for each source."""

    array: Array
    field: FieldOfView
    sources: Sources
    snr_db: Numbers
    snapshots: int
    seed: int = 1
    noise: Noise = Noise()
    array_errors: ArrayErrors = ArrayErrors()

    @property
    def snr(self) -> Floats:
        return np.asarray(10 ** (np.array(self.snr_db) / 10))

    @cached_property
    def id(self) -> str:
        """Equal for scenes that give the same trials, on any machine."""
        return digest(self.record())

    def record(self) -> dict[str, Any]:
        """The scene as plain values, with the array by its id."""
        groups = {name: vars(getattr(self, name)) for name in ("sources", "noise", "array_errors")}
        return {
            "array": array_id(self.array),
            "field_of_view_deg": self.field.limits_deg,
            "snr_db": self.snr_db,
            "snapshots": self.snapshots,
            "seed": self.seed,
            **groups,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], array: Array) -> Self:
        values = _frozen(record)
        return cls(
            array,
            FieldOfView(values["field_of_view_deg"]),
            Sources(**values["sources"]),
            values["snr_db"],
            values["snapshots"],
            values["seed"],
            Noise(**values["noise"]),
            ArrayErrors(**values["array_errors"]),
        )


def digest(values: Any) -> str:
    """A hash of plain values that ignores the last bits of a float, which differ between processors."""
    rounded = json.loads(json.dumps(values), parse_float=lambda text: f"{float(text) + 0.0:.12g}")
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:16]


@lru_cache(maxsize=64)
def array_id(array: Array) -> str:
    """Equal for arrays with the same positions."""
    return digest(array.positions.round(10).tolist())


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(item) for name, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value

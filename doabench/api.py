"""The Python interface to arrays, estimators and bounds."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from doabench.errors import InputError, Keys
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator
from doabench.estimators.registry import checked_options, method_class, prepare
from doabench.model.array import Array
from doabench.model.field import FieldOfView, field_of_view
from doabench.model.geometries import build_array
from doabench.model.types import Floats


def array(kind: str, **keys: Any) -> Array:
    """A sensor array, from the same keys as in a config."""
    return build_array(kind, keys)


def estimate() -> None: ...
def crb() -> None: ...

"""A user's function, `estimate(snapshots, problem, **options)`, as an estimator."""

import inspect
import random
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from doabench.errors import InputError, suggestion
from doabench.estimators.estimates import Estimates, gathered
from doabench.estimators.interface import Data, Estimator, Problem
from doabench.estimators.plugin_code import PluginCode, read_code
from doabench.model.directions import in_range
from doabench.model.types import Floats

ENTRY_POINTS = "doabench.estimators"


@dataclass(frozen=True)
class PluginOptions:
    """A plug-in's code, and the keyword arguments that its function is given."""

    code: PluginCode
    keys: dict[str, Any]


def installed_plugins() -> dict[str, str]:
    """The `module:function` behind each name that an installed package offers."""
    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)}


def plugin_address(name: str) -> str | None:
    """The `file.py:function` or `module:function` that a method's name stands for, if it is a plug-in's."""
    if name.endswith(".py"):
        raise InputError(f"Name the function too, as in '{name}:estimate'.", ("method",))
    return name if ":" in name else installed_plugins().get(name)


def plugin_options(address: str, keys: dict[str, Any], folder: Path) -> PluginOptions:
    """Import a plug-in, and check that its function takes these options."""
    depends_on = keys.pop("depends_on", [])
    files = [str(name) for name in (depends_on if isinstance(depends_on, list) else [depends_on])]
    try:
        code = read_code(address, folder, keys, files)
        with redirect_stdout(sys.stderr):
            function = code.load()
    except InputError as error:
        raise InputError(str(error), ("method",)) from None
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {address} failed. {described(error)}", ("method",)) from None
    if function is None:
        raise InputError(f"{address.rpartition(':')[0]} has no function '{code.function}'.", ("method",))
    _check_signature(function, keys, address)
    return PluginOptions(code, keys)


def described(error: BaseException) -> str:
    """An exception in one line, with the last place in a user's code that it passed, or else its origin."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = ("<", sys.prefix, sys.base_prefix, str(Path(__file__).parent.parent))
    theirs = [frame for frame in frames if not frame.filename.startswith(libraries)]
    places = [f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in theirs or frames]
    place = places[-1] if places and not isinstance(error, SyntaxError | BadAnswerError) else ""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}{place}"


class BadAnswerError(ValueError):
    """A plug-in returned something other than directions."""


class Plugin(Estimator):
    """A function of your own."""

    batched = False

    def __init__(self, problem: Problem, options: PluginOptions) -> None:
        super().__init__(problem, options)
        self._function: Any = options.code.load()

    def estimate(self, data: Data) -> Estimates:
        with self.options.code.active():
            found = [self._trial(*trial) for trial in zip(data.snapshots, data.seeds.tolist(), strict=True)]
        if len(found) == 1:
            return found[0]
        return gathered(
            [(np.array([row]), one) for row, one in enumerate(found)], len(found), self.problem.array.dims
        )

    def _trial(self, snapshots: Any, seed: int) -> Estimates:
        """The function gets copies, and seeded global generators, so no trial can affect another."""
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        answer = self._function(snapshots.copy(), self.problem, **deepcopy(self.options.keys))
        return Estimates(_directions(answer, self.problem.array.dims)[None])


def _directions(answer: Any, dims: int) -> Floats:
    """(sources, dims) degrees. NaN stands for a source that was not found."""
    values = np.asarray(getattr(answer, "directions_deg", answer))
    wanted = "angles in degrees" if dims == 1 else "one (azimuth, polar angle) row in degrees for each source"
    shaped = values.squeeze().ndim <= 1 if dims == 1 else values.shape[-1:] == (2,) and values.ndim <= 2
    if values.dtype.kind not in "iuf" or not (shaped or values.size == 0):
        raise BadAnswerError(f"it returned {answer!r:.80}, not {wanted}")
    if values.shape == (2, 2) and isinstance(answer, tuple):
        raise BadAnswerError(
            "it returned a pair of pairs, which may be rows or (azimuths, polar angles). "
            "Return np.column_stack([azimuths, polar_angles])"
        )
    directions = values.astype(float).reshape(-1, dims)
    if not in_range(directions):
        span = "angles from -90 to 90" if dims == 1 else "polar angles from 0 to 180"
        raise BadAnswerError(f"it returned {answer!r:.80}, not {span} degrees")
    return directions


def _check_signature(function: Callable[..., Any], keys: dict[str, Any], address: str) -> None:
    signature = inspect.signature(function)
    options = list(signature.parameters)[2:]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        for name in keys:
            if name not in options:
                raise InputError(f"{address} has no option '{name}'. {suggestion(name, options)}", (name,))
    try:
        signature.bind(None, None, **keys)
    except TypeError as error:
        raise InputError(f"{address} cannot be called as (snapshots, problem, **options): {error}.") from None

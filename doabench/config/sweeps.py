"""The `sweeps` key: from one config to the config of each point."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

from doabench.config.document import mapping, under
from doabench.config.scenes import SceneKeys
from doabench.errors import InputError, Key, suggestion

MAX_POINTS = 10_000
UNSWEPT = "main"
"""The name of the one sweep of a config that has none."""


@dataclass(frozen=True)
class Variant:
    """One point of a sweep: its swept `values`, the `config` with them put in, and where each went."""

    sweep: str
    values: dict[str, Any]
    config: dict[str, Any]
    paths: dict[str, list[Key]]

    @contextmanager
    def blamed(self, name_point: bool) -> Iterator[None]:
        """Point an error about a swept value at the sweep's line. Any other may be told which point it is."""
        try:
            yield
        except InputError as error:
            for name, paths in self.paths.items():
                if any(error.key[: len(path)] == path for path in paths):
                    raise InputError(str(error), ("sweeps", self.sweep, name)) from None
            point = f" (At {point_name(self.sweep, self.values)}.)" if name_point else ""
            raise InputError(f"{error}{point}", error.key) from None

    def value_at(self, paths: list[Key]) -> Any:
        """What this point's config holds for a key that some sweep sets."""
        value: Any = self.config
        try:
            for part in paths[0]:
                value = value[part]
        except (KeyError, TypeError):
            return None
        return value


def variants(sweeps: Any, config: dict[str, Any]) -> list[Variant]:
    """Every point of every sweep. Several keys in one sweep form a grid, in which the last varies fastest."""
    grids = {}
    for name, grid in mapping(sweeps or {}, "sweeps", "{snr: {snr_db: -10:5:20}}").items():
        with under(name):
            grids[name] = _grid(name, grid)
    points = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    if points > MAX_POINTS:
        raise InputError(
            f"The sweeps have {min(points, 1e300):g} points, more than the limit of {MAX_POINTS}."
        )
    found = []
    for sweep, grid in (grids or {UNSWEPT: {}}).items():
        paths = {}
        for name in grid:
            with under(sweep, name):
                paths[name] = _paths(name, config["estimators"])
        for combination in product(*grid.values()):
            values, changed = dict(zip(grid, combination, strict=True)), config
            # A group is set before the keys inside it, whichever comes first in the file.
            for name in sorted(values, key=lambda name: name.count(".")):
                for path in paths[name]:
                    with under(sweep, name):
                        changed = _replaced(changed, path, values[name])
            found.append(Variant(sweep, values, changed, paths))
    return found


def shown(value: Any) -> Any:
    """A swept value for a table: a number stays one, and a list or a group becomes short text."""
    if isinstance(value, dict):
        return " ".join(
            str(item) if name == "kind" else f"{name}={shown(item)}" for name, item in value.items()
        )
    if isinstance(value, list):
        return f"[{', '.join(str(shown(item)) for item in value)}]"
    return str(value).lower() if isinstance(value, bool) else value


def point_name(sweep: str, values: dict[str, Any]) -> str:
    """As in "snr: snr_db=0"."""
    swept = ", ".join(f"{key}={shown(value)}" for key, value in values.items())
    return f"{sweep}: {swept}" if swept else sweep


def _grid(sweep: str, grid: Any) -> dict[str, list[Any]]:
    if not isinstance(grid, dict) or not grid:
        raise InputError(
            f"A sweep has a name, and under it the keys to vary, as in {{name: {{{sweep}: [1, 2]}}}}."
        )
    lists = {name: values if isinstance(values, list) else [values] for name, values in grid.items()}
    for name, values in lists.items():
        if not values:
            raise InputError(f"The sweep over '{name}' has no values.", (name,))
        lists[name] = list({repr(value): value for value in values}.values())
    return lists


def _paths(name: str, estimators: list[dict[str, Any]]) -> list[Key]:
    """Where a dotted key leads. An estimator is named by its label, or all that use a method by its name."""
    top, _, rest = name.partition(".")
    if top != "estimators":
        if top not in SceneKeys.model_fields:
            raise InputError(
                f"'{top}' cannot be swept. {suggestion(top, [*SceneKeys.model_fields, 'estimators'])}"
            )
        return [tuple(name.split("."))]
    for by in ("label", "method"):
        paths: list[Key] = [
            (top, index, *rest.removeprefix(f"{entry[by]}.").split("."))
            for index, entry in enumerate(estimators)
            if rest.startswith(f"{entry[by]}.")
        ]
        if paths and paths[0][2] not in ("label", "method"):
            return paths
    labels = suggestion(rest.rpartition(".")[0], [entry["label"] for entry in estimators])
    raise InputError(f"An estimator's option is swept as estimators.LABEL.OPTION, with its label. {labels}")


def _replaced(group: Any, path: Key, value: Any) -> Any:
    """A copy of `group` with `value` at `path`."""
    if not path:
        return value
    if not isinstance(group, dict | None) and not isinstance(path[0], int):
        raise InputError(f"There is no '{path[0]}' inside {group!r:.60}.")
    copy = group.copy() if group else {}
    copy[path[0]] = _replaced(copy.get(path[0]) if isinstance(copy, dict) else copy[path[0]], path[1:], value)
    return copy

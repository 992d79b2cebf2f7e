"""The summary, rearranged as one sheet for each sweep: points down, estimators and bounds across."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from doabench.experiment.results import Point, Results, Row
from doabench.model.types import Floats
from doabench.report.names import point_text, slugs


@dataclass(frozen=True)
class Sheet:
    """`keys` and `bounds` have one value for each point. `numbers` are (points, estimators), by column."""

    sweep: str
    slug: str
    points: int
    keys: dict[str, list[Any]]
    estimators: list[str]
    numbers: dict[str, Floats]
    bounds: dict[str, Floats]
    partial: bool

    @property
    def along(self) -> str | None:
        """The key for the horizontal axis: numeric if any is, and of those the one with most values."""
        variety = {key: len(set(values)) for key, values in self.keys.items()}
        return max(
            self.keys, key=lambda key: (variety[key] > 1, self.numeric(key), variety[key]), default=None
        )

    def numeric(self, key: str) -> bool:
        return all(isinstance(value, int | float) for value in self.keys[key])

    def facets(self) -> list[tuple[str, "Sheet"]]:
        """A titled sheet for each combination of the keys other than `along`."""
        along, groups = self.along, defaultdict(list)
        for point in range(self.points):
            others = {key: values[point] for key, values in self.keys.items() if key != along}
            groups[point_text(others)].append(point)
        return [
            (
                title,
                replace(
                    self,
                    points=len(points),
                    keys={along: [self.keys[along][point] for point in points]} if along else {},
                    numbers={name: values[points] for name, values in self.numbers.items()},
                    bounds={name: values[points] for name, values in self.bounds.items()},
                ),
            )
            for title, points in groups.items()
        ]


def sheets(results: Results) -> list[Sheet]:
    """Every sheet lists every estimator, so that each has the same look in all the figures."""
    summary = results.summary
    labels = list(dict.fromkeys(row.estimator for row in results.rows))
    own = summary.loc[:, "trials":].columns.drop(["status", "note"])
    columns = {name: summary[name].to_numpy(float) for name in own}
    by_sweep = defaultdict(list)
    for index, row in enumerate(results.rows):
        by_sweep[row.point.sweep].append(index)
    found = []
    for sweep, slug in slugs(results.sweeps).items():
        indices = by_sweep[sweep]
        rows = [results.rows[index] for index in indices]
        points = {id(row.point): row.point for row in rows}
        places = {identity: place for place, identity in enumerate(points)}
        cells = [places[id(row.point)] for row in rows], [labels.index(row.estimator) for row in rows]
        numbers = {name: np.full((len(points), len(labels)), np.nan) for name in columns}
        for name, values in columns.items():
            numbers[name][cells] = values[indices]
        held = {
            name: numbers.pop(column)
            for name, column in zip(results.bounds, results.bound_columns, strict=True)
        }
        keys = {key: [_plain(point, key) for point in points.values()] for key in results.sweeps[sweep]}
        partial = bool((summary["status"].iloc[indices] == "partial").any())
        found.append(
            Sheet(sweep, slug, len(points), keys, labels, numbers, _bounds(held, rows, labels), partial)
        )
    return found


def _plain(point: Point, key: str) -> Any:
    return "default" if point.values[key] is None else point.values[key]


def _bounds(held: dict[str, Floats], rows: list[Row], labels: list[str]) -> dict[str, Floats]:
    """Each bound on the scene's array, and on each other array that estimators use."""
    own = defaultdict(list)
    for row in rows:
        own[row.estimator].append(None if row.scene.id == row.point.scene.id else row.scene.array)
    users = defaultdict(list)
    for label, used in own.items():
        users[tuple(used) if any(used) else ()].append(label)
    kinds = {arrays: {array.kind for array in arrays if array} for arrays in users}
    taken = Counter([*{row.point.scene.array.kind for row in rows}, *chain(*kinds.values())])
    bounds = {}
    for arrays in sorted(users, key=bool):
        # An array goes by its kind, unless another has the same.
        kind = next((kind for kind in kinds[arrays] if taken[kind] == len(kinds[arrays]) == 1), None)
        which = f" ({kind or 'array of ' + users[arrays][0]})" if arrays else ""
        for name, values in held.items():
            merged = np.fmin.reduce(values[:, [labels.index(label) for label in users[arrays]]], axis=1)
            if np.isfinite(merged).any():
                bounds[name + which] = merged
    return bounds


def figures(value: float) -> str:
    """Three significant figures, or a dash for nothing."""
    return "-" if np.isnan(value) else f"{value:#.3g}".rstrip(".") if abs(value) < 999 else f"{value:.0f}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if np.isnan(share):
        return "-"
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"

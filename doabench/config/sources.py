"""The `sources` key of an experiment."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from doabench.config.document import mapping, under
from doabench.config.values import Numbers, NumbersOrRandom, Whole, one_of
from doabench.errors import InputError, Keys
from doabench.estimators.registry import MAX_SOURCES
from doabench.model.array import Array
from doabench.model.directions import ANGLE_NAMES, directions_deg, separation_deg, unit_vectors
from doabench.model.field import FieldOfView, aliases_deg, field_of_view
from doabench.model.scene import SIGNALS, Rows, Sources, correlation_matrix
from doabench.model.types import Floats

_PLACING = ("span_deg", "min_separation_deg", "separation_deg", "centre_deg", "offset_deg")


class _SourceKeys(Keys):
    angles_deg: NumbersOrRandom | None = None
    azimuth_deg: NumbersOrRandom | None = None
    polar_deg: NumbersOrRandom | None = None
    elevation_deg: NumbersOrRandom | None = None
    count: Annotated[Whole, Field(ge=1)] | None = None
    separation_deg: PositiveFloat | None = None
    centre_deg: Numbers | None = None
    span_deg: Any = None
    min_separation_deg: NonNegativeFloat = 0.0
    offset_deg: NonNegativeFloat = 0.0
    signal: Annotated[str, one_of(SIGNALS)] = "gaussian"
    phase_deg: NumbersOrRandom = (0.0,)
    correlation: Any = 0.0


def read_sources(value: Any, array: Array, field: FieldOfView) -> Sources:
    """The sources that these keys describe, for an array with this field of view."""
    if str(value).lower() == "auto":
        raise InputError("A scene has true sources. To count them, write {method: music, sources: auto}.")
    keys = _SourceKeys.checked(mapping(value, "sources", "{angles_deg: [-10, 20]}"), "sources")
    for name in ANGLE_NAMES[3 - array.dims]:
        if getattr(keys, name) is not None:
            wanted = "angles_deg" if array.dims == 1 else "azimuth_deg with polar_deg or elevation_deg"
            raise InputError(f"The sources of a {array.kind} array like this take {wanted}.", (name,))
    given = {name: angles for name in ANGLE_NAMES[array.dims] if (angles := getattr(keys, name)) is not None}
    _check_count(max([keys.count or 0, *map(len, given.values())]))
    if "random" in given.values():
        directions, span = None, _random_span(keys, given, array, field)
        count = _count(keys)
    else:
        fixed = _listed(keys, given, array.dims) if given else _evenly_spaced(keys, array)
        _check_distinct(fixed, next(iter(given), "count"))
        directions, span, count = _rows(fixed), None, len(fixed)
    phases = None if isinstance(keys.phase_deg, str) else per_source(keys.phase_deg, count, "phase_deg")
    with under("correlation"):
        correlation = _correlation(keys.correlation, count)
    return Sources(
        count, directions, span, keys.min_separation_deg, keys.offset_deg, keys.signal, phases, correlation
    )


def per_source(values: tuple[float, ...], count: int, name: str) -> tuple[float, ...]:
    """One value for each source, from one for all or one each."""
    if len(values) not in (1, count):
        raise InputError(
            f"'{name}' has {len(values)} values for {count} sources. Give one value, or one for each source. "
            "To try several in turn, put them under 'sweeps'.",
            (name,),
        )
    return values * (count // len(values))


def check_in_view(sources: Sources, array: Array, field: FieldOfView) -> None:
    """Refuse a source that any trial could put where the estimators do not look."""
    if sources.directions_deg is None:
        span = np.array(sources.span_deg)
        reached, name = np.linspace(span[:, 0], span[:, 1], 361), "span_deg"
    else:
        shifts = sources.offset_deg * np.linspace(-1, 1, 361 if sources.offset_deg else 1)
        reached = (np.array(sources.directions_deg) + shifts[:, None, None]).reshape(-1, array.dims)
        name = (
            "offset_deg"
            if field.contains(np.array(sources.directions_deg)).all()
            else ANGLE_NAMES[array.dims][0]
        )
    outside = reached[~field.contains(reached)]
    if not outside.size:
        return
    worst = outside[np.abs(outside[:, -1]).argmax()]
    aliases = aliases_deg(array, worst[0]) if array.dims == 1 and abs(worst[0]) <= 90 else []
    alike = ", ".join(f"{alias:.4g}" for alias in aliases)
    raise InputError(
        f"A source {'reaches' if sources.moving else 'is at'} {', '.join(f'{angle:g}' for angle in worst)} "
        f"degrees, outside the field of view ({field}). "
        + (f"This array cannot tell it from its aliases at {alike} degrees. " if aliases else "")
        + "Move the source, or set field_of_view_deg.",
        (name,),
    )


def _rows(values: Floats) -> Rows:
    return tuple(map(tuple, values.tolist()))


def _check_count(count: int) -> None:
    if count > MAX_SOURCES:
        raise InputError(f"{count} sources are more than the limit of {MAX_SOURCES}.")


def _count(keys: _SourceKeys) -> int:
    if keys.count is None:
        raise InputError("These sources need the key 'count'.")
    return keys.count


def _only(keys: _SourceKeys, used: tuple[str, ...], layout: str) -> None:
    for name in _PLACING:
        if getattr(keys, name) and name not in used:
            raise InputError(f"'{name}' has no meaning for {layout}. Remove one or the other.", (name,))


def _listed(keys: _SourceKeys, given: dict[str, Any], dims: int) -> Floats:
    _only(keys, ("offset_deg",), f"sources listed in {next(iter(given))}")
    if len(given) != dims or ANGLE_NAMES[dims][0] not in given:
        raise InputError("Give azimuth_deg with one of polar_deg and elevation_deg.")
    count = max(map(len, given.values()))
    if keys.count not in (None, count):
        raise InputError(
            f"'count' is {keys.count}, but {count} directions are listed. To have them placed for you, "
            "replace the list with separation_deg or span_deg.",
            ("count",),
        )
    directions = np.column_stack([per_source(angles, count, name) for name, angles in given.items()])
    if "elevation_deg" in given:
        directions[:, 1] = 90 - directions[:, 1]
    return directions


def _evenly_spaced(keys: _SourceKeys, array: Array) -> Floats:
    if keys.separation_deg is None:
        if keys.span_deg is None or array.dims == 2:
            raise InputError(
                f"The sources need '{ANGLE_NAMES[array.dims][0]}' (a list, or random), or 'count' with "
                + (
                    "'separation_deg' or 'span_deg'."
                    if array.dims == 1
                    else "'separation_deg' and 'centre_deg'."
                )
            )
        _only(keys, ("span_deg", "offset_deg"), "sources spread evenly over span_deg")
        with under("span_deg"):
            ((low, high),) = field_of_view(array, keys.span_deg).limits_deg
        return (
            np.linspace([low], [high], keys.count or 0)
            if _count(keys) > 1
            else np.array([[(low + high) / 2]])
        )
    _only(keys, ("separation_deg", "centre_deg", "offset_deg"), "sources placed by separation_deg")
    count = keys.count or 2
    steps = keys.separation_deg * (np.arange(count)[:, None] - (count - 1) / 2)
    centre = np.array(keys.centre_deg or [0.0])
    if len(centre) != array.dims:
        wanted = "one angle" if array.dims == 1 else "[azimuth, polar angle]"
        raise InputError(f"On this array, 'centre_deg' must be {wanted}.", ("centre_deg",))
    if array.dims == 1:
        return np.asarray(centre + steps)
    middle, east = unit_vectors(np.array([centre, [centre[0] + 90, 90]]))
    return directions_deg(np.cos(np.radians(steps)) * middle + np.sin(np.radians(steps)) * east, 2).round(9)


def _random_span(keys: _SourceKeys, given: dict[str, Any], array: Array, field: FieldOfView) -> Rows:
    _only(keys, ("span_deg", "min_separation_deg"), "random directions")
    if set(given.values()) != {"random"}:
        raise InputError("Random directions draw both angles. Limit them with 'span_deg'.")
    limits = keys.span_deg
    if array.dims == 2 and isinstance(limits, dict):
        whole = zip(("azimuth", "polar"), field.limits_deg, strict=True)
        limits = {
            name: pair for name, pair in whole if name == "azimuth" or "elevation" not in limits
        } | limits
    with under("span_deg"):
        span = np.array((field if limits is None else field_of_view(array, limits)).limits_deg)
    gap, others = keys.min_separation_deg, _count(keys) - 1
    if array.dims == 1:
        crowded = others * gap >= np.ptp(span)
    else:  # the discs that the other sources forbid must not be able to cover the span
        area = np.ptp(span[0]) / 360 * np.ptp(np.cos(np.radians(span[1])))
        crowded = others * (1 - np.cos(np.radians(min(gap, 180)))) >= 0.95 * area
    if crowded:
        raise InputError(
            f"There is too little room for {keys.count} random sources {gap:g} degrees apart. "
            "Lower min_separation_deg, or widen span_deg.",
            ("min_separation_deg",),
        )
    return _rows(span)


def _check_distinct(directions: Floats, name: str) -> None:
    same = np.argwhere(np.triu(separation_deg(directions[:, None], directions) < 1e-9, 1))
    if same.size:
        raise InputError(f"Sources {same[0, 0]} and {same[0, 1]} are in the same direction.", (name,))


def _correlation(value: Any, count: int) -> float | Rows:
    try:
        given = np.array(value, dtype=float)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.shape not in ((), (count, count)) or not (np.abs(given) <= 1).all():
        raise InputError(
            f"'correlation' must be a number from -1 to 1, or a {count} by {count} matrix of them."
        )
    correlation_matrix(given, count)
    return _rows(given) if given.shape else float(given)

"""What a reader of the numbers should know about a scene, a bound or a method."""

from collections.abc import Iterator

import numpy as np

from doabench.config.methods import Method
from doabench.estimators.interface import Estimator
from doabench.model.directions import separation_deg
from doabench.model.scene import ArrayErrors, Noise, Scene

_ENDFIRE_DEG = 80


def scene_notes(scene: Scene, bounds: tuple[str, ...]) -> Iterator[str]:
    """Where the scene is hard for every method, or breaks what a bound assumes."""
    if _near_endfire(scene):
        yield (
            "A source comes within 10 degrees of endfire, where the array hardly senses a change of angle "
            "and an estimate can flip to the far side. Such errors count in full, and bounds say little."
        )
    sources = scene.sources
    if sources.count > 1 and not sources.directions_deg and not sources.min_separation_deg:
        yield (
            "Random sources can fall arbitrarily close together, so a few trials decide the mean bound and "
            "it does not settle. Set sources.min_separation_deg."
        )
    for names, reason in _broken_assumptions(scene, bounds):
        if names:
            yield f"The scene breaks an assumption of {_bounds_named(names)}: {reason}."


def method_notes(method: Method, estimator: Estimator, scene: Scene) -> Iterator[str]:
    """Where the scene breaks what a method assumes, or flatters it."""
    sources = scene.sources
    if method.kind.noncircular and not sources.noncircular:
        yield f"{method.label} assumes non-circular sources, but the signal is {sources.signal}."
    if sources.largest_correlation > estimator.correlation_limit():
        yield f"{method.label}, with these options, is not built for sources as correlated as these."
    told = getattr(method.options, "phase_deg", None)
    if isinstance(told, float | int) and not _same_phase([told], sources.phase_deg):
        yield f"{method.label} is told a phase of {told:g} degrees, which is not that of every source."
    elif _phases_differ(scene) and (
        method.kind.common_phase or getattr(method.options, "common_phase", False)
    ):
        yield f"{method.label} assumes that the sources share one phase, but theirs differ. ml-nc does not."
    grid = estimator.unrefined_grid_deg()
    if grid is not None and not sources.moving:
        nearest = (separation_deg(grid, direction).min() for direction in np.array(sources.directions_deg))
        if any(distance < 1e-6 for distance in nearest):
            yield (
                f"{method.label} does not refine its peaks, and a source lies on its grid, so its RMSE can "
                "fall below the bound. Refine the peaks, or set sources.offset_deg."
            )


def _bounds_named(names: list[str]) -> str:
    return f"the {', '.join(names)} bound{'s' * (len(names) > 1)}"


def _same_phase(wanted: list[float] | tuple[float, ...], phases_deg: tuple[float, ...] | None) -> bool:
    """A real waveform's phase matters only up to 180 degrees."""
    return phases_deg is not None and bool(
        np.allclose(np.sin(np.radians(np.subtract(phases_deg, wanted[0]))), 0)
    )


def _phases_differ(scene: Scene) -> bool:
    phases_deg = scene.sources.phase_deg
    return scene.sources.count > 1 and not (phases_deg and _same_phase(phases_deg, phases_deg))


def _near_endfire(scene: Scene) -> bool:
    """Beside the axis of a line, or the plane of a horizontal array."""
    sources = scene.sources
    if scene.array.dims == 2 and np.ptp(scene.array.positions[:, 2]):
        return False
    angles = (
        np.array(sources.directions_deg)[:, -1] if sources.directions_deg else np.array(sources.span_deg)[-1]
    )
    return bool((np.abs(np.abs(angles) - 90) - sources.offset_deg < 90 - _ENDFIRE_DEG).any())


def _broken_assumptions(scene: Scene, bounds: tuple[str, ...]) -> Iterator[tuple[list[str], str]]:
    sources = scene.sources
    real = [name for name in bounds if name.startswith("noncircular")]
    circular = [name for name in bounds if name in ("stochastic", "uncorrelated")]
    if scene.array_errors != ArrayErrors():
        yield list(bounds), "the array has errors, and a bound is that of the perfect array"
    if scene.noise != Noise():
        yield (
            list(bounds),
            "the noise is not white, and a bound is that for white noise of the same mean power",
        )
    if sources.largest_correlation:
        yield [name for name in bounds if name in (*real, "uncorrelated")], "the sources are correlated"
    if not sources.noncircular:
        yield real, "the sources are circular, so no method can draw on non-circularity"
    else:
        yield circular, "the sources are non-circular, so a method that uses this can do better"
    if not sources.signal.endswith("gaussian"):
        yield (
            circular + real,
            f"{sources.signal} is not Gaussian, so a method that knows its symbols can do better",
        )
    if _phases_differ(scene):
        yield [name for name in real if "common" in name], "the sources' phases differ"

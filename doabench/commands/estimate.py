"""`doabench estimate`: directions in a measured recording."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from doabench.config.methods import read_method
from doabench.config.shipped import Config, open_config
from doabench.errors import InputError
from doabench.model.directions import ANGLE_NAMES
from doabench.model.field import aliases_deg
from doabench.recordings.measurement import Finding, Measurement, measure
from doabench.report.terminal import note, print_table

_FRAMES = {
    1: "Angles are from broadside, positive towards the higher positions.",
    2: "Azimuth is from +x towards +y, and the polar angle is from +z.",
}


def estimate(config: Config, as_json: bool = False, plot: Path | None = None) -> None:
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"A plot is a .png, .pdf or .svg file, not {plot}.")
    with redirect_stdout(sys.stderr):  # a plug-in may print
        measurement = measure(open_config(config))
    recording, dims = measurement.recording, measurement.field.dims
    records = [_record(finding, measurement) for finding in measurement.findings]
    convention = (
        f"Steering is exp({'+' if recording.steering_sign > 0 else '-'}j 2 pi p.u / wavelength); "
        f"data with the other sign need steering_sign: {-recording.steering_sign:+d}. {_FRAMES[dims]}\n"
        f"The search covered {measurement.field}."
    )
    if as_json:
        print(json.dumps(records, indent=2))
        note(convention)
    else:
        _print(records, measurement)
        print(convention)
    for text in recording.notes:
        note(text)
    for record in records:
        for angle in record.get("angles_deg", []):
            if aliases := ", ".join(f"{alias:.1f}" for alias in aliases_deg(recording.array, angle)):
                note(f"{record['estimator']}: the array cannot tell {angle:.1f} degrees from {aliases}.")
        if record.get("converged") is False:
            note(f"{record['estimator']} reached its work limit before it converged.")
    if plot:
        _plot(measurement, plot)


def _record(finding: Finding, measurement: Measurement) -> dict[str, Any]:
    """One estimator's result as plain values. Sources that it did not find are left out."""
    found = finding.estimates
    columns = {name: getattr(found, name) for name in ANGLE_NAMES[measurement.field.dims]}
    whole = {name: found.per_trial[name] for name in ("converged",) if name in found.per_trial}
    if measurement.recording.length_known:
        columns |= found.per_source
        whole |= {name: value for name, value in found.per_trial.items() if name.startswith("log_evidence")}
    kept = np.isfinite(found.directions_deg[:, 0])
    return {
        "estimator": finding.label,
        **{
            name: np.where(np.isfinite(values), values.astype(object), None)[kept].tolist()
            for name, values in columns.items()
        },
        **{name: value.item() if np.isfinite(value) else None for name, value in whole.items()},
        "steering_sign": measurement.recording.steering_sign,
    }


def _print(records: list[dict[str, Any]], measurement: Measurement) -> None:
    columns = {"Angle": ("angles_deg", "std_deg")}
    if measurement.field.dims == 2:
        columns = {
            "Azimuth": ("azimuth_deg", "azimuth_std_deg"),
            "Polar angle": ("polar_deg", "polar_std_deg"),
            "Elevation": ("elevation_deg", "polar_std_deg"),
        }
    rows = []
    for record in records:
        cells = [
            map(_angle, record[angles], record.get(errors) or [None] * len(record[angles]))
            for angles, errors in columns.values()
        ]
        sources = list(zip(*cells, strict=True)) or [("none found",)]
        rows += [[record["estimator"] * (index == 0), *source] for index, source in enumerate(sources)]
    recording = measurement.recording
    snapshots = (
        f", {recording.data.length} snapshot{'s' * (recording.data.length != 1)}" * recording.length_known
    )
    errors = " +- one standard error" * any("+-" in cell for row in rows for cell in row[1:])
    print_table(
        f"Degrees{errors} ({recording.array.sensors} sensors{snapshots})", ["Estimator", *columns], rows
    )


def _angle(angle: float, error: float | None) -> str:
    if not error:
        return f"{angle:z.3f}"
    decimals = min(6, max(3, 1 - int(np.floor(np.log10(error)))))
    return f"{angle:z.{decimals}f} +- {error:.{decimals}f}"


def _plot(measurement: Measurement, path: Path) -> None:
    from doabench.report.spectra import Trace, View, spectra_figure
    from doabench.report.style import house_style, rendered

    recording = measurement.recording
    traces = [
        Trace(finding.label, finding.estimates.directions_deg, finding.estimator.spectrum(recording.data))
        for finding in measurement.findings
    ]
    if not any(trace.spectrum for trace in traces):
        beam = read_method("bartlett", Path()).prepare(recording.array, 1, measurement.field)
        traces.append(Trace("Bartlett spectrum", traces[0].directions_deg[:0], beam.spectrum(recording.data)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with house_style():
        path.write_bytes(
            rendered(spectra_figure([View("", measurement.field, traces)]), path.suffix[1:].lower())
        )
    note(f"Wrote {path}")

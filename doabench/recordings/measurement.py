"""A config that names a recording, and the directions that its estimators find there."""

from dataclasses import dataclass
from typing import Any

from doabench.config.arrays import read_array
from doabench.config.document import Document, mapping, under
from doabench.config.experiment import estimator_entries
from doabench.config.methods import read_method
from doabench.errors import InputError, Keys, UnsuitableError
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Estimator
from doabench.estimators.plugin import described
from doabench.model.field import FieldOfView, field_of_view
from doabench.recordings.recording import Recording, load_recording
from doabench.recordings.settings import Settings


class _ConfigKeys(Keys):
    array: Any
    recording: Any
    sources: Any
    estimators: Any = "ml"
    field_of_view_deg: Any = None


class _SourceKeys(Keys):
    count: Any


@dataclass(frozen=True)
class Finding:
    """`estimates` are of a single trial, with the sources in order."""

    label: str
    estimator: Estimator
    estimates: Estimates


@dataclass(frozen=True)
class Measurement:
    recording: Recording
    field: FieldOfView
    findings: list[Finding]


def measure(document: Document) -> Measurement:
    """Check the whole config, then run its estimators."""
    with document.located():
        if "recording" not in document.values:
            raise InputError("This config has no 'recording'. For a simulation, use 'doabench run'.")
        keys = _ConfigKeys.checked(document.values, "A recording's config")
        with under("array"):
            array = read_array(keys.array, document.folder)
        with under("recording"):
            given = {"file": keys.recording} if isinstance(keys.recording, str) else keys.recording
            settings = Settings.checked(mapping(given, "recording", "{file: data.npy}"), "recording")
            array_hz = keys.array.get("frequency_hz")
            recording = load_recording(settings, document.folder, array, array_hz and float(array_hz))
        with under("field_of_view_deg"):
            field = field_of_view(recording.array, keys.field_of_view_deg)
        with under("sources"):
            sources = _sources(keys.sources)
        with under("estimators"):
            entries = estimator_entries(keys.estimators)
        prepared, findings = [], []
        for index, entry in enumerate(entries):
            with under("estimators", index):
                method = read_method(entry, document.folder)
                if not recording.length_known and (method.count_rule or isinstance(sources, str)):
                    raise InputError("Counting sources needs the recording's 'snapshots'.")
                try:
                    prepared.append(method.prepare(recording.array, sources, field))
                    prepared[-1].check_snapshots(recording.data.length)
                except UnsuitableError as error:
                    used = f"the {recording.array.sensors} sensors in use"
                    raise InputError(f"{method.label} cannot run on {used}. {error}") from None
        for index, (entry, estimator) in enumerate(zip(entries, prepared, strict=True)):
            with under("estimators", index):
                findings.append(Finding(entry["label"], estimator, _estimates(estimator, recording)))
    return Measurement(recording, field, findings)


def _sources(value: Any) -> int | str:
    count = _SourceKeys.checked(value, "sources").count if isinstance(value, dict) else value
    if isinstance(count, bool) or not isinstance(count, int | str):
        raise InputError("A recording's sources are {count: N}, with a whole number, or auto.")
    return count.lower() if isinstance(count, str) else count


def _estimates(estimator: Estimator, recording: Recording) -> Estimates:
    try:
        return estimator.estimate(recording.data).ordered().trial(0)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The estimator failed. {described(error)}") from None

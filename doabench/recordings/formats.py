"""The file formats of recordings, and what each says about its own samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doabench.config.matrices import BINARY_SUFFIXES, check_size, optional_reader, read_matrix, reading
from doabench.errors import InputError

_MATRICES = (*BINARY_SUFFIXES, ".csv", ".tsv", ".txt")
_AUDIO = (".wav", ".flac")
_SIGMF = (".sigmf", ".sigmf-meta", ".sigmf-data", ".sigmf-collection")


@dataclass(frozen=True)
class Samples:
    """A file's values. Only formats that are made for signals know the rest."""

    values: NDArray[Any]
    sensors_in: str | None = None
    sample_rate_hz: float | None = None
    centre_hz: float | None = None


def read_samples(path: Path, variable: str | None, sensors: int) -> Samples:
    suffix = path.suffix.lower()
    if suffix not in (known := (*_MATRICES, *_AUDIO, *_SIGMF)):
        raise InputError(f"{path} is not named as a recording is. The formats are {', '.join(known)}.")
    if suffix in _MATRICES or variable:
        return Samples(read_matrix(path, variable, sensors))
    with reading(path):
        return _audio(path) if suffix in _AUDIO else _sigmf(path)


def _audio(path: Path) -> Samples:
    with optional_reader("soundfile", path).SoundFile(path) as file:
        check_size(path, (file.frames, file.channels))
        return Samples(file.read(dtype="float32", always_2d=True), "columns", file.samplerate)


def _sigmf(path: Path) -> Samples:
    """A file of interleaved channels, or a collection whose streams are the channels in order."""
    opened = optional_reader("sigmf.sigmffile", path).fromfile(path)
    streams = [opened]
    if hasattr(opened, "get_stream_names"):
        streams = [opened.get_SigMFFile(stream_name=name) for name in opened.get_stream_names()]
    kinds = {
        (len(stream), stream.get_global_field("core:sample_rate"), capture.get("core:frequency"))
        for stream in streams
        for capture in stream.get_captures() or [{}]
    }
    if len(kinds) != 1:
        raise InputError(
            f"The captures in {path} differ in length, sample rate or frequency. Split the file."
        )
    length, rate_hz, centre_hz = kinds.pop()
    check_size(path, (length, sum(stream.get_global_field("core:num_channels", 1) for stream in streams)))
    return Samples(np.column_stack([_captured(stream) for stream in streams]), "columns", rate_hz, centre_hz)


def _captured(stream: Any) -> NDArray[Any]:
    """Captures may have headers between them, which reading the whole file at once would not skip."""
    captures = stream.get_captures()
    if any(capture.get("core:header_bytes") for capture in captures[1:]):
        return np.concatenate([stream.read_samples_in_capture(index) for index in range(len(captures))])
    return np.asarray(stream.read_samples())

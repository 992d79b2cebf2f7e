"""Words for a config's keys and values, and file names for its sweeps."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_KEYS = {
    "snr_db": ("SNR", "dB"),
    "snapshots": ("Snapshots", ""),
    "sources.count": ("Sources", ""),
    "sources.correlation": ("Source correlation", ""),
    "array_errors.position": ("Position error", "wavelengths"),
    "array_errors.gain_db": ("Gain error", "dB"),
    "array_errors.phase_deg": ("Phase error", "degrees"),
    "array.spacing": ("Spacing", "wavelengths"),
}
_UNITS = {"deg": "degrees", "db": "dB", "hz": "Hz"}


def _name_and_unit(key: str) -> tuple[str, str]:
    if key in _KEYS:
        return _KEYS[key]
    *groups, last = key.split(".")
    stem, _, unit = last.rpartition("_")
    words = (stem if unit in _UNITS else last).replace("_", " ")
    owner = ".".join(groups[1:]) if groups[:1] == ["estimators"] else "Noise" * (groups == ["noise"])
    return f"{owner} {words}" if owner else words.capitalize(), _UNITS.get(unit, "")


def axis_label(key: str) -> str:
    """'snr_db' as 'SNR (dB)'."""
    name, unit = _name_and_unit(key)
    return f"{name} ({unit})" if unit else name


def value_text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def point_text(values: Mapping[str, Any]) -> str:
    """{'snr_db': 0, 'snapshots': 50} as 'SNR 0 dB, Snapshots 50'."""
    described = ((*_name_and_unit(key), value_text(value)) for key, value in values.items())
    return ", ".join(f"{name} {value} {unit}".strip() for name, unit, value in described)


def slugs(names: Iterable[str]) -> dict[str, str]:
    """For each name, a different word that any file system, and LaTeX, will take."""
    found: dict[str, str] = {}
    for name in dict.fromkeys(names):
        slug = stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:50].strip("-") or "x"
        count = 1
        while slug in found.values():
            slug = f"{stem}-{(count := count + 1)}"
        found[name] = slug
    return found

"""Scenes from small to large."""

from typing import Any

import numpy as np


def _line(sensors: int, count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    angles = np.linspace(-52, 47, count).tolist()
    return {"kind": "ula", "sensors": sensors}, {"angles_deg": angles, "offset_deg": 3}


def _sky(array: dict[str, Any], count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    azimuth = [(20.3 + 137.5 * source) % 360 for source in range(count)]
    return array, {"azimuth_deg": azimuth, "polar_deg": np.linspace(63.3, 21.7, count).tolist()}


# Name: array and sources, SNR in dB, snapshots, and the grid step that scanning methods are given
CASES = {
    "4 sensors, 1 source": (_line(4, 1), 5, 100, None),
    "16 sensors, 3 sources": (_line(16, 3), 0, 200, None),
    "16 sensors, 3 sources, 2 degree grid": (_line(16, 3), 0, 200, 2.0),
    "16 sensors, 3 sources, 0.1 degree grid": (_line(16, 3), 0, 200, 0.1),
    "16 sensors, 1 source, 1 snapshot": (_line(16, 1), 20, 1, None),
    "16 sensors, 3 sources, 100,000 snapshots": (_line(16, 3), -10, 100_000, None),
    "64 sensors, 25 sources": (_line(64, 25), 0, 500, None),
    "256 sensors, 2 sources": (_line(256, 2), -10, 100, None),
    "256 sensors, 25 sources": (_line(256, 25), 0, 1000, None),
    "circle of 4, 1 source": (_sky({"kind": "uca", "sensors": 4}, 1), 10, 100, None),
    "4 x 4, 3 sources": (_sky({"kind": "ura", "rows": 4, "columns": 4}, 3), 0, 200, None),
    "8 x 8, 10 sources": (_sky({"kind": "ura", "rows": 8, "columns": 8}, 10), 0, 200, None),
    "16 x 16, 3 sources": (_sky({"kind": "ura", "rows": 16, "columns": 16}, 3), 0, 500, None),
}

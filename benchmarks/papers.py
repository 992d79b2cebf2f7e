"""The papers' scenes: each method beside the literal OGSBI-NC, doa-py or cvxpy, on the same snapshots."""

import numpy as np

from benchmarks.peers import peer_ms
from benchmarks.timing import cpu_ms, heading, ours_ms, row, scene
from doabench.model.simulation import simulate
from tests.literal_ogsbi import literal_ogsbi

_COLUMNS = ["Method", "One trial, ms", "In a batch, ms", "Peer, ms", "Peer / one trial", "Peer / batch"]


def _row(where, y, their_ms, method, **options):
    single_ms = float(np.mean([ours_ms(where, trial, method, **options) for trial in y[:8]]))
    batch_ms = ours_ms(where, y, method, **options)
    ratios = (their_ms, their_ms / single_ms, their_ms / batch_ms) if their_ms else ("", "", "")
    row(
        " ".join([method, *(f"{key}={value}" for key, value in options.items())]),
        single_ms,
        batch_ms,
        *ratios,
    )


def eleven_sources() -> None:
    sources = {
        "angles_deg": [*range(-50, 51, 10)],
        "offset_deg": 10,
        "signal": "real-gaussian",
        "phase_deg": 5,
    }
    where = scene({"kind": "nested", "inner": 5, "outer": 5}, sources, 0, 200)
    y = simulate(where, range(100)).snapshots
    literal_ms = cpu_ms(lambda: [literal_ogsbi(trial, 5, 5, 5) for trial in y[:8]], 8)
    heading("11 sources on the nested array, against the literal OGSBI-NC", _COLUMNS)
    _row(where, y, literal_ms, "ogsbi-nc", phase_deg=5)
    _row(where, y[:8], literal_ms, "ogsbi-nc", phase_deg=5, as_printed=True)
    for method in ("ogsbi-nc", "ogsbi-na", "ml", "ml-nc", "ss-music"):
        _row(where, y, literal_ms, method)


def two_sources() -> None:
    where = scene({"kind": "ula", "sensors": 10}, {"angles_deg": [-50, 30], "offset_deg": 10}, 0, 200)
    y = simulate(where, range(200)).snapshots
    heading("Two sources on a 10-sensor line, against doa-py and, for l1-svd, cvxpy", _COLUMNS)
    for method, options in (
        ("music", {"grid_deg": 1}),
        ("music", {"grid_deg": 0.1}),
        ("root-music", {}),
        ("esprit", {}),
        ("l1-svd", {"grid_deg": 1}),
    ):
        _row(where, y, peer_ms(method, where, y, options.get("grid_deg")), method, **options)
    for method in ("ml", "ogsbi", "sbl"):
        _row(where, y, None, method)


def main() -> None:
    eleven_sources()
    two_sources()

"""The papers' scenes: each method beside the literal OGSBI-NC, doa-py or cvxpy, on the same snapshots."""

from benchmarks.peers import peer_job
from benchmarks.timing import heading, one_by_one, ours, row, scene, side_by_side_ms
from doabench.model.simulation import simulate
from tests.literal_ogsbi import literal_ogsbi

_COLUMNS = ["Method", "One trial, ms", "In a batch, ms", "Peer, ms", "Peer / one trial", "Peer / batch"]


def _row(where, y, peer, method, **options):
    estimate = ours(where, method, **options)
    single_ms, batch_ms, their_ms = side_by_side_ms(
        one_by_one(estimate, y[:20]), (lambda: estimate(y), len(y)), peer, budget_s=2
    )
    name = " ".join([method, *(f"{key}={value}" for key, value in options.items())])
    row(name, single_ms, batch_ms, their_ms, their_ms / single_ms, their_ms / batch_ms)


def eleven_sources() -> None:
    sources = {
        "angles_deg": [*range(-50, 51, 10)],
        "offset_deg": 10,
        "signal": "real-gaussian",
        "phase_deg": 5,
    }
    where = scene({"kind": "nested", "inner": 5, "outer": 5}, sources, 0, 200)
    y = simulate(where, range(100)).snapshots
    literal = one_by_one(lambda trial: literal_ogsbi(trial, 5, 5, 5), y[:4])
    heading("11 sources on the nested array, against the literal OGSBI-NC", _COLUMNS)
    _row(where, y, literal, "ogsbi-nc", phase_deg=5)
    _row(where, y[:8], literal, "ogsbi-nc", phase_deg=5, as_printed=True)
    for method in ("ogsbi-nc", "ogsbi-na", "ml", "ml-nc", "ss-music"):
        _row(where, y, literal, method)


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
        _row(where, y, peer_job(method, where, y[:20], options.get("grid_deg")), method, **options)
    for method in ("ml", "ogsbi", "sbl"):
        _row(where, y, None, method)


def main() -> None:
    eleven_sources()
    two_sources()

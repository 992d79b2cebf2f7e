"""Maximum likelihood: it is the maximum, it reaches the bound, and its standard errors are honest."""

import numpy as np
import pytest
from scipy.optimize import minimize
from synthetic import ELEVEN, NESTED, TWO, mean_bound, rmse, snapshots, steering, ula

import doabench
from doabench.model.directions import separation_deg

BOUND = {"ml": "uncorrelated", "ml-nc": "noncircular"}


def ratio_to_bound(method, angles, snr_db, length, trials, array=NESTED, phase_deg=5):
    y, truth = snapshots(array, angles, snr_db, length, trials, phase_deg=phase_deg, offset_deg=10)
    found = doabench.estimate(y, array, len(angles), method)
    return rmse(found, truth) / mean_bound(array, truth, snr_db, length, BOUND[method], phase_deg)


@pytest.mark.parametrize("method", BOUND)
def test_a_general_optimiser_finds_the_same_maximum(method):
    y = snapshots(ula(5), [-20, 15], [0, 6], 100, 1, phase_deg=[10, 70])[0][0]
    z = np.vstack([y, y.conj()]) if method == "ml-nc" else y

    def cost(x):
        a = steering(ula(5), x[:2]) * np.exp(-1j * np.radians(x[5:]))
        a = np.vstack([a, a.conj()]) if method == "ml-nc" else a
        model = a * x[2:4] @ a.conj().T + x[4] * np.eye(len(a))
        return np.linalg.slogdet(model)[1] + np.trace(np.linalg.solve(model, z @ z.conj().T)).real / 100

    best = minimize(cost, [-20, 15, 1, 4, 1, 10, 70], method="BFGS", options={"gtol": 1e-7}).x
    found = doabench.estimate(y, ula(5), 2, method)
    np.testing.assert_allclose(found.angles_deg, best[:2], atol=0.01)
    np.testing.assert_allclose([*found.powers, found.noise_power], best[2:5], rtol=0.005)
    if method == "ml-nc":
        np.testing.assert_allclose(found.phases_deg, best[5:], atol=0.1)


def test_coherent_sources_give_the_concentrated_likelihoods_maximum():
    y, truth = snapshots(ula(8), [10, 20], 20, 200, 200, coherent=True)
    found = doabench.estimate(y, ula(8), 2)
    assert rmse(found, truth) < 0.05

    def cost(angles):
        a, r = steering(ula(8), angles), y[0] @ y[0].conj().T / 200
        basis = np.linalg.qr(a)[0]
        strongest = np.linalg.eigvalsh(basis.conj().T @ r @ basis)
        noise = (np.trace(r).real - strongest.sum()) / 6
        if strongest[0] < noise:
            return np.log(strongest[1]) + 7 * np.log((6 * noise + strongest[0]) / 7)
        return np.log(strongest).sum() + 6 * np.log(noise)

    best = minimize(cost, [10, 20], method="Nelder-Mead", options={"xatol": 1e-5, "fatol": 1e-12}).x
    np.testing.assert_allclose(found.angles_deg[0], best, atol=2e-3)


@pytest.mark.parametrize("snr_db", [-4, 30])
@pytest.mark.parametrize("method", BOUND)
def test_eleven_sources_reach_the_bound(method, snr_db):
    assert ratio_to_bound(method, ELEVEN, snr_db, 200, 150) < 1.1


@pytest.mark.parametrize(
    ("options", "bound"),
    [({"phase_deg": 5}, "noncircular-known-phase"), ({"common_phase": True}, "noncircular-common-phase")],
)
def test_knowledge_of_the_phase_is_used(options, bound):
    y, truth = snapshots(NESTED, ELEVEN, 0, 200, 100, phase_deg=5, offset_deg=10)
    found = doabench.estimate(y, NESTED, 11, "ml-nc", **options)
    assert rmse(found, truth) < 1.1 * mean_bound(NESTED, truth, 0, 200, bound, 5)


@pytest.mark.parametrize("method", BOUND)
def test_two_dimensions_with_honest_errors(method):
    array, directions = doabench.array("uca3d"), [[30, 60], [120, 25], [358, 100]]
    y, truth = snapshots(array, directions, 5, 256, 150, phase_deg=[0, 50, 100])
    found = doabench.estimate(y, array, 3, method)
    keys = {"azimuth_deg": truth[0, :, 0], "polar_deg": truth[0, :, 1], "snr_db": 5, "snapshots": 256}
    bound = doabench.crb(array, kind=BOUND[method], phase_deg=[0, 50, 100], **keys)
    assert separation_deg(found.directions_deg, truth).max() < 4
    np.testing.assert_allclose((found.directions_deg - truth).std(axis=0), bound, rtol=0.2)
    np.testing.assert_allclose(found.azimuth_std_deg.mean(axis=0), bound[:, 0], rtol=0.05)
    np.testing.assert_allclose(found.polar_std_deg.mean(axis=0), bound[:, 1], rtol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("angles", [TWO, ELEVEN])
@pytest.mark.parametrize(("method", "limit", "at_50"), [("ml", 1.15, 1.3), ("ml-nc", 1.1, 1.2)])
def test_every_point_of_the_papers_sweeps(method, limit, at_50, angles):
    points = [(snr_db, 200) for snr_db in (*range(-4, 11, 2), 20, 30)] + [
        (0, n) for n in (50, 100, 300, 500, 700, 1000)
    ]
    for snr_db, length in points:
        assert ratio_to_bound(method, angles, snr_db, length, 1000) < (at_50 if length == 50 else limit)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"phase_deg": np.random.default_rng(1).uniform(0, 180, (1000, 11))},
        {"snr_db": np.linspace(-5, 5, 11)},
        {"array": doabench.array("coprime", m=3, n=5)},
        {"array": doabench.array("mra", sensors=10)},
    ],
    ids=["random phases", "unequal powers", "coprime", "minimum redundancy"],
)
def test_other_scenes(keys):
    assert ratio_to_bound("ml-nc", ELEVEN, length=500, trials=1000, **{"snr_db": 0} | keys) < 1.1


@pytest.mark.slow
@pytest.mark.parametrize("method", BOUND)
@pytest.mark.parametrize(
    ("angles", "length", "offset"), [(np.arange(-70, 71, 10), 200, 10), (np.linspace(-60, 60, 22), 500, 0)]
)
def test_many_sources_are_resolved(method, angles, length, offset):
    y, truth = snapshots(NESTED, angles, 0, length, 1000, phase_deg=5, offset_deg=offset)
    errors = np.abs(doabench.estimate(y, NESTED, len(angles), method).angles_deg - truth)
    assert (errors.max(axis=1) < np.diff(angles)[0] / 2).mean() >= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("angles", [TWO, ELEVEN])
@pytest.mark.parametrize("method", BOUND)
def test_intervals_cover(method, angles):
    y, truth = snapshots(NESTED, angles, 0, 200, 1000, phase_deg=5, offset_deg=10)
    found = doabench.estimate(y, NESTED, len(angles), method)
    assert 0.93 <= (np.abs(found.angles_deg - truth) < 1.96 * found.std_deg).mean() <= 0.97


def test_near_aliases_do_not_trap_the_search():
    array, random = doabench.array("uca3d", sensors=11), np.random.default_rng(2)
    for seed in range(40):
        directions = np.column_stack(
            [np.arange(4) * 90 + random.uniform(0, 60, 4), random.uniform(20, 160, 4)]
        )
        y, truth = snapshots(array, directions, 50, 200, 1, seed=seed)
        assert separation_deg(doabench.estimate(y, array, 4).directions_deg, truth).max() < 0.1

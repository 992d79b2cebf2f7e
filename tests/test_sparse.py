"""l1-SVD against cvxpy, and the sparse Bayesian methods against their plain iterations."""

import cvxpy as cp
import numpy as np
import pytest
from synthetic import ELEVEN, NESTED, TWO, mean_bound, rmse, snapshots, steering, ula

import doabench
from doabench.estimators.grid import Grid
from doabench.estimators.group_lasso import smallest_row_norms
from doabench.model.field import field_of_view

GRID = np.arange(-90.0, 90, 2)


def reduced(y, count):
    u, s, _ = np.linalg.svd(y, full_matrices=False)
    return u[:, :count] * s[:count] / np.sqrt(np.mean(np.abs(y) ** 2) * y.shape[1])


@pytest.mark.parametrize(
    ("array", "angles", "snr_db", "share", "step"),
    [
        (ula(10), TWO, 0, 0.1, 1),
        (ula(10), [3, 9], -5, 0.3, 0.5),
        (ula(6), [12.3], 30, 0.01, 2),
        (NESTED, ELEVEN[::2], 10, 0.05, 2),
        (NESTED, TWO, 0, 0.9, 1),
    ],
)
def test_l1_svd_reaches_the_optimum(array, angles, snr_db, share, step):
    grid = Grid(array, field_of_view(array), step)
    for y in snapshots(array, angles, snr_db, 100, 2, offset_deg=5)[0]:
        data = reduced(y, len(angles))
        bound = share * np.linalg.norm(data)
        x = cp.Variable((len(grid.vectors), len(angles)), complex=True)
        fits = cp.norm(data - steering(array, grid.directions_deg[:, 0]) @ x, "fro") <= bound
        optimum = cp.Problem(cp.Minimize(cp.sum(cp.norm(x, axis=1))), [fits]).solve(solver=cp.CLARABEL)
        rows = np.ascontiguousarray(np.vstack([data.real, data.imag]).T)
        norms = smallest_row_norms(grid.real_rows, grid.neighbours, rows, bound)
        assert norms.sum() == pytest.approx(optimum, rel=1e-4)
        np.testing.assert_allclose(norms, np.linalg.norm(x.value, axis=1), atol=0.01 * norms.max())


def highest_peaks(values, count):
    tops = np.flatnonzero((values >= np.roll(values, 1)) & (values > np.roll(values, -1)))
    return np.sort(tops[np.argsort(-values[tops])[:count]])


def test_sbl_picks_the_points_of_the_plain_iteration():
    a = steering(ula(10), GRID)
    for y in snapshots(ula(10), [-20.3, 14.2], 5, 100, 4)[0]:
        r = y @ y.conj().T / 100
        gamma, noise = np.ones(len(GRID)), 0.1
        for _ in range(500):
            w = np.linalg.solve(a * gamma @ a.conj().T + noise * np.eye(10), a)
            gamma *= np.sqrt((w.conj() * (r @ w)).sum(axis=0).real / (a.conj() * w).sum(axis=0).real)
            best = a[:, highest_peaks(gamma, 2)]
            noise = np.trace(r - best @ np.linalg.pinv(best) @ r).real / 8
        found = doabench.estimate(y, ula(10), 2, "sbl", grid_deg=2, refine=False)
        np.testing.assert_allclose(found.angles_deg, GRID[highest_peaks(gamma, 2)], atol=1e-9)


def plain_ogsbi(y, count):
    """Yang, Xie and Zhang's EM iteration."""
    y, a = reduced(y, count), steering(ula(10), GRID)
    b = -1j * np.pi * np.arange(10)[:, None] * np.cos(np.radians(GRID)) * a
    alpha, beta, noise = np.abs(a.conj().T @ y).mean(axis=1) / 10, np.zeros(len(GRID)), np.var(y) / 100
    for _ in range(1000):
        phi = a + b * beta
        gain = alpha[:, None] * np.linalg.solve(phi * alpha @ phi.conj().T + noise * np.eye(10), phi).conj().T
        mu, sigma = gain @ y, np.diag(alpha) - gain @ phi * alpha
        determined = (1 - sigma.diagonal().real / alpha).sum()
        moments = mu @ mu.conj().T + count * sigma
        alpha = (np.sqrt(count**2 + 0.04 * moments.diagonal().real) - count) / 0.02 + 1e-14
        noise = (np.linalg.norm(y - phi @ mu) ** 2 + count * noise * determined + 1e-4) / (
            10 * count + 1e-4 - 1
        )
        top = highest_peaks(alpha, count)
        p = ((b.conj().T @ b).conj() * moments).real[np.ix_(top, top)]
        v = (mu.conj() * (b.conj().T @ (y - a @ mu))).sum(axis=1) - count * (
            b.conj().T @ a @ sigma
        ).diagonal()
        beta = np.zeros(len(GRID))
        beta[top] = np.linalg.solve(p, v.real[top]).clip(-np.radians(1), np.radians(1))
    return GRID[top] + np.degrees(beta[top])


def test_ogsbi_is_as_accurate_as_the_plain_iteration():
    y, truth = snapshots(ula(10), TWO, 0, 200, 4, offset_deg=10)
    plain = np.array([plain_ogsbi(trial, 2) for trial in y])
    found = doabench.estimate(y, ula(10), 2, "ogsbi", refine=False)
    np.testing.assert_allclose(found.angles_deg, plain, atol=1)
    assert rmse(found, truth) < 1.1 * np.sqrt(np.mean((plain - truth) ** 2))


@pytest.mark.parametrize("snr_db", [0, 30])
@pytest.mark.parametrize("method", ["l1-svd", "ogsbi", "sbl"])
def test_refined_estimates_have_no_floor(method, snr_db):
    y, truth = snapshots(ula(10), TWO, snr_db, 200, 200, offset_deg=10)
    assert rmse(doabench.estimate(y, ula(10), 2, method), truth) < 1.15 * mean_bound(
        ula(10), truth, snr_db, 200, "stochastic"
    )


@pytest.mark.parametrize("method", ["l1-svd", "ogsbi", "sbl"])
def test_coherent_sources_and_sources_on_neighbouring_points(method):
    for angles, snr_db, coherent in (
        ([-5.2, 11.7], 0, True),
        ([1.3, 4.3], 40, False),
        ([-40, 30], [25, 0], False),
    ):
        y, _ = snapshots(ula(8), angles, snr_db, 500, 40, offset_deg=5, coherent=coherent)
        best = doabench.estimate(y, ula(8), 2, "ml").angles_deg
        np.testing.assert_allclose(doabench.estimate(y, ula(8), 2, method).angles_deg, best, atol=0.02)


@pytest.mark.parametrize(
    ("sensors", "angles", "snr_db", "length"),
    [
        (10, [-40, 30], [45, 0], 500),
        (24, [-57, -19, 4, 49], [42, 60, 46, 18], 30),
        (16, [-20, 33], 25, 4),
        (64, [-31, 7, 44], [50, 5, 20], 20),
    ],
)
@pytest.mark.parametrize("method", ["l1-svd", "ogsbi", "sbl", "ogsbi-na", "ogsbi-nc"])
def test_a_second_look_finds_what_the_grid_hid(method, sensors, angles, snr_db, length):
    phase_deg = 20 if method == "ogsbi-nc" else None
    y, truth = snapshots(ula(sensors), angles, snr_db, length, 8, offset_deg=3, phase_deg=phase_deg)
    found = doabench.estimate(y, ula(sensors), len(angles), method)
    np.testing.assert_allclose(found.angles_deg, truth, atol=0.5)


@pytest.mark.parametrize("method", ["ogsbi", "sbl"])
def test_screening_loses_no_coherent_source(method):
    """The signal subspace is then one vector, in which the weak source lies below the other's sidelobes."""
    y, truth = snapshots(ula(80), [-5, 50], [45, 5], 50, 4, offset_deg=3, coherent=True)
    np.testing.assert_allclose(doabench.estimate(y, ula(80), 2, method).angles_deg, truth, atol=0.1)


@pytest.mark.parametrize("method", ["ogsbi", "sbl"])
@pytest.mark.parametrize(
    ("sensors", "angles", "coherent", "view"),
    [(64, [-37.2, 0.4, 26.7], True, (-90, 90)), (128, [-3.2, -1.1, 0.9, 3.3], False, (-5, 5))],
)
def test_screening_loses_no_source(method, sensors, angles, coherent, view):
    """Coherent weak sources lie below the strong one's sidelobes, and a narrow view has no beams to spare."""
    y, truth = snapshots(ula(sensors), angles, [20] + [0] * (len(angles) - 1), 100, 4, coherent=coherent)
    found = doabench.estimate(y, ula(sensors), len(angles), method, refine=False, field_of_view_deg=view)
    np.testing.assert_allclose(found.angles_deg, truth, atol=0.5)


@pytest.mark.parametrize("method", ["l1-svd", "ogsbi", "sbl", "ogsbi-na", "ogsbi-nc"])
@pytest.mark.parametrize(("count", "length"), [(1, 10), (2, 3)])
def test_a_narrow_view_of_mere_noise_gives_answers_in_view(method, count, length):
    y, _ = snapshots(ula(8), [0], -60, length, 150)
    angles = doabench.estimate(y, ula(8), count, method, field_of_view_deg=(-5, 5)).angles_deg
    assert np.nanmax(np.abs(angles)) <= 5 + 1e-9


def test_l1_svd_stops_where_the_grid_cannot_meet_the_bound():
    """The second source is out of view, so no fit takes it out of the residual."""
    y, _ = snapshots(ula(16, 0.25), [5, 60], [20, 0], 100, 10)
    found = doabench.estimate(y, ula(16, 0.25), 2, "l1-svd", field_of_view_deg=(-10, 10))
    assert np.nanmin(np.abs(found.angles_deg - 5), axis=1).max() < 1

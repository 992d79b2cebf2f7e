"""Equations 15 to 43 of the first paper, transcribed one by one, with its misprints corrected.

It is the oracle for the solver's tests, and the yardstick in benchmarks/. `extended=False` gives OGSBI-NA.
"""

import numpy as np
from scipy.linalg import block_diag


def row_exchange(p):
    """Eq. 17."""
    j1 = np.kron(np.eye(p), np.hstack([np.eye(p), np.zeros((p, p))]))
    j2 = np.kron(np.eye(p), np.hstack([np.zeros((p, p)), np.eye(p)]))
    return block_diag(np.vstack([j1, j2]), np.vstack([j1, j2]))


def selection(places, kept):
    """One block of eq. 24."""
    f = (places[None, :] == np.array(kept)[:, None]).astype(float)
    return f / f.sum(axis=1, keepdims=True)


def literal_ogsbi(y, inner, outer, phase_deg, extended=True, average=True, iterations=500, tolerance=1e-3):
    """The grid in degrees, delta and mu at the end, for a nested array and a 2 degree grid."""
    sensors = np.concatenate([np.arange(inner), (inner + 1) * np.arange(1, outer + 1) - 1])  # eq. 1
    p, t = y.shape
    phi = np.radians(phase_deg)
    y0 = np.vstack([y, y.conj()]) if extended else y  # eq. 5
    r = y0 @ y0.conj().T / t  # eq. 8
    j = row_exchange(p) if extended else np.eye(p * p)
    z = j @ r.ravel(order="F")  # eq. 19
    ones = j @ np.eye(len(r)).ravel()
    w = j @ np.kron(r.T, r) @ j.T / t  # eq. 20

    li, lj = np.tile(sensors, p), np.repeat(sensors, p)
    dv, sv = inner * outer + outer - 1, inner * outer + inner + outer - 1
    places = [li - lj, -li - lj, li + lj, lj - li][: 4 if extended else 1]
    kept = [range(-dv, dv + 1), range(-sv, 1), range(sv + 1), range(-dv, dv + 1)]
    f = block_diag(*map(selection, places, kept)) if average else np.eye(len(z))  # eq. 24
    turns = np.repeat(np.exp(2j * phi * np.array([0, 1, -1, 0]))[: len(places)], p * p)
    lags = np.concatenate(places)

    values, vectors = np.linalg.eigh(f @ w @ f.T)  # eq. 29
    whiten = (vectors / np.sqrt(values)) @ vectors.conj().T @ f
    z_w, ones_w = whiten @ z, whiten @ ones

    theta = np.radians(np.arange(-88.0, 89, 2))
    delta, upsilon = np.ones(len(theta) + 1), 0.01
    for _ in range(iterations):
        c = np.exp(-1j * np.pi * np.outer(lags, np.sin(theta))) * turns[:, None]  # eq. 18
        b = -1j * np.pi * np.outer(lags, np.cos(theta)) * c  # eq. 21
        c_w, b_w = whiten @ c, whiten @ b
        psi = np.column_stack([c_w, ones_w])
        precision = psi.conj().T @ psi + np.diag(1 / delta)
        sigma = np.linalg.inv(precision)  # eq. 32
        mu = np.linalg.solve(precision, psi.conj().T @ z_w)  # eq. 31
        moment = np.abs(mu) ** 2 + sigma.diagonal().real
        previous, delta = delta, (-1 + np.sqrt(1 + 4 * upsilon * moment)) / (2 * upsilon)  # eq. 35

        mu_i, mu_0, big_upsilon, gamma = mu[:-1], mu[-1], sigma[:-1, :-1], sigma[:-1, -1]
        big_p = ((b_w.T @ b_w.conj()) * (np.outer(mu_i, mu_i.conj()) + big_upsilon)).real  # eq. 40
        v = (  # eq. 41
            (mu_i.conj() * (b_w.conj().T @ (z_w - c_w @ mu_i - mu_0 * ones_w))).real
            - np.diag(b_w.conj().T @ c_w @ big_upsilon).real
            - (gamma * (b_w.T @ ones_w.conj())).real
        )
        moved = theta + np.linalg.solve(big_p, v)  # eq. 42
        fence = np.concatenate([[-np.pi / 2], theta, [np.pi / 2]])
        theta = np.where((fence[:-2] <= moved) & (moved <= fence[2:]), moved, theta)  # eq. 43
        if np.linalg.norm(delta - previous) < tolerance * np.linalg.norm(delta):
            break
    return np.degrees(theta), delta, mu.real

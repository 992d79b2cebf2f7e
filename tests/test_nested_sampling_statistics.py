"""Long checks of nested sampling. With -s they print the figures in docs/nested-sampling.md.

SAMPLING_TRIALS_FACTOR multiplies the number of trials.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import dynesty
import numpy as np
import pytest

import doabench
from doabench.estimators.sampling.likelihood import Likelihood
from doabench.model.bounds import bound_variances
from tests.sampling_scenes import (
    CASE_STUDY,
    NESTED,
    PAPERS_VIEW,
    UCA3D,
    errors_deg,
    estimator,
    importance_sampling,
    quadrature,
    simulate,
    with_seeds,
)

pytestmark = pytest.mark.slow
FACTOR = int(os.environ.get("SAMPLING_TRIALS_FACTOR", "1"))
SNR_RANGE = {"snr_prior_db": [-20, 40]}
VOLUME = 180 * 90 * 60  # of one source's prior


def check_evidence(found, exact):
    bias, scatter = found.log_evidence.mean() - exact, found.log_evidence.std(ddof=1)
    quoted = np.sqrt(np.mean(found.log_evidence_error**2))
    print(f"ln Z {exact:.2f}: bias {bias:+.3f}, scatter {scatter:.3f}, quoted error {quoted:.3f}")
    assert abs(bias) < 0.1
    assert 1 / 1.5 < scatter / quoted < 1.3


def ratio_to_bound(array, found, truth_deg, snr_db, snapshots):
    truth_deg = np.reshape(truth_deg, (1, -1, array.dims)).astype(float)
    variances = bound_variances("uncorrelated", array, truth_deg, 10 ** (snr_db / 10), snapshots)
    return np.sqrt(np.mean(errors_deg(found, truth_deg) ** 2) / variances.sum(axis=2).mean())


def test_evidence_for_one_source():
    data = simulate(UCA3D, CASE_STUDY[0], 20)
    exact = quadrature(UCA3D, data, [(29.5, 30.5), (59.5, 60.5), (17, 23)], 40, lambda points: 1 / VOLUME)
    check_evidence(
        estimator(UCA3D, 1, PAPERS_VIEW, **SNR_RANGE).estimate(with_seeds(data, 100 * FACTOR)), exact
    )


@pytest.mark.parametrize(
    ("array", "truth_deg", "view", "volume"),
    [(UCA3D, CASE_STUDY, PAPERS_VIEW, VOLUME), (NESTED, [[-50], [30]], None, 180 * 60)],
    ids=["case study", "nested"],
)
def test_evidence_for_two_sources(array, truth_deg, view, volume):
    data = simulate(array, truth_deg, 20)
    centre = np.column_stack([truth_deg, [20.0, 20.0]])
    spread = [0.1, 0.1, 0.4] if array.dims == 2 else [0.01, 0.4]
    exact = importance_sampling(array, data, centre, spread) + np.log(2 / volume**2)
    check_evidence(estimator(array, 2, view, **SNR_RANGE).estimate(with_seeds(data, 100 * FACTOR)), exact)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_evidence_agrees_with_dynesty():
    data = simulate(UCA3D, CASE_STUDY, 0)
    likelihood = Likelihood(UCA3D, data.covariance[0], 256)
    peer = dynesty.NestedSampler(
        lambda parameters: likelihood(parameters.reshape(2, 3, 1))[0],
        lambda point: np.tile([0, 0, -20], 2) + np.tile([180, 90, 60], 2) * point,
        6,
        nlive=300 * FACTOR,
        bootstrap=0,
        enlarge=1.5,
        rstate=np.random.default_rng(0),
    )
    peer.run_nested(dlogz=0.1, print_progress=False)
    theirs, error = peer.results.logz[-1], peer.results.logzerr[-1]
    ours = estimator(UCA3D, 2, PAPERS_VIEW, **SNR_RANGE).estimate(with_seeds(data, 30)).log_evidence.mean()
    print(f"ln Z {ours:.2f}, dynesty {theirs:.2f} +- {error:.2f}")
    assert abs(ours - theirs) < 3 * error


@pytest.mark.parametrize("snr_db", [20, 0, -5])
def test_accuracy_and_coverage_in_the_case_study(snr_db):
    data = simulate(
        UCA3D, CASE_STUDY, snr_db, trials=(200 if snr_db == 0 else 300) * FACTOR, seed=100 + snr_db
    )
    found = estimator(UCA3D, 2, PAPERS_VIEW).estimate(data)
    ratio = ratio_to_bound(UCA3D, found, CASE_STUDY, snr_db, 256)
    coverage = {}
    for level in (68, 95):
        ends = np.stack([found.per_source[f"{name}_interval{level}_deg"] for name in ("azimuth", "polar")], 2)
        coverage[level] = 100 * np.mean((ends[..., 0] < CASE_STUDY) & (ends[..., 1] > CASE_STUDY))
    print(f"{snr_db} dB: RMSE / bound {ratio:.3f}, coverage {coverage[68]:.1f}% and {coverage[95]:.1f}%")
    assert ratio < 1.15
    assert snr_db == 0 or all(abs(share - level) < 4 for level, share in coverage.items())


@pytest.mark.parametrize(
    "snr_db", [[], [20], [-5], [20] * 2, [-5] * 2, [20] * 3, [-5] * 3, [20, -5]], ids=str
)
def test_the_evidence_counts_the_sources(snr_db):
    truth_deg = np.vstack([CASE_STUDY, [85, 80]])[: len(snr_db)]
    data = simulate(UCA3D, truth_deg, snr_db, trials=20 * FACTOR, seed=len(snr_db))
    right = estimator(UCA3D, view=PAPERS_VIEW).estimate_with_count(data).count == len(snr_db)
    print(f"{snr_db} dB: {right.sum()} of {len(right)} right")
    assert right.mean() >= 0.95


@pytest.mark.parametrize(
    ("array", "truth_deg", "snr_db", "snapshots", "trials"),
    [
        (NESTED, np.arange(-47, 54, 10), 0, 200, 2),
        (NESTED, [-50, 30], -4, 50, 40),
        (doabench.array("ula", sensors=4), [-20, 25], 0, 10_000, 20),
        (doabench.array("ula", sensors=64), [-50, 30], -10, 20, 3),
        (
            doabench.array("custom", positions=np.random.default_rng(0).uniform(0, 20, (16, 3))),
            CASE_STUDY,
            10,
            200,
            2,
        ),
    ],
    ids=["11 sources", "nested", "4 sensors", "64 sensors", "scattered"],
)
def test_other_arrays_stay_near_the_bound(array, truth_deg, snr_db, snapshots, trials):
    data = simulate(array, truth_deg, snr_db, snapshots, trials * FACTOR)
    found = estimator(array, len(truth_deg)).estimate(data)
    ratio = ratio_to_bound(array, found, truth_deg, snr_db, snapshots)
    print(f"{array}: RMSE / bound {ratio:.2f} in {len(data)} trials")
    assert found.converged.all()
    assert ratio < 1.1 + 3 / np.sqrt(2 * found.directions_deg.size)


def test_kernels_are_cached_outside_a_read_only_install(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(
        Path(doabench.__file__).parent, site / "doabench", ignore=shutil.ignore_patterns("__pycache__")
    )
    installed = sorted(site.rglob("*"))
    for path in installed:
        path.chmod(0o555)
    script = (
        "import doabench; array = doabench.array('uca3d'); print(doabench.__file__);"
        "doabench.estimate(array.steering([30, 99], [60, 20]), array, 2, 'nested-sampling')"
    )
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-Bc", script], cwd=site, env=os.environ | settings, text=True
        )
        for _ in range(2)
    )
    assert sorted(site.rglob("*")) == installed
    for path in installed:
        path.chmod(0o755)
    assert str(site) in first and "data saved" in first
    assert "data loaded" in second and "data saved" not in second

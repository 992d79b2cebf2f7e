"""`doabench check`: its statistics, its verdicts, and the rates at which it is wrong."""

import itertools
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import doabench
from doabench.cli import app
from doabench.errors import InputError
from doabench.estimators.registry import METHODS
from doabench.experiment.regression import Verdict, compare
from doabench.experiment.regression_baseline import Cell, cells_of, read_baseline, save_baseline
from doabench.experiment.regression_statistics import Errors, evidence_of_loss, holm
from doabench.experiment.results import Results
from doabench.experiment.scoring import score
from doabench.model.simulation import simulate
from tests.experiments import block_files, computed, scene_of

SWEEP = {"sweeps": {"snr": {"snr_db": [0, 10]}}, "trials": 100}


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)


def errors(rms_deg):
    return Errors(np.abs(rms_deg), np.abs(rms_deg) < 10)


def verdicts(old, new):
    cells = ({(str(index), "x"): Cell(each, "") for index, each in enumerate(side)} for side in (old, new))
    return [each.verdict for each in compare(*cells, alpha=0.01, least_rise=0.02)]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return computed(tmp_path_factory.mktemp("base"), **SWEEP).folder


@pytest.mark.parametrize("seed", range(5))
def test_p_values_against_exact_ones(seed):
    random = np.random.default_rng(seed)
    old = 1 + random.random(16)
    new = old + random.normal(0.1, 0.15, 16)
    signs = np.array(list(itertools.product([-1, 1], repeat=16)))
    exact = np.mean(signs @ (new**2 - old**2) >= np.sum(new**2 - old**2) - 1e-9)
    assert 0.8 * exact < evidence_of_loss(errors(old), errors(new), 0.02)[0].p_value < 1.2 * exact + 0.005
    before, after = random.random((2, 200)) < [[0.9], [0.8]]
    exact = stats.binomtest(np.sum(before & ~after), np.sum(before != after), alternative="greater").pvalue
    ones = np.ones(200)
    assert evidence_of_loss(Errors(ones, before), Errors(ones, after), 0.02)[1].p_value == pytest.approx(
        exact
    )


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 999), factor=st.floats(0.3, 3), trials=st.integers(20, 300))
def test_swapping_the_sides_swaps_better_and_worse(seed, factor, trials):
    old, new = np.random.default_rng(seed).normal(size=(2, trials)) * [[1], [factor]]
    pair = {*verdicts([errors(old)], [errors(new)]), *verdicts([errors(new)], [errors(old)])}
    assert pair in ({Verdict.SIMILAR}, {Verdict.BETTER, Verdict.WORSE})


def test_what_another_processor_changes_passes():
    old = np.random.default_rng(0).normal(size=500)
    flipped = np.where(np.arange(500) < 2, 40, old)
    sides = [old * (1 + 1e-7), flipped, old * 1.01, old * 1.03]
    expected = [Verdict.UNCHANGED, Verdict.SIMILAR, Verdict.SIMILAR, Verdict.WORSE]
    assert verdicts([errors(old)] * 4, map(errors, sides)) == expected


def test_edge_cases():
    zeros, ones = errors(np.zeros(50)), errors(np.ones(50))
    found = verdicts([zeros, zeros, ones.first(5), ones.first(5)], [zeros, ones, ones, zeros])
    assert found == [Verdict.UNCHANGED, Verdict.WORSE, Verdict.UNCHANGED, Verdict.TOO_FEW]


def test_a_saved_baseline_is_as_good_as_the_folder(base, tmp_path):
    assert check(base, "--save-baseline", tmp_path).exit_code == 0
    assert (tmp_path / "baseline.json").stat().st_size < 3000
    rerun = computed(tmp_path / "run", sweeps={"snr": {"snr_db": [10.0, 0.0]}}, trials=150).folder
    for baseline in (base, tmp_path, tmp_path / "baseline.json"):
        outcome = check(rerun, "--baseline", baseline)
        assert (outcome.exit_code, outcome.stdout) == (
            0,
            "Passed: 2 unchanged. Trials compared in a cell: 100.\n",
        )


def test_a_worse_estimator_fails_and_is_reported(tmp_path):
    label = "a_b & <c> | [red]"
    folders = [
        computed(tmp_path / name, **SWEEP, estimators=["esprit", {"method": name, "label": label}]).folder
        for name in ("music", "bartlett")
    ]
    markdown, junit = tmp_path / "new" / "check.md", tmp_path / "check.xml"
    outcome = check(folders[1], "--baseline", folders[0], "--markdown", markdown, "--junit", junit)
    assert outcome.exit_code == 1 and label in outcome.stdout and "WORSE" in outcome.stdout
    assert r"| a\_b \& \<c\> \| \[red\], snr: snr\_db=10 | WORSE |" in markdown.read_text()
    failed = ElementTree.parse(junit).findall(".//testcase[failure]")
    assert failed and {case.get("classname") for case in failed} == {label}
    outcome = check(folders[0], "--baseline", folders[1])
    assert outcome.exit_code == 0 and "better" in outcome.stdout


def test_a_missing_cell_fails_and_a_new_one_does_not(base, tmp_path):
    fewer = computed(tmp_path, sweeps={"snr": {"snr_db": [0]}}, trials=100).folder
    outcome = check(fewer, "--baseline", base, "--junit", tmp_path / "j.xml")
    assert outcome.exit_code == 1 and "MISSING" in outcome.stdout
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    assert check(base, "--baseline", fewer).exit_code == 0


def test_an_unfinished_run_neither_passes_nor_serves_as_a_baseline(base, tmp_path):
    block_files(computed(tmp_path, **SWEEP).folder)[0].unlink()
    outcome = check(tmp_path, "--baseline", base)
    assert outcome.exit_code == 1 and "UNFINISHED" in outcome.stdout
    for arguments in ((base, "--baseline", tmp_path), (tmp_path, "--save-baseline", tmp_path / "b")):
        with pytest.raises(InputError, match="unfinished"):
            check(*arguments)


def test_format_1_opens(tmp_path):
    cell = {
        "point": "snr: snr_db=0",
        "estimator": "ml",
        "scene": "0f",
        "unresolved": [1],
        "errors_deg": [0.5, 9],
    }
    (tmp_path / "baseline.json").write_text(json.dumps({"format": 1, "cells": [cell]}), "utf-8-sig")
    found = read_baseline(tmp_path)["snr: snr_db=0", "ml"].errors
    assert (found.rms_deg.tolist(), found.resolved.tolist()) == ([0.5, 9], [True, False])


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 2}', "Upgrade"), ("<<<<<<< HEAD", "damaged"), ('{"format": 1, "cells": []}', "no cells")],
)
def test_a_bad_baseline_is_refused(base, tmp_path, content, cause):
    (tmp_path / "baseline.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        check(base, "--baseline", tmp_path)


def test_a_baseline_is_not_saved_among_results(base):
    with pytest.raises(InputError, match="folder of its own"):
        save_baseline(Results(base), base)
    assert cells_of(Results(base)).keys() == read_baseline(base).keys()


def test_the_projects_own_check_covers_every_estimator():
    config = yaml.safe_load((Path(__file__).parent.parent / ".ci" / "regression.yaml").read_text())
    assert {entry if isinstance(entry, str) else entry["method"] for entry in config["estimators"]} >= set(
        METHODS
    )


def estimated(scene, trials, method="esprit", extra_noise=0.0, outliers=0.0):
    """Real trials, which may be spoilt by noise of this power or by this share of wild estimates."""
    batch, random = simulate(scene, range(trials)), np.random.default_rng(scene.seed)
    y = batch.snapshots
    if extra_noise:
        y = y + np.sqrt(extra_noise / 2) * (random.normal(size=(*y.shape, 2)) @ [1, 1j])
    found = doabench.estimate(y, scene.array, scene.sources.count, method).directions_deg
    wild = random.random(trials) < outliers
    found[wild, 0, 0] = random.uniform(-90, 90, wild.sum())
    unused = np.zeros(trials)
    scored = score(unused, batch.truth_deg, np.sort(found, axis=1), scene.field, unused, unused)
    return Errors(np.sqrt(scored.squared_error_deg2), scored.resolved)


@pytest.mark.slow
def test_false_alarms_with_fresh_seeds():
    """Twelve cells, from no resolution through the threshold to the bound."""
    scenes = [scene_of(snr_db=snr_db, snapshots=20) for snr_db in (-12, -9, -6, -3, 0, 10)]
    runs = (
        [
            estimated(replace(scene, seed=seed), 100, method)
            for scene in scenes
            for method in ("esprit", "music")
        ]
        for seed in range(1000)
    )
    alarms = sum(Verdict.WORSE in verdicts(old, new) for old, new in zip(runs, runs, strict=True))
    print(f"{alarms} false alarms in 500 comparisons")
    assert alarms <= 10


@pytest.mark.slow
@pytest.mark.parametrize("angles_deg", [[15], [-10, 20]])
def test_real_losses_are_caught(angles_deg):
    """One cell above the threshold is spoilt, among eleven that are not."""
    caught = {"0.5 dB less signal": 0, "0.5 dB more noise": 0, "3% outliers": 0}
    for seed in range(200):
        scene = scene_of(sources={"angles_deg": angles_deg}, snr_db=10, snapshots=20, seed=seed)
        old = estimated(scene, 500)
        spoilt = (
            estimated(replace(scene, snr_db=(9.5,) * len(angles_deg)), 500),
            estimated(scene, 500, extra_noise=10**0.05 - 1),
            estimated(scene, 500, outliers=0.03),
        )
        for name, new in zip(caught, spoilt, strict=True):
            caught[name] += verdicts([old] * 12, [new] + [old] * 11)[0] is Verdict.WORSE
    print(f"caught in 200 comparisons: {caught}")
    assert min(caught.values()) >= 180

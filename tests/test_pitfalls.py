"""Simulations that often go wrong, each with its right answer, and the notes that go with a result."""

import numpy as np
import pytest

import doabench
from doabench.errors import InputError
from doabench.estimators.registry import METHODS
from doabench.model.simulation import simulate
from tests.experiments import computed, scene_of

TEN = {"kind": "ula", "sensors": 10}


def noted(results, *words):
    return any(all(word in text for word in words) for text in results.notes)


def test_unresolved_trials_count(tmp_path):
    keys = {"sources": {"angles_deg": [-2, 2]}, "snr_db": 5, "snapshots": 100, "estimators": ["music"]}
    row = computed(tmp_path, **keys, trials=1000).summary.iloc[0]
    assert row["trials"] == 1000
    assert row["resolved"] == pytest.approx(0.27, abs=0.06)
    assert row["rmse_deg"] > 10 * row["rmse_resolved_deg"]


def test_sources_on_grid_points_do_not_beat_the_bound_without_a_note(tmp_path):
    estimators = ["music", {"method": "music", "grid_deg": 2, "refine": False, "label": "raw"}]
    keys = {"array": TEN, "snr_db": 20, "snapshots": 1000, "trials": 200, "bounds": ["stochastic"]}
    results = computed(tmp_path, **keys, estimators=estimators)
    refined, raw = results.summary.to_dict("records")
    assert refined["rmse_deg"] == pytest.approx(refined["crb_stochastic_deg"], rel=0.12)
    assert raw["rmse_deg"] < 1e-9
    assert [text.split()[0] for text in results.notes if "on its grid" in text] == ["raw"]


def test_the_snr_is_a_ratio_of_powers():
    noise, both = (
        simulate(scene_of(sources={"angles_deg": 7}, snr_db=level, snapshots=50_000), range(1)).snapshots
        for level in (-200, 10)
    )
    assert 10 * np.log10(np.var(both - noise) / np.var(noise)) == pytest.approx(10, abs=0.1)


def test_root_music_stays_in_view_on_a_dense_array(tmp_path):
    keys = {"array": {"kind": "ula", "sensors": 8, "spacing": 0.4}, "sources": {"angles_deg": 85}}
    results = computed(tmp_path, **keys, snr_db=0, snapshots=100, trials=200, estimators=["root-music"])
    assert (np.abs(results.scored(results.rows[0]).matched_deg) <= 90).all()


def test_a_flip_at_endfire_is_a_true_error_with_a_note(tmp_path):
    results = computed(
        tmp_path, sources={"angles_deg": 88}, snr_db=0, snapshots=100, trials=200, estimators=["root-music"]
    )
    flipped = np.mean(results.scored(results.rows[0]).matched_deg < 0)
    assert 0.25 < flipped < 0.55
    assert results.summary["rmse_deg"][0] == pytest.approx(175 * np.sqrt(flipped), rel=0.05)
    assert noted(results, "endfire")


def test_a_source_at_azimuth_zero_has_small_errors_on_both_sides(tmp_path):
    keys = {"array": {"kind": "uca3d"}, "sources": {"azimuth_deg": [0, 120], "polar_deg": [60, 25]}}
    results = computed(tmp_path, **keys, trials=100, estimators=["music", "ml"], bounds=["stochastic"])
    assert np.ptp(results.scored(results.rows[0]).matched_deg[:, 0, 0]) > 350
    assert (results.summary[["rmse_azimuth_deg", "rmse_polar_deg"]] < 1.5).all(axis=None)
    assert (results.summary["bias_deg"] < 0.2).all()
    assert results.summary["rmse_deg"][1] == pytest.approx(results.summary["crb_stochastic_deg"][1], rel=0.12)


def test_coherent_sources_need_smoothing_or_ml(tmp_path):
    estimators = ["root-music", {"method": "root-music", "smoothing": True, "label": "smoothed"}, "ml"]
    keys = {"sources": {"angles_deg": [10, 20], "correlation": 1}, "snr_db": 20, "snapshots": 200}
    results = computed(
        tmp_path, **keys, trials=200, estimators=estimators, bounds=["stochastic", "uncorrelated"]
    )
    plain, smoothed, ml = results.summary["rmse_deg"]
    assert plain > 5
    assert max(smoothed, ml) < 0.05
    assert [text.split(",")[0] for text in results.notes if "not built for" in text] == ["root-music"]
    assert noted(results, "the uncorrelated bound:", "correlated")


def test_grating_lobes_are_out_of_view(tmp_path):
    wide = {"kind": "ula", "sensors": 8, "spacing": 1}
    results = computed(tmp_path, array=wide, estimators=["music", "bartlett"])
    assert results.points[0].scene.field.limits_deg[0] == pytest.approx((-30, 30))
    assert (results.summary["rmse_deg"] < 0.5).all()
    with pytest.raises(InputError, match=r"aliases at -20\.93"):
        scene_of(array=wide, sources={"angles_deg": 40})


def test_too_many_sources_are_skipped_or_refused_before_the_run(tmp_path):
    keys = {"array": {"kind": "nested", "inner": 2, "outer": 2}, "sources": {"angles_deg": "-45:30:45"}}
    results = computed(
        tmp_path, **keys, estimators=["music", "ss-music"], bounds=["stochastic", "uncorrelated"]
    )
    assert results.summary["status"].tolist() == ["skipped", "complete"]
    assert not results.partial
    assert results.summary["crb_stochastic_deg"].isna().all()
    assert noted(results, "music was skipped", "Methods that can", "ss-music")
    assert noted(results, "stochastic bound does not exist")
    with pytest.raises(InputError, match="Methods that can"):
        computed(tmp_path, **keys, estimators=["music"])


def test_fewer_snapshots_than_sensors_give_an_estimate_or_a_reason(tmp_path):
    keys = {"sources": {"angles_deg": [-10, 20], "signal": "bpsk"}, "snapshots": 5, "snr_db": 20, "trials": 5}
    for row in computed(tmp_path, **keys, estimators=list(METHODS)).summary.itertuples():
        assert row.note if row.status == "skipped" else (row.note, row.failures) == ("", 0), row


def test_the_scale_of_the_data_does_not_move_a_sparse_fit():
    y, array = simulate(scene_of(), range(3)).snapshots, doabench.array("ula", sensors=8)
    for method in ("sbl", "ogsbi", "ogsbi-na"):
        small, plain = (doabench.estimate(y * scale, array, sources=2, method=method) for scale in (1e-6, 1))
        assert small.angles_deg == pytest.approx(plain.angles_deg, abs=1e-6)


def test_counting_is_scored_by_detection_misses_and_false_alarms(tmp_path):
    estimators = [{"method": "music", "sources": rule, "label": rule} for rule in ("mdl", "aic")]
    summary = computed(
        tmp_path, estimators=estimators, trials=200, sweeps={"snr": {"snr_db": [-25, 10]}}
    ).summary
    drowned, _, mdl, aic = summary.to_dict("records")
    assert (drowned["detection_probability"], drowned["misses"], drowned["failures"]) == (0, 2, 200)
    assert mdl["detection_probability"] > 0.98
    assert aic["misses"] == 0
    assert 0 < 1 - aic["detection_probability"] <= aic["false_alarms"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"array_errors": {"gain_db": 1}}, "the array has errors"),
        ({"noise": {"correlation": 0.5}}, "not white"),
        ({"sources": {"angles_deg": 3, "signal": "qpsk"}}, "not Gaussian"),
        ({"sources": {"angles_deg": 3, "signal": "real-gaussian"}}, "non-circular, so"),
        ({"bounds": ["noncircular"]}, "the sources are circular"),
        ({"estimators": ["nc-music"]}, "nc-music assumes non-circular"),
        ({"estimators": [{"method": "ml-nc", "phase_deg": 25}]}, "told a phase of 25"),
        ({"sources": {"angles_deg": "random", "count": 2}}, "min_separation_deg"),
        (
            {"sources": {"separation_deg": 9, "phase_deg": [0, 40]}, "estimators": ["ogsbi-nc"]},
            "share one phase",
        ),
        (
            {"sources": {"separation_deg": 9, "phase_deg": "random"}, "bounds": ["noncircular-common-phase"]},
            "phases differ",
        ),
    ],
)
def test_a_broken_assumption_gets_a_note(tmp_path, keys, words):
    assert noted(computed(tmp_path, **{"bounds": ["stochastic"], "trials": 2} | keys), words)


def test_a_plain_scene_gets_no_notes(tmp_path):
    assert computed(tmp_path, bounds=None).notes == []

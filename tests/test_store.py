"""The results folder: resuming, staleness, damage, merging and the stored format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doabench
from doabench.commands.run import planned
from doabench.config.shipped import open_config
from doabench.errors import InputError
from doabench.experiment.merging import merge_folders
from doabench.experiment.outside import add_outside_estimates
from doabench.experiment.results import Results
from doabench.experiment.store import Store
from doabench.experiment.tasks import block_ranges, dealt
from doabench.model.truth import true_directions_deg
from tests.experiments import BASE, block_files, computed, estimates_in, resume, scene_of

FORMAT_1 = Path(__file__).parent / "format-1"
MOVING = {"angles_deg": [-10, 20], "offset_deg": 5}


def work(tasks):
    return sum(task.size for task in tasks)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 2_000_000), st.sampled_from([50, 200_000]))
def test_blocks_cover_the_trials_and_begin_where_those_of_a_longer_run_do(trials, snapshots):
    scene = scene_of(snapshots=snapshots)
    blocks = list(block_ranges(scene, trials))
    assert [block.start for block in blocks] == [0, *(block.stop for block in blocks[:-1])]
    assert blocks[-1].stop == trials
    assert blocks[:-1] == list(block_ranges(scene, 2 * trials))[: len(blocks) - 1]


def test_a_million_trials_take_few_blocks():
    assert len(list(block_ranges(scene_of(), 10**6))) < 500


def test_shards_share_the_work_evenly(tmp_path):
    plan, _ = planned(open_config(BASE | {"sweeps": {"snr": {"snr_db": "1:5"}}}), tmp_path, 1000)
    shards = dealt(plan.tasks, 5)
    assert [work(shard) for shard in shards] == [1000] * 5
    assert all(len({task.scene for task in shard}) == 5 for shard in shards)


def test_only_what_is_new_is_computed_and_no_number_changes(tmp_path):
    config = BASE | {"sources": MOVING, "bounds": ["stochastic"]}
    assert work(resume(config, tmp_path / "a")) == 30
    assert resume(config, tmp_path / "a") == []
    config |= {"trials": 70}
    assert work(resume(config, tmp_path / "a")) == 40
    config |= {"estimators": ["music", "esprit"]}
    assert work(resume(config, tmp_path / "a")) == 70
    sweeps = {"snr": {"snr_db": [0, 10]}, "same": {"snapshots": [50]}}
    config |= {"sweeps": sweeps}
    assert work(resume(config, tmp_path / "a")) == 140
    config |= {"bounds": ["deterministic"]}
    assert work(resume(config, tmp_path / "a")) == 0
    renamed = [{"method": "music", "label": "M"}, "esprit"]
    config |= {"estimators": renamed}
    assert resume(config, tmp_path / "a") == []
    resume(config, tmp_path / "b")
    assert estimates_in(tmp_path / "a") == estimates_in(tmp_path / "b")


def test_fewer_trials_are_the_first_of_those_stored(tmp_path):
    resume(BASE, tmp_path / "a", 60)
    assert resume(BASE, tmp_path / "a", 10) == []
    resume(BASE, tmp_path / "b", 10)
    assert estimates_in(tmp_path / "a") == estimates_in(tmp_path / "b")


@pytest.mark.parametrize(
    "edit",
    [
        {"seed": 2},
        {"snr_db": [10, 10.001]},
        {"array": {"kind": "ula", "sensors": 8, "spacing": 0.49}},
        {"sources": {"angles_deg": [-10, 20], "signal": "qpsk"}},
        {"noise": {"correlation": 0.1}},
        {"array_errors": {"phase_deg": 1}},
        {"field_of_view_deg": [-60, 60]},
        {"estimators": [{"method": "esprit", "sources": "aic"}]},
    ],
)
def test_an_edit_gets_new_numbers_and_destroys_none(tmp_path, edit):
    computed(tmp_path).write_summary()
    before = estimates_in(tmp_path), (tmp_path / "summary.csv").read_text()
    assert work(resume(BASE | edit, tmp_path)) == 30
    assert not (tmp_path / "summary.csv").exists()
    assert resume(BASE, tmp_path) == []
    assert (estimates_in(tmp_path), next(tmp_path.glob("store/earlier/*.csv")).read_text()) == before


def test_a_truncated_block_makes_a_partial_run_until_it_is_computed_again(tmp_path):
    computed(tmp_path)
    whole, path = estimates_in(tmp_path), block_files(tmp_path)[0]
    path.write_bytes(path.read_bytes()[:900])
    results = Results(tmp_path)
    assert results.summary[["trials", "status"]].to_numpy().tolist() == [[5, "partial"]]
    assert results.scored(results.rows[0]).numbers.tolist() == [25, 26, 27, 28, 29]
    assert results.notes[0].startswith("Partial results: 5 of 30")
    assert "damaged" in results.notes[1]
    assert work(resume(BASE, tmp_path)) == 25
    assert estimates_in(tmp_path) == whole


def test_no_flipped_bit_changes_a_number(tmp_path):
    computed(tmp_path, trials=3)
    (path,) = block_files(tmp_path)
    content, (original,) = path.read_bytes(), Store(tmp_path).blocks(path.parent.name)
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :])
        assert all(
            block.records.tobytes() == original.records.tobytes()
            for block in Store(tmp_path).blocks(original.cell)
        )


def test_merging_joins_parts_and_counts_an_overlap_once(tmp_path):
    for name, trials in (("a", 30), ("b", 60), ("whole", 60)):
        resume(BASE, tmp_path / name, trials)
    block_files(tmp_path / "b")[0].unlink()
    merge_folders([tmp_path / "a", tmp_path / "b"], tmp_path / "a")
    assert estimates_in(tmp_path / "a") == estimates_in(tmp_path / "whole")
    computed(tmp_path / "other", seed=5)
    with pytest.raises(InputError, match="different experiments"):
        merge_folders([tmp_path / "a", tmp_path / "other"], tmp_path / "out")


def test_outside_estimates_are_scored_beside_the_others(tmp_path):
    scene = (results := computed(tmp_path, sources=MOVING)).points[0].scene
    guesses = true_directions_deg(scene, range(30))[:, ::-1] + 0.5
    summary = add_outside_estimates(results, "mine", {scene: guesses}).summary
    assert summary["estimator"].tolist() == ["esprit", "mine"]
    assert summary["rmse_deg"][1] == pytest.approx(0.5)
    with pytest.raises(InputError, match="only 2 sources"):
        add_outside_estimates(results, "greedy", {scene: np.hstack([guesses, guesses])})


def test_a_bound_is_the_mean_over_the_trials_angles_on_the_rows_own_array(tmp_path):
    nested = {"kind": "nested", "inner": 3, "outer": 3}
    estimators = ["esprit", {"method": "music", "array": nested}]
    results = computed(tmp_path, sources=MOVING, bounds=["stochastic"], estimators=estimators)
    for row, bound in zip(results.rows, results.summary["crb_stochastic_deg"], strict=True):
        truth = results.scored(row).truth_deg[..., 0]
        each = [
            doabench.crb(row.scene.array, angles_deg=angles, snr_db=10, snapshots=50, kind="stochastic")
            for angles in truth
        ]
        assert bound == pytest.approx(np.sqrt(np.mean(np.square(each))))
    assert results.rows[1].scene.array == doabench.array(**nested)


def test_a_label_is_never_a_formula_in_the_summary(tmp_path):
    computed(tmp_path, snr_db=-3, estimators=[{"method": "esprit", "label": "=1+1"}]).write_summary()
    assert pd.read_csv(tmp_path / "summary.csv")[["estimator", "snr_db"]].to_numpy().tolist() == [
        ["'=1+1", -3]
    ]


def test_format_1_opens_whole():
    results = Results(FORMAT_1)
    written = pd.read_csv(FORMAT_1 / "summary.csv").fillna({"note": ""})
    pd.testing.assert_frame_equal(results.summary[written.columns], written, check_dtype=False)
    assert not results.store.damaged
    assert {"imported", "music"} < {row.method for row in results.rows}
    assert any("RuntimeError" in text for text in results.notes)


def test_a_later_format_is_refused_and_left_alone(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "store" / "run.json"
    path.write_text(text := json.dumps(json.loads(path.read_text()) | {"format": 2}))
    for use in (Results, computed):
        with pytest.raises(InputError, match="format 2"):
            use(tmp_path)
    assert path.read_text() == text

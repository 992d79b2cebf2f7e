"""Reading and checking experiment configs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doabench
from doabench.config.document import document_of, read_document
from doabench.config.experiment import read_experiment
from doabench.errors import InputError
from tests.experiments import BASE, command, scene_of

GOOD = """\
array: {kind: ula, sensors: 8}
sources:
  angles_deg: [-10, 20]
snr_db: 0
snapshots: 100
estimators:
  - esprit
bounds: []
"""


def experiment_of(**keys):
    return read_experiment(document_of(BASE | keys))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-10:5:20", [-10, -5, 0, 5, 10, 15, 20]),
        ("'-50:50:50'", [-50, 0, 50]),
        ("0:0.1:0.3", [0, 0.1, 0.2, 0.3]),
        ("10:-4:0", [10, 6, 2]),
        ("1:3", [1, 2, 3]),
        ("[-20, 0:5:10]", [-20, 0, 5, 10]),
        ("2.4e9", 2.4e9),
        ("1e-3", 0.001),
        ("010", 10),
        ("+1", 1),
        ("FALSE", False),
        ("no", "no"),
        ("'12'", "12"),
        ("{a: &one {x: 1, y: 2}, b: {<<: *one, y: 3}}", {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}),
    ],
)
def test_values_mean_what_was_meant(tmp_path, text, value):
    (path := tmp_path / "a.yaml").write_text(f"key: {text}\n")
    assert read_document(path).values == {"key": value}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(-999, 999), st.integers(1, 99), st.integers(1, 50))
def test_a_decimal_range_ends_exactly_at_its_stop(start, step, steps):
    stop = (start + step * steps) / 10
    values = document_of({"key": f"{start / 10}:{step / 10}:{stop}"}).values["key"]
    assert (len(values), values[0], values[-1]) == (steps + 1, start / 10, stop)


def test_a_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "a.yaml").write_text(GOOD)
    (tmp_path / "b.yaml").write_text(f"# ±10°\n{GOOD}", encoding="utf-8-sig", newline="\r\n")
    assert read_document(tmp_path / "b.yaml").values == read_document(tmp_path / "a.yaml").values


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text(f"# ±10°\n{GOOD}", encoding=encoding)
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        read_document(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("snapshots:", "snapshot:", 5, "Did you mean 'snapshots'"),
        ("snapshots: 100", "snapshots: 100\nsnr_db: 3", 6, "already set on line 4"),
        ("snapshots: 100", "snapshots: [50, 100]", 5, "under 'sweeps'"),
        ("snapshots: 100", "snapshots: 1e12", 5, "limit"),
        ("snapshots: 100", "snapshots: 1e300", 5, "limit"),
        ("snapshots: 100", "snapshots: 100\ntrials: 1e12", 6, "limit"),
        ("snapshots: 100\n", "", 1, "needs the key 'snapshots'"),
        ("snr_db: 0", "snr_db: 0:1e-9:1", 4, "limit of 100000"),
        ("snr_db: 0", "snr_db: 10:5:0", 4, "empty"),
        ("snr_db: 0", "snr_db: 0:5:10", 4, "3 values for 2 sources"),
        ("snr_db: 0", "snr_db: 0,5", 4, "a number"),
        ("snr_db: 0", "snr_db: 4000", 4, "limit of 200 dB"),
        ("kind: ula", "kind: nestd", 1, "Did you mean 'nested'"),
        ("[-10, 20]", "[-10 20]", 3, "commas"),
        ("[-10, 20]", "[20, 20]", 3, "same direction"),
        ("[-10, 20]", "[-10, 95]", 3, "outside the field of view"),
        ("[-10, 20]", "[-10, 85]\n  offset_deg: 10", 4, "reaches 95"),
        ("[-10, 20]", "[-10, 20]\n  signal: qspk", 4, "Did you mean 'qpsk'"),
        ("[-10, 20]", "[-10, 20]\n  separation_deg: 3", 4, "no meaning"),
        ("[-10, 20]", "[-10, 0, 20]\n  correlation: -0.9", 4, "semi-definite"),
        ("[-10, 20]", "random\n  count: 9\n  min_separation_deg: 30", 5, "too little room"),
        ("angles_deg", "azimuth_deg", 3, "take angles_deg"),
        ("  angles_deg", "\tangles_deg", 3, "tabs"),
        ("- esprit", "- esprit\n  - musik", 8, "Did you mean 'music'"),
        ("- esprit", "- esprit\n  - esprit", 8, "its own 'label'"),
        ("- esprit", "- method: music\n    grid: 2", 8, "Did you mean 'grid_deg'"),
        ("- esprit", "- {method: esprit, sources: mld}", 7, "Did you mean 'mdl'"),
        ("- esprit", "- {method: music, array: {kind: uca, sensors: 8}}", 7, "own array"),
        ("bounds: []", "bounds: [stochastik]", 8, "Did you mean 'stochastic'"),
        ("bounds: []", "sweeps:\n  a:\n    snr: [1]", 10, "Did you mean 'snr_db'"),
        ("bounds: []", "sweeps:\n  a:\n    array.sensor: [4]", 10, "Did you mean 'sensors'"),
        ("bounds: []", "sweeps:\n  a:\n    snapshots: [10, 0]", 10, "'snapshots' is 0"),
        ("bounds: []", "sweeps:\n  a:\n    array.spacing: [0.5, 2]", 3, "At a: array.spacing=2"),
        ("bounds: []", "sweeps:\n  a: {snr_db: 1:200, snapshots: 1:200}", 8, "limit of 10000"),
        ("bounds: []", "x: &x [*x]", 8, "limit of 20"),
    ],
)
def test_a_bad_config_gets_file_line_and_cause(tmp_path, old, new, line, words):
    (path := tmp_path / "bad.yaml").write_text(GOOD.replace(old, new))
    with pytest.raises(InputError) as caught:
        doabench.run(path, out=tmp_path / "out")
    assert f"bad.yaml, line {line}: " in str(caught.value)
    assert words in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_an_alias_bomb_is_refused_by_the_command_line(tmp_path):
    lines = ["a0: &a0 [1, 1]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 15))]
    (path := tmp_path / "bomb.yaml").write_text("\n".join(lines))
    done = command("run", path)
    assert done.returncode == 2
    assert "limit of 100000" in done.stderr
    assert "Traceback" not in done.stderr


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([*BASE, "noise", "array_errors", "sweeps", "field_of_view_deg", "seed"]),
    st.recursive(
        st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from(["random", "ula", "music", 0.5, ""]),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                st.sampled_from(
                    ["kind", "method", "count", "angles_deg", "span_deg", "correlation", "snr_db.a"]
                ),
                inner,
                max_size=3,
            )
        ),
        max_leaves=5,
    ),
)
def test_any_value_is_accepted_or_refused_with_a_message(key, value):
    try:
        assert experiment_of(**{key: value}).points
    except InputError as error:
        assert str(error)


def test_several_keys_form_a_grid_and_other_sweeps_show_the_base_value():
    sweeps = {"grid": {"snr_db": [0, 5], "array.sensors": [4, 6]}, "length": {"snapshots": [20]}}
    points = experiment_of(sweeps=sweeps).points
    assert [tuple(point.values.values()) for point in points] == [
        (0, 50, 4), (0, 50, 6), (5, 50, 4), (5, 50, 6), (10, 20, 8)
    ]  # fmt: skip
    assert [point.scene.array.sensors for point in points] == [4, 6, 4, 6, 8]


def test_sweeps_over_lists_arrays_and_options():
    sweeps = {
        "sources": {"sources.angles_deg": [[5], "-20:20:20"]},
        "arrays": {"array": [{"kind": "mra", "sensors": 5}]},
        "option": {"estimators.M.1.grid_deg": [1, 3]},
    }
    points = experiment_of(sweeps=sweeps, estimators=[{"method": "music", "label": "M.1"}, "esprit"]).points
    assert [point.scene.sources.count for point in points] == [1, 3, 2, 2, 2]
    assert points[2].values["array"] == "mra sensors=5"
    assert [point.entries[0][0].options.grid_deg for point in points[3:]] == [1, 3]
    assert points[3].entries[1] == points[4].entries[1]


@pytest.mark.parametrize(
    ("sources", "angles"),
    [
        ({"separation_deg": 4}, [-2, 2]),
        ({"count": 3, "separation_deg": 4, "centre_deg": 30}, [26, 30, 34]),
        ({"count": 4, "span_deg": [-60, 60]}, [-60, -20, 20, 60]),
    ],
)
def test_sources_are_placed_by_count(sources, angles):
    assert np.ravel(scene_of(sources=sources).sources.directions_deg).tolist() == angles


def test_elevation_is_the_complement_of_the_polar_angle():
    circle = {"kind": "uca", "sensors": 6}
    by_elevation = scene_of(array=circle, sources={"azimuth_deg": [0, 90], "elevation_deg": 30})
    assert by_elevation == scene_of(array=circle, sources={"azimuth_deg": [0, 90], "polar_deg": [60, 60]})


def test_the_default_bounds_fit_the_scene():
    assert experiment_of(bounds=None).bounds == ("stochastic", "uncorrelated")
    assert experiment_of(bounds=None, sources={"separation_deg": 9, "correlation": 1}).bounds == (
        "stochastic",
    )
    many = {"angles_deg": "-50:10:50", "signal": "bpsk"}
    assert experiment_of(bounds=None, sources=many).bounds == ("uncorrelated", "noncircular")


def test_a_dictionary_may_hold_numpy_values_and_arrays():
    scene = scene_of(array=doabench.array("ula", sensors=8), sources={"angles_deg": np.array([-10.0, 20])})
    assert scene.id == scene_of().id

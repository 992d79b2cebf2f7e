"""`doabench estimate` on recordings made here from the physics, in every format."""

import json

import h5py
import numpy as np
import pytest
import sigmf
import soundfile
import yaml
from scipy.io import savemat

from doabench.commands.estimate import estimate
from doabench.config import matrices
from doabench.errors import InputError

ANGLES = [-20.0, 35.0]
SENSORS = 6


def snapshots(length=200, sensors=SENSORS, angles=ANGLES, seed=1):
    random = np.random.default_rng(seed)
    steering = np.exp(-1j * np.pi * np.outer(np.arange(sensors), np.sin(np.radians(angles))))
    signals, noise = (random.normal(size=(rows, length, 2)) @ [1, 1j] for rows in (len(angles), sensors))
    return steering @ signals + 0.1 * noise


Y = snapshots()
R = Y @ Y.conj().T / 200


@pytest.fixture
def found(tmp_path, capsys):
    """Estimate from `data`, saved as .npy, or from a file that is named. Returns the first JSON record."""

    def run(data=None, config=None, **recording):
        if data is not None:
            np.save(tmp_path / "y.npy", data)
        keys = {"array": {"kind": "ula", "sensors": SENSORS}, "sources": {"count": 2}, "estimators": ["ml"]}
        keys |= {"recording": {"file": "y.npy"} | recording} | (config or {})
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(keys))
        capsys.readouterr()
        estimate(tmp_path / "c.yaml", as_json=True)
        return json.loads(capsys.readouterr().out)[0]

    return run


def save_mat73(path, **variables):
    """As MATLAB lays it out: HDF5 behind a text header, axes reversed, complex numbers as pairs."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            pairs = np.rec.fromarrays([values.real.T, values.imag.T], names="real,imag")
            file.create_dataset(name, data=pairs).attrs["MATLAB_class"] = np.bytes_("double")
        file.create_group("#refs#")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_csv(path, values):
    path.write_text("\r\n".join(",".join(f"{z.real:.15g}{z.imag:+.15g}i" for z in row) for row in values))


def save_npy(path, values):
    with path.open("wb") as file:
        np.save(file, values)


def save_sigmf(path, values, datatype="cf32_le", centre_hz=1e9):
    pairs = np.stack([values.real.T, values.imag.T], -1)
    (pairs.astype("<f4") if datatype == "cf32_le" else (pairs * 2000).astype("<i2")).tofile(
        path.with_suffix(".sigmf-data")
    )
    described = {
        "core:datatype": datatype,
        "core:num_channels": len(values),
        "core:sample_rate": 1e6,
        "core:version": "1.2.0",
    }
    captures = [{"core:sample_start": 0, "core:frequency": centre_hz}]
    path.write_text(json.dumps({"global": described, "captures": captures, "annotations": []}))


WRITERS = {
    "y.NPY": save_npy,
    "y.npz": lambda path, values: np.savez(path, data=values, fc=1e9, who="me"),
    "y.mat": lambda path, values: savemat(path, {"data": values, "fc": 1e9, "who": "me"}),
    "y73.mat": lambda path, values: save_mat73(path, data=values),
    "y.csv": save_csv,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("layout", ["rows", "columns", "covariance"])
def test_every_format_gives_the_same_angles(found, tmp_path, name, layout):
    WRITERS[name](tmp_path / name, {"rows": Y, "columns": Y.T, "covariance": R}[layout])
    keys = {"holds": "covariance", "snapshots": 200} if layout == "covariance" else {}
    record, clean = found(file=name, **keys), found(Y)
    assert record["angles_deg"] == pytest.approx(ANGLES, abs=0.1)
    assert record["angles_deg"] == pytest.approx(clean["angles_deg"], abs=1e-6)
    assert record["std_deg"] == pytest.approx(clean["std_deg"], rel=1e-4)


@pytest.mark.parametrize("datatype", ["cf32_le", "ci16_le"])
def test_sigmf(found, tmp_path, datatype):
    save_sigmf(tmp_path / "y.sigmf-meta", Y, datatype)
    assert found(file="y.sigmf-meta")["angles_deg"] == pytest.approx(found(Y)["angles_deg"], abs=1e-3)


def test_sigmf_collection_has_a_stream_for_each_sensor(found, tmp_path):
    names = [f"channel{sensor}.sigmf-meta" for sensor in range(SENSORS)]
    for name, channel in zip(names, Y, strict=True):
        save_sigmf(tmp_path / name, channel[None])
    sigmf.SigMFCollection(names, base_path=tmp_path).tofile(tmp_path / "all.sigmf-collection")
    assert found(file="all.sigmf-collection")["angles_deg"] == pytest.approx(found(Y)["angles_deg"], abs=1e-3)


def test_a_band_of_a_sigmf_recording(found, tmp_path):
    tones = np.exp(2j * np.pi * np.outer([0.2, -0.3], np.arange(4000)))
    steering = np.exp(-1j * np.pi * np.outer(np.arange(SENSORS), np.sin(np.radians(ANGLES))))
    save_sigmf(tmp_path / "y.sigmf-meta", steering @ tones + 0.1 * snapshots(4000, angles=[]))
    for offset_hz, angle in zip((2e5, -3e5), ANGLES, strict=True):
        band = {"frequency_hz": 1e9 + offset_hz, "bandwidth_hz": 2e4}
        record = found(file="y.sigmf-meta", config={"sources": 1}, **band)
        assert record["angles_deg"] == pytest.approx([angle], abs=0.05)
    elsewhere = {"kind": "custom", "positions": [0.06 * i for i in range(SENSORS)], "frequency_hz": 2.4e9}
    with pytest.raises(InputError, match=r"centred on 1e\+09 Hz"):
        found(file="y.sigmf-meta", config={"array": elsewhere})


def test_sound_comes_from_the_side_that_it_reaches_first(found, tmp_path):
    """White noise, delayed by whole samples, under a far louder hum from elsewhere."""
    rate, spacing, speed = 48_000, 0.08, 343.0
    noise = np.random.default_rng(0).normal(size=rate + 100)
    hum = np.sin(2 * np.pi * 300.4 * np.arange(rate) / rate)
    channels = [0.005 * noise[5 * sensor : 5 * sensor + rate] + 0.9 * hum for sensor in range(4)]
    soundfile.write(tmp_path / "talk.wav", np.transpose(channels), rate, "PCM_24")
    array = {
        "kind": "custom",
        "positions": [spacing * i for i in range(4)],
        "frequency_hz": 2000,
        "speed_m_s": speed,
    }
    record = found(file="talk.wav", config={"array": array, "sources": 1})
    assert record["angles_deg"] == pytest.approx(
        [np.degrees(np.arcsin(5 / rate * speed / spacing))], abs=0.15
    )
    with pytest.raises(InputError, match="0 to 24000 Hz"):
        found(file="talk.wav", config={"array": array | {"frequency_hz": 30_000}, "sources": 1})


@pytest.mark.parametrize("iq", ["interleaved", "blocks"])
def test_real_pairs_of_channels(found, iq):
    pairs = np.stack([Y.real, Y.imag], 1 if iq == "interleaved" else 0).reshape(2 * SENSORS, -1)
    assert found(pairs.T, iq=iq) == found(Y)
    unsigned = np.rint(127.5 + 15 * pairs).astype(np.uint8)
    assert found(unsigned, iq=iq)["angles_deg"] == pytest.approx(ANGLES, abs=0.1)
    with pytest.raises(InputError, match="iq: interleaved"):
        found(pairs)


def test_axes_come_from_the_geometry_but_a_square_needs_a_word(found):
    three = {"array": {"kind": "ula", "sensors": 3}, "sources": 1}
    y = snapshots(30, 3, [25])
    assert found(y.T, three)["angles_deg"] == pytest.approx([25], abs=0.5)
    with pytest.raises(InputError, match=r"3 x 3.*sensors_in"):
        found(y[:, :3], three)
    assert found(y[:, :3].T, three, sensors_in="columns") == found(y[:, :3], three, sensors_in="rows")


def test_scale_changes_nothing(found):
    assert found(Y * 1e-6)["angles_deg"] == pytest.approx(found(Y)["angles_deg"], abs=1e-6)


def test_the_steering_sign_is_applied_and_stated(found, tmp_path, capsys):
    assert found(Y.conj())["angles_deg"] == pytest.approx([-35, 20], abs=0.1)
    assert found(Y.conj(), steering_sign=1)["angles_deg"] == found(Y)["angles_deg"]
    assert found(R.T, holds="covariance", steering_sign=1)["angles_deg"] == pytest.approx(ANGLES, abs=0.1)
    estimate(tmp_path / "c.yaml")
    assert "exp(+j 2 pi p.u / wavelength)" in capsys.readouterr().out


@pytest.mark.parametrize("fault", [0, np.nan, 1e-4, "stuck"])
@pytest.mark.parametrize("holds", ["snapshots", "covariance"])
def test_a_bad_channel_is_named_and_can_be_dropped(found, fault, holds):
    y = Y.copy()
    y[4] = (holds == "snapshots") * (1 + 1j) if fault == "stuck" else y[4] * fault
    data = y if holds == "snapshots" else y @ y.conj().T
    with pytest.raises(InputError, match=r"Channel 4 has .* drop_sensors"):
        found(data, holds=holds)
    assert found(data, holds=holds, drop_sensors=[4])["angles_deg"] == pytest.approx(ANGLES, abs=0.1)


def test_calibration_and_equalisation_undo_gains(found, tmp_path):
    gains = np.array([1, 2j, -0.5, 1 + 1j, 0.7 - 0.2j, 3])
    y, clean = gains[:, None] * Y, pytest.approx(found(Y)["angles_deg"], abs=1e-6)
    save_csv(tmp_path / "gains.csv", gains[:, None])
    assert found(y, calibration="gains.csv")["angles_deg"] == clean
    assert found(y, calibration=[1, "2i", -0.5, "1 + 1j", "0.7-0.2i", 3])["angles_deg"] == clean
    assert found(y @ y.conj().T, holds="covariance", calibration="gains.csv")["angles_deg"] == clean
    levelled = found(np.abs(gains)[:, None] * Y, equalise=True)["angles_deg"]
    assert levelled == pytest.approx(found(Y, equalise=True)["angles_deg"], abs=1e-6)


def test_sources_are_counted(found):
    assert found(Y, {"sources": "auto"})["angles_deg"] == pytest.approx(ANGLES, abs=0.1)
    assert found(snapshots(angles=[]), {"sources": {"count": "auto"}})["angles_deg"] == []


def test_no_uncertainty_is_claimed_without_the_number_of_snapshots(found):
    assert "std_deg" not in found(R, holds="covariance")


def test_credible_intervals(found):
    record = found(Y, {"estimators": ["nested-sampling"]})
    assert all(
        low < angle < high
        for angle, (low, high) in zip(record["angles_deg"], record["interval95_deg"], strict=True)
    )
    assert record["log_evidence"] > 100
    assert (
        found(snapshots(angles=[]), {"estimators": ["nested-sampling"], "sources": "auto"})["angles_deg"]
        == []
    )


@pytest.mark.parametrize(
    ("data", "config", "keys", "cause"),
    [
        (None, {}, {}, "no file"),
        (Y, {}, {"file": "y.xlsx"}, "The formats are"),
        (Y[:5], {}, {}, "5 x 200, but the array needs 6"),
        (Y[:, :0], {}, {}, "6 x 0"),
        (Y.real, {}, {}, "samples are real"),
        (Y.real + 0j, {}, {}, "samples are real"),
        (R.real, {}, {"holds": "covariance"}, "mirror image"),
        (np.array(["a"]), {}, {}, "not numbers"),
        (Y, {}, {"holds": "covariance"}, "is 6 x 6, not 6 x 200"),
        (np.triu(R), {}, {"holds": "covariance"}, "not Hermitian"),
        (R - np.diag(R.diagonal()) / 2, {}, {"holds": "covariance"}, "negative eigenvalue"),
        (R, {"sources": "auto"}, {"holds": "covariance"}, "needs the recording's 'snapshots'"),
        (R, {"estimators": ["ml-nc"]}, {"holds": "covariance"}, "snapshots themselves"),
        (Y, {}, {"snapshots": 100}, "holds 200 snapshots"),
        (Y, {}, {"drop_sensors": [6]}, r"line \d+: There is no sensor 6"),
        (Y, {}, {"drop_sensor": [1]}, "Did you mean 'drop_sensors'"),
        (Y, {}, {"calibration": [1, 2]}, "6 gains"),
        (Y, {}, {"steering_sign": 2}, "steering_sign"),
        (Y, {"sources": 2.5}, {}, "whole number"),
    ],
)
def test_bad_input_names_its_cause(found, data, config, keys, cause):
    with pytest.raises(InputError, match=cause):
        found(data, config, **keys)


def test_one_of_several_variables_must_be_chosen(found, tmp_path):
    savemat(tmp_path / "y.mat", {"first": Y, "second": Y.conj()})
    with pytest.raises(InputError, match=r"first \(6 x 200\), second"):
        found(file="y.mat")
    assert found(file="y.mat", variable="first") == found(Y)


@pytest.mark.parametrize("name", ["y.npy", "y.npz", "y.mat", "y.wav", "y.sigmf-meta", "y.sigmf"])
@pytest.mark.parametrize("content", [b"", b"not what its name says " * 40])
def test_a_damaged_file_is_a_message(found, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="cannot be read"):
        found(file=name)


@pytest.mark.parametrize("name", ["y.NPY", "y.npz", "y.mat", "y73.mat"])
def test_a_recording_over_the_limit_is_refused(found, tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name, Y)
    monkeypatch.setattr(matrices, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        found(file=name)


def test_the_plot_has_a_spectrum_even_if_no_estimator_does(found, tmp_path):
    found(Y)
    estimate(tmp_path / "c.yaml", plot=tmp_path / "new" / "spectrum.svg")
    assert "Bartlett spectrum" in (tmp_path / "new" / "spectrum.svg").read_text()

"""The Python interface: shapes, counting the sources, and bad input."""

import numpy as np
import pytest
from synthetic import ELEVEN, NESTED, TWO, snapshots, ula

import doabench

Y = snapshots(ula(8), TWO, 10, 50, 3)[0]


def test_one_trial_has_no_trial_axis():
    one, batch = doabench.estimate(Y[1], ula(8), 2), doabench.estimate(Y, ula(8), 2)
    assert (one.angles_deg.shape, batch.std_deg.shape, batch.noise_power.shape) == ((2,), (3, 2), (3,))
    np.testing.assert_array_equal(one.powers, batch.powers[1])
    with pytest.raises(AttributeError, match="gives angles_deg"):
        _ = one.azimuth_deg


def test_a_long_batch_equals_its_parts():
    y = snapshots(ula(8), TWO, 10, 20, 3000)[0]
    whole = doabench.estimate(y, ula(8), 2, "esprit").angles_deg
    np.testing.assert_allclose(whole[-5:], doabench.estimate(y[-5:], ula(8), 2, "esprit").angles_deg)


def test_read_only_and_single_precision_data():
    y = Y.copy()
    y.flags.writeable = False
    expected = doabench.estimate(Y, ula(8), 2).angles_deg
    for data in (y, Y.astype(np.complex64), np.asfortranarray(Y), Y.tolist()):
        np.testing.assert_allclose(doabench.estimate(data, ula(8), 2).angles_deg, expected, atol=1e-4)


@pytest.mark.parametrize(("rule", "least"), [("auto", 0.98), ("mdl", 0.98), ("aic", 0.8), ("sorte", 0.85)])
def test_counting(rule, least):
    y, truth = snapshots(ula(10), [-30, 5, 40], 0, 200, 200)
    found = doabench.estimate(y, ula(10), rule, "music")
    assert (found.count == 3).mean() >= least
    np.testing.assert_allclose(found.angles_deg[found.count == 3, :3], truth[found.count == 3], atol=1)


def test_counting_none_and_more_than_sensors():
    silent = snapshots(NESTED, TWO, -100, 500, 1)[0]
    crowded = snapshots(NESTED, ELEVEN, 0, 500, 50, offset_deg=10)[0]
    found = doabench.estimate(np.concatenate([silent, crowded]), NESTED, "auto")
    assert found.count[0] == 0
    assert (found.count[1:] == 11).mean() > 0.9
    assert doabench.estimate(silent[0], NESTED, "auto").angles_deg.shape == (0,)


def spoiled(value):
    y = Y.copy()
    y[2, 5] = value
    return y


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "musik"}, "Did you mean 'music'"),
        ({"method": "music", "smooth": True}, "Did you mean 'smoothing'"),
        ({"method": "music", "grid_deg": 1e-9}, "limit"),
        ({"method": "music", "sources": 8}, "at most 7 sources.*Methods that can: ml-nc"),
        ({"method": "mvdr", "y": Y[..., :4]}, "at least 8 snapshots"),
        ({"method": "esprit", "array": doabench.array("mra", sensors=8)}, "uniform linear array"),
        ({"sources": 2.5}, "whole number"),
        ({"sources": 0}, "from 1 to"),
        ({"y": Y[0].T}, "Swap its last two axes"),
        ({"y": spoiled(0)}, "Sensor 5.*dead.*trial 2.*drop_sensors"),
        ({"y": spoiled(np.nan)}, "Sensor 5.*NaN"),
        ({"y": "text"}, "array of numbers"),
        ({"array": [0, 1]}, "doabench.array"),
        ({"array": ula(8, 1.0), "field_of_view_deg": [-60, 60]}, "grating lobes"),
    ],
)
def test_bad_input_is_explained(keys, message):
    with pytest.raises(doabench.InputError, match=message):
        doabench.estimate(**{"y": Y, "array": ula(8), "sources": 2} | keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "stochastc"}, "Did you mean"),
        ({"snr_db": [0, 1, 2]}, "one for each of the 2"),
        ({"angles_deg": [120, 0]}, "broadside"),
        ({"azimuth_deg": 3}, "takes angles_deg"),
        ({"correlation": 2}, "correlation matrix"),
        ({"snapshots": 0}, "at least 1"),
    ],
)
def test_bad_bound_input_is_explained(keys, message):
    with pytest.raises(doabench.InputError, match=message):
        doabench.crb(ula(8), **{"angles_deg": TWO, "snr_db": 0, "snapshots": 10} | keys)


@pytest.mark.parametrize("length", [7, 8, 9, 12])
def test_counting_with_about_as_many_snapshots_as_sensors(length):
    y = snapshots(ula(8), TWO, 10, length, 300)[0]
    assert (doabench.estimate(y, ula(8), "auto", "esprit").count == 2).mean() > 0.9

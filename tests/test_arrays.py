"""Array layouts, co-arrays and fields of view."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import NESTED, ula

import doabench
from doabench.model.coarray import most_sources, sum_weights, unbroken, virtual_sensors
from doabench.model.field import aliases_deg, field_of_view


def half_wavelengths(array):
    return (2 * array.positions[:, 0]).tolist()


def test_named_lines():
    assert half_wavelengths(NESTED) == [0, 1, 2, 3, 4, 5, 11, 17, 23, 29]
    assert half_wavelengths(doabench.array("coprime", m=3, n=4)) == [0, 3, 4, 6, 8, 9, 12, 16, 20]
    assert half_wavelengths(doabench.array("mra", sensors=5)) == [0, 1, 4, 7, 9]


def test_minimum_redundancy_arrays_have_the_known_lengths_and_no_holes():
    for sensors, length in enumerate([1, 3, 6, 9, 13, 17, 23, 29, 36, 43, 50, 58, 68, 79], start=2):
        array = doabench.array("mra", sensors=sensors)
        assert (array.sensors, 2 * array.aperture, virtual_sensors(array)) == (sensors, length, length + 1)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 12), st.integers(2, 12))
def test_nested_coarrays_follow_equation_13(m, n):
    array = doabench.array("nested", inner=m, outer=n)
    assert virtual_sensors(array) - 1 == most_sources(array, noncircular=False) == m * n + n - 1
    assert unbroken(sum_weights(array.lattice)) - 1 == m * n + m + n - 1


def test_uca3d_is_isotropic():
    positions = doabench.array("uca3d").positions
    np.testing.assert_allclose(positions.T @ positions, 0.75 * np.eye(3), atol=1e-12)


def test_metres_and_a_line_along_any_axis():
    array = doabench.array(
        "custom", positions=[[0, 0.1 * n, 0] for n in range(4)], frequency_hz=1700, speed_m_s=340
    )
    assert array.is_uniform_line
    np.testing.assert_allclose(array.positions, ula(4).positions, atol=1e-12)


def test_default_views_hold_no_aliases():
    assert field_of_view(ula(8, 1.0)).limits_deg[0] == pytest.approx((-30, 30))
    assert aliases_deg(ula(8, 1.0), 40) == pytest.approx([-20.93], abs=0.01)
    assert field_of_view(doabench.array("uca", sensors=8)).limits_deg == ((0, 360), (0, 90))
    assert field_of_view(doabench.array("uca3d")).limits_deg == ((0, 360), (0, 180))
    wide = doabench.array("ura", rows=3, columns=3, spacing=1)
    assert field_of_view(wide).limits_deg[1] == pytest.approx((0, 30))
    wall = doabench.array("custom", positions=[[0, 0, 0], [0, 0.5, 0], [0, 0, 0.5]])
    assert field_of_view(wall).limits_deg == ((-90, 90), (0, 180))


def test_an_azimuth_range_may_cross_zero():
    field = field_of_view(doabench.array("uca3d"), {"azimuth": [350, 10]})
    assert field.contains(np.array([[359.0, 40], [5, 40], [180, 40]])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("nestd", {}, "Did you mean 'nested'"),
        ("ula", {"sensor": 8}, "Did you mean 'sensors'"),
        ("ula", {}, "needs the key 'sensors'"),
        ("ula", {"sensors": 10**9}, "2048"),
        ("coprime", {"m": 2, "n": 4}, "no common factor"),
        ("custom", {"positions": [0, 1, 1]}, "Sensors 1 and 2 are at the same place"),
        ("custom", {"positions": [[0, 1], [2]]}, "equally long"),
        ("custom", {"positions": [0, np.nan]}, "not a number"),
    ],
)
def test_bad_arrays_are_explained(kind, keys, message):
    with pytest.raises(doabench.InputError, match=message):
        doabench.array(kind, **keys)

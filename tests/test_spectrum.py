"""`doabench spectrum`."""

import numpy as np
import pytest

from doabench.commands import spectrum as command
from doabench.errors import InputError
from doabench.model.field import FieldOfView
from doabench.report.posterior import posterior_figure
from doabench.report.style import house_style
from tests.experiments import BASE, computed


@pytest.fixture
def drawn(monkeypatch):
    """The figures of a config, by name, in place of their files."""

    def draw(trial=0, **keys):
        figures = {}
        monkeypatch.setattr(command, "save", lambda figure, _, stem: figures.update({stem: figure}) or [])
        command.spectrum(BASE | keys, trial=trial)
        return figures

    return draw


def test_a_panel_shows_the_trial_that_a_run_scores(drawn, tmp_path, capsys):
    keys = {
        "array": {"kind": "nested", "inner": 2, "outer": 3},
        "sweeps": {"k": {"sources.angles_deg": [[-10, 20], "-50:20:50"]}},
        "estimators": ["ss-music", "music"],
    }
    axes = drawn(trial=3, **keys)["spectrum-k"].axes
    assert [ax.get_title() for ax in axes] == ["2 sources", "6 sources"]
    assert "music is left out at 6 sources" in capsys.readouterr().err
    results = computed(tmp_path, **keys)
    marks, curve = axes[1].lines[:2]
    assert marks.get_xdata() == pytest.approx(results.scored(results.rows[2]).matched_deg[3, :, 0])
    assert np.abs(marks.get_xdata() - curve.get_xdata()[curve.get_ydata().argmax()]).min() < 1


def test_a_map_peaks_at_the_source_and_sampling_gets_a_posterior(drawn):
    sources = {"azimuth_deg": [300], "polar_deg": [40]}
    figures = drawn(array={"kind": "uca3d"}, sources=sources, estimators=["bartlett", "nested-sampling"])
    assert set(figures) == {"array", "spectrum-main", "posterior-main-1"}
    (image,) = figures["spectrum-main"].axes[0].images
    place = np.unravel_index(image.get_array().argmax(), image.get_array().shape)
    assert image.get_extent() == pytest.approx([0, 360, 180, 0])
    assert np.divide(place, image.get_array().shape) * [180, 360] == pytest.approx([40, 300], abs=5)


def test_a_narrow_posterior_across_azimuth_0_fills_its_axes():
    """The contours of a Gaussian are circles of known radius, though its samples are uniform and weighted."""
    offsets = np.random.default_rng(0).uniform(-0.25, 0.25, (40_000, 1, 2))
    weights, truth = np.exp(-(offsets**2).sum(axis=(1, 2)) / (2 * 0.05**2)), np.array([[359.99, 60]])
    with house_style():
        figure = posterior_figure(
            "", FieldOfView(((0, 360), (0, 180))), (truth + offsets) % 360, weights, truth, truth
        )
    joint = figure.axes[1]
    assert 0.2 < np.ptp(joint.get_xlim()) < 0.5
    for share, contour in zip((0.95, 0.68), joint.collections[1::2], strict=True):
        radii = np.hypot(*((contour.get_paths()[0].vertices - truth + 180) % 360 - 180).T)
        assert radii.mean() == pytest.approx(0.05 * np.sqrt(-2 * np.log(1 - share)), rel=0.06)
    assert joint.xaxis.get_major_formatter()(360.05) == "0.05"


def test_files_are_written_and_named(tmp_path, capsys):
    command.spectrum(BASE | {"estimators": ["nested-sampling"]}, tmp_path)
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(map(str, tmp_path.iterdir()))
    assert (tmp_path / "posterior-main-1.pdf").stat().st_size > 1000
    with pytest.raises(InputError, match="no sweep 'snr'"):
        command.spectrum(BASE, tmp_path, sweep="snr")

"""The examples in the pages on recordings, reports, CI and exchange, run as a reader would run them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from doabench.experiment.results import Results
from tests.experiments import DOABENCH
from tests.test_recordings import Y

pytestmark = pytest.mark.slow
_RUNNERS = {"python": [sys.executable], "latex": ["pdflatex", "-halt-on-error"], "matlab": ["octave"]}


def follow(page, folder):
    """Save each config under the name in its first line, and run everything else. Returns the output."""
    text = (Path(__file__).parent.parent / "docs" / page).read_text(encoding="utf-8")
    output = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        name = block.split()[1] if language == "yaml" else f"example.{language}"
        (folder / name).write_text(block, encoding="utf-8")
        commands = [[*_RUNNERS[language], name]] if language in _RUNNERS else []
        for first, *rest in [*map(shlex.split, block.splitlines())] if language == "sh" else commands:
            program = DOABENCH if first == "doabench" else [first]
            output += subprocess.check_output([*program, *rest], cwd=folder, text=True, timeout=300)
    return output


def test_recordings(tmp_path):
    random = np.random.default_rng(0)
    savemat(tmp_path / "capture.mat", {"y": Y})
    positions = random.uniform(-20, 20, (48, 2))
    np.savetxt(tmp_path / "positions.csv", positions, delimiter=",")
    steering = np.exp(2j * np.pi * 68359375 / 299792458 * positions @ [[0.5, 0, -0.2], [0, 0.5, -0.3]])
    np.save(tmp_path / "covariance.npy", steering @ steering.conj().T + np.eye(48))
    noise = random.normal(0, 0.1, 48_000)
    soundfile.write(tmp_path / "talker.wav", np.transpose([np.roll(noise, -5 * i) for i in range(4)]), 48_000)
    output = follow("recordings.md", tmp_path)
    assert all(re.search(found, output) for found in (r"-20\.0\d", r"90\.000 +30\.000", r"26\.[456]\d"))
    assert (tmp_path / "spectrum.png").exists()


def test_reports(tmp_path):
    follow("reports.md", tmp_path)
    assert (tmp_path / "example.pdf").exists() and (tmp_path / "results/demo/spectrum-snr.pdf").exists()


def test_ci(tmp_path):
    assert "Passed: 3 unchanged" in follow("ci.md", tmp_path)


def test_octave_and_numpy_estimates_score_as_the_built_in_methods_do(tmp_path):
    follow("exchange.md", tmp_path)
    rmse = Results(tmp_path / "results" / "compare").summary.pivot(
        index="snr_db", columns="estimator", values="rmse_deg"
    )
    assert rmse["Octave MUSIC"].tolist() == pytest.approx(rmse["music"].tolist(), rel=0.02)
    assert rmse["My ESPRIT"].tolist() == pytest.approx(rmse["esprit"].tolist(), rel=0.02)

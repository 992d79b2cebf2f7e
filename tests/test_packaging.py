"""An installed doabench works away from the checkout, from a wheel and from a git URL."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_from_a_wheel_and_from_git(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        subprocess.run(command, cwd=tmp_path, env=variables, check=True, timeout=600)

    call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    for name, source in {"wheel": next(tmp_path.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
        call(sys.executable, "-m", "venv", name)
        call(tmp_path / name / "bin/pip", "install", "--quiet", "--no-compile", source)
        call(
            tmp_path / name / "bin/doabench",
            "run",
            "underdetermined",
            "--trials",
            "4",
            "--out",
            f"{name}-out",
        )
        summary = pd.read_csv(tmp_path / f"{name}-out/summary.csv")
        assert (summary["trials"] == 4).all()
        assert summary.query("estimator == 'ML-NC'")["rmse_deg"].max() < 0.2
        assert (tmp_path / f"{name}-out/report.html").exists()

"""The README and the Python page run as written, and the manual's links and lists are whole."""

import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from doabench.estimators.registry import METHODS, method_class
from tests.experiments import DOABENCH
from tests.test_output_docs import follow

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readmes_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("close.yaml").write_text(blocks(ROOT / "README.md", "yaml")[0])
    for line in blocks(ROOT / "README.md", "sh")[1].splitlines():
        subprocess.run([*DOABENCH, *shlex.split(line, comments=True)[1:]], check=True, capture_output=True)
    summary = pd.read_csv("results/close/summary.csv").query("estimator == 'ml'")
    assert summary["rmse_deg"].iloc[-1] < 1.1 * summary["crb_uncorrelated_deg"].iloc[-1]
    assert Path("own-estimator.yaml").exists()


def test_the_python_page(tmp_path):
    assert "RMSE over the bound: 1.0" in follow("python.md", tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_documented_and_guarded(method):
    text = "".join(
        (ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("estimators.md", "nested-sampling.md")
    )
    for name in (method, *method_class(method).Options.model_fields):
        assert re.search(rf"`{name}[`:]", text), name
    assert re.search(rf"[ -] {method}\b", (ROOT / ".ci/regression.yaml").read_text().replace(": ", "  "))

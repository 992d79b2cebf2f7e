"""The tables, figures and page of a run."""

import re
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from doabench.experiment.results import Results
from doabench.report import print_tables, tables, write_reports
from doabench.report.curves import rmse_figure
from doabench.report.names import slugs
from doabench.report.sheets import figures, percent, sheets
from doabench.report.style import house_style, line_style, rendered
from tests.experiments import block_files, computed

LABELS = ["a_b & <c> 50% $x", "=1+1", "[red]$x$[/red]", "_\\alpha ~{}#^|", "\u2113\u2081 \u03bb \u00e9 --"]
SWEEP = "../<i>snr</i>"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    estimators = [{"method": "esprit", "label": label} for label in LABELS[:4]]
    estimators += [{"method": "music", "label": LABELS[4]}, "bartlett", "root-music"]
    estimators += [{"method": "ss-music", "array": {"kind": "nested", "inner": 4, "outer": 4}}]
    sweeps = {SWEEP: {"snr_db": list(range(-14, 16, 3))}}
    found = computed(
        tmp_path_factory.mktemp("run"), estimators=estimators, sweeps=sweeps, bounds=["stochastic"]
    )
    write_reports(found, found.folder)
    return found


def column(results, label, name="rmse_deg"):
    return results.summary.loc[results.summary.estimator == label, name].to_numpy()


def test_the_terminal_shows_every_number_in_80_columns(results, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_tables(results)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    for label in (*LABELS, "bartlett"):
        shown = [word for line in lines if line.startswith(label) for word in line[len(label) :].split()]
        assert list(map(float, shown)) == pytest.approx(column(results, label), rel=5e-3)
    assert any(line.startswith("  resolved") for line in lines)


def test_rounding_never_hides_a_failure():
    assert [*map(percent, [0, 0.001, 0.27, 0.999, 1])] == ["0%", "<1%", "27%", ">99%", "100%"]
    assert [*map(figures, [0.05, 104.2, 12345.6, np.nan])] == ["0.0500", "104", "12346", "-"]


def test_the_figure_draws_the_summary_with_each_arrays_bound(results):
    with house_style():
        figure = rmse_figure(sheets(results)[0])
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    curves = {name: line.get_ydata() for name, line in zip(names, figure.axes[0].lines, strict=True)}
    assert names[:5] == LABELS and np.array_equal(curves["bartlett"], column(results, "bartlett"))
    assert np.array_equal(curves["CRB stochastic"], column(results, "bartlett", "crb_stochastic_deg"))
    assert np.array_equal(
        curves["CRB stochastic (nested)"], column(results, "ss-music", "crb_stochastic_deg")
    )


def test_the_pdf_is_a_column_wide_vector_with_truetype_fonts(results):
    pdf = (results.folder / "rmse-i-snr-i.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 252 " in pdf and b"/FontFile2" in pdf
    assert b"/Type3" not in pdf and b"/Subtype /Image" not in pdf


def test_ten_estimators_differ_without_colour():
    assert len({line_style(index)["marker"] for index in range(10)}) == 10


def test_files_are_reproducible(results, tmp_path):
    write_reports(Results(results.folder), tmp_path)
    assert len(files := list(tmp_path.glob("*.*"))) == 9
    assert all(file.read_bytes() == (results.folder / file.name).read_bytes() for file in files)


def test_a_run_draws_again_only_what_is_not_current(tmp_path):
    def drawn(**keys):
        write_reports(computed(tmp_path, **keys), tmp_path, unless_current=True)
        return (tmp_path / "report.html").stat().st_mtime_ns

    first = drawn()
    assert drawn() == first
    (figure := next(tmp_path.glob("rmse-*.pdf"))).unlink()
    second = drawn()
    assert figure.exists()
    assert (
        first < second < drawn(trials=31) < drawn(trials=31, estimators=[{"method": "esprit", "label": "E"}])
    )


def test_the_page_is_self_contained_and_text_stays_text(results):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((results.folder / "report.html").read_text(encoding="utf-8"))
    assert not {name for name, _ in tags} & {"c", "i", "script", "link"}
    sources = [value for _, attributes in tags for name, value in attributes if name in ("src", "href")]
    assert len(sources) == 5 and all(source.startswith("data:image/png") for source in sources)
    assert {*LABELS, results.config_text} <= set(texts)


def test_data_files_hold_the_summary(results):
    data = pd.read_csv(results.folder / "rmse-i-snr-i.dat", sep=" ", comment="%")
    assert data.snr_db.tolist() == column(results, "bartlett", "snr_db").tolist()
    assert data.high_bartlett.tolist() == pytest.approx(column(results, "bartlett", "rmse_high_deg"))
    sweep = loadmat(results.folder / "summary.mat", simplify_cells=True)["sweeps"]
    assert list(sweep["estimators"][:5]) == LABELS and sweep["name"] == SWEEP
    assert np.array_equal(sweep["rmse_deg"][:, 5], column(results, "bartlett"))
    assert r"| a\_b \& \<c\> 50% \$x | =1+1 |" in (results.folder / "rmse-i-snr-i.md").read_text(
        encoding="utf-8"
    )


def test_names_that_differ_get_different_files():
    assert list(slugs(["SNR", "snr", "snr 2", "../..", "?"]).values()) == [
        "snr",
        "snr-2",
        "snr-2-2",
        "x",
        "x-2",
    ]


@pytest.mark.parametrize(
    ("sweep", "panels"),
    [
        (None, 1),
        ({"snr_db": [5]}, 1),
        ({"array": [{"kind": "ula", "sensors": 8}, {"kind": "mra", "sensors": 5}]}, 1),
        ({"snr_db": [0, [0, 10]]}, 1),
        ({"sources.signal": ["bpsk", "qpsk"], "snapshots": [1000, 10, 100]}, 2),
    ],
)
def test_every_shape_of_sweep_is_shown(tmp_path, capsys, sweep, panels):
    found = computed(tmp_path, sweeps=sweep and {"s": sweep}, bounds=["stochastic"], trials=5)
    (sheet,) = sheets(found)
    with house_style():
        figure = rmse_figure(sheet)
        assert rendered(figure, "png").startswith(b"\x89PNG")
    drawn = np.concatenate([ax.lines[0].get_ydata() for ax in figure.axes])
    assert len(figure.axes) == panels
    assert sorted(drawn[np.isfinite(drawn)]) == sorted(found.summary.rmse_deg.dropna())
    print_tables(found)
    for text in (capsys.readouterr().out, tables.markdown(sheet), tables.latex(sheet)):
        assert all(figures(rmse) in text for rmse in found.summary.rmse_deg)
    assert tables.mat_file([sheet]) and tables.pgfplots(sheet)


def test_a_run_with_no_trials_yet_is_marked_everywhere(tmp_path, capsys):
    for path in block_files(computed(tmp_path, sweeps={"snr": {"snr_db": [0, 10]}}).folder):
        path.unlink()
    print_tables(Results(tmp_path))
    write_reports(Results(tmp_path), tmp_path)
    assert "PARTIAL" in capsys.readouterr().out
    for name in ("report.html", "rmse-snr.tex", "rmse-snr.md", "rmse-snr.dat"):
        assert "Partial results" in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["OT1", "T1"])
def test_latex_compiles_and_labels_come_through(results, encoding):
    plot = r"\addplot table[x=snr_db, y=rmse_1_1] {rmse-i-snr-i.dat};"
    (results.folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage[{encoding}]{{fontenc}}\usepackage{{booktabs,pgfplots}}"
        r"\begin{document}\input{rmse-i-snr-i.tex}\includegraphics{rmse-i-snr-i.pdf}"
        rf"\begin{{tikzpicture}}\begin{{axis}}{plot}\end{{axis}}\end{{tikzpicture}}\end{{document}}"
    )
    subprocess.check_output(["pdflatex", "-halt-on-error", "paper.tex"], cwd=results.folder, timeout=100)
    text = subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], cwd=results.folder, text=True)
    assert len(re.findall(r"& <c>\s+50% \$x", text)) == 2 and text.count("=1+1") == 2


@pytest.mark.slow
def test_octave_opens_the_mat_file(results):
    script = "load summary.mat; printf('%s\\n%.12g', sweeps(1).estimators{1}, sweeps(1).rmse_deg(2, 1))"
    label, rmse = subprocess.check_output(
        ["octave", "--eval", script], cwd=results.folder, text=True
    ).splitlines()
    assert label == LABELS[0] and float(rmse) == pytest.approx(column(results, label)[1])

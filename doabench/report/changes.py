"""The outcome of a regression check, for the terminal, Markdown and JUnit."""

from collections import Counter
from xml.etree import ElementTree

import numpy as np

from doabench.experiment.regression import FEWEST_TRIALS, Comparison, Verdict
from doabench.report.sheets import figures, percent
from doabench.report.tables import markdown_rows
from doabench.report.terminal import print_table

_HEADER = ["Cell", "Verdict", "RMSE was", "now", "Change", "Resolved"]
_MEANINGS = {
    Verdict.MISSING: "The baseline has this cell, but the run lacks it or skipped it.",
    Verdict.UNFINISHED: "Some of its trials have not been run.",
    Verdict.TOO_FEW: f"The estimates changed, and a test needs at least {FEWEST_TRIALS} trials.",
}


def conclusion(comparisons: list[Comparison]) -> str:
    counts = Counter(each.verdict for each in comparisons)
    outcome = "Failed" if any(verdict.fails for verdict in counts) else "Passed"
    tally = ", ".join(f"{counts[verdict]} {verdict.lower()}" for verdict in Verdict if verdict in counts)
    trials = sorted({len(each.old) for each in comparisons if each.old and each.new})
    compared = f" Trials compared in a cell: {' to '.join(map(str, trials[:1] + trials[1:][-1:]))}." * bool(
        trials
    )
    others = sum(each.scene_differs for each in comparisons)
    return f"{outcome}: {tally}.{compared}" + f" The scene or the seed differs in {others} cells." * bool(
        others
    )


def print_changes(comparisons: list[Comparison]) -> None:
    if rows := _rows(comparisons):
        print_table("Changes from the baseline (RMSE in degrees)", _HEADER, rows, names=2)
    print(conclusion(comparisons))


def markdown(comparisons: list[Comparison]) -> str:
    rows = _rows(comparisons)
    table = f"\n{markdown_rows([_HEADER, *rows], 2)}" * bool(rows)
    return f"## DOA regression check\n\n{conclusion(comparisons)}\n{table}"


def junit(comparisons: list[Comparison]) -> bytes:
    """A test case for each cell. One that is worse is a failure, and one that is absent is an error."""
    failures = sum(each.verdict is Verdict.WORSE for each in comparisons)
    errors = sum(each.verdict.fails for each in comparisons) - failures
    counts = {"tests": str(len(comparisons)), "failures": str(failures), "errors": str(errors)}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="doabench check")
    for each in comparisons:
        case = ElementTree.SubElement(suite, "testcase", classname=each.estimator, name=each.point)
        described = ", ".join(
            f"{name} {cell}" for name, cell in zip(_HEADER[1:], _row(each)[1:], strict=True)
        )
        if each.verdict is Verdict.WORSE:
            ElementTree.SubElement(case, "failure", message=f"{described}, p {each.p_value:.1g}")
        elif each.verdict.fails:
            ElementTree.SubElement(case, "error", message=_MEANINGS[each.verdict])
        else:
            ElementTree.SubElement(case, "system-out").text = described
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, "utf-8", xml_declaration=True))


def _rows(comparisons: list[Comparison]) -> list[list[str]]:
    """The cells that changed, the gravest first."""
    changed = (each for each in comparisons if each.verdict is not Verdict.UNCHANGED)
    return [_row(each) for each in sorted(changed, key=lambda each: list(Verdict).index(each.verdict))]


def _row(each: Comparison) -> list[str]:
    was, now = (errors.rmse_deg if errors else np.nan for errors in (each.old, each.new))
    shares = [percent(float(errors.resolved.mean())) for errors in (each.old, each.new) if errors]
    ratio = now / was if was else np.nan
    change = "-" if np.isnan(ratio) else f"x{ratio:.0f}" if ratio > 10 else f"{ratio - 1:+z.1%}"
    resolved = " to ".join(dict.fromkeys(shares)) or "-"
    return [f"{each.estimator}, {each.point}", each.verdict, figures(was), figures(now), change, resolved]

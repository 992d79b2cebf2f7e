"""Position files and text matrices, as people and their programs save them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io import savemat

from doabench.config import tables
from doabench.config.matrices import read_matrix
from doabench.config.positions import read_positions
from doabench.errors import InputError

POINTS = [[0, 0, 0], [1.5, -0.25, 0], [0.5, 2, 0.125], [-3, 1, 0.5]]
ROWS = "0,0,0\n1.5,-0.25,0\n0.5,2,0.125\n-3,1,0.5\n"
CONTINENTAL = ROWS.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "x,y,z\n" + ROWS,
        "\ufeffX, Y, Z\r\n" + ROWS.replace("\n", "\r\n"),
        ROWS.replace("\n", "\r"),
        "sep=;\nx;y;z\n" + CONTINENTAL,
        CONTINENTAL.replace(";", "\t"),
        CONTINENTAL.replace(";", " "),
        ROWS.replace(",", "   "),
        ROWS.replace("\n", ";\n"),
        ROWS.replace("-", "\N{MINUS SIGN}"),
        "Mast 3,,\n,,\nx (m),y (m),z (m)\n" + ROWS + ",,\n\n",
        "Größe der Anordnung\nx,y,z\n".encode("cp1252") + ROWS.encode(),
        "# surveyed in May\n# x y z\n" + ROWS.replace(",", " ") + "# 9 9 9\n",
        "% made by MATLAB\n" + ROWS,
        '"x","y","z"\n"0","0","0"\n"1,5","-0,25","0"\n"0,5","2","0,125"\n"-3","1","0,5"\n',
        "name,z,x,y,gain\nA,0,0,0,1\nB,0,1.5,-0.25,1\nC,0.125,0.5,2,\nD,0.5,-3,1,1\n",
        "East_m,North_m,Up_m\n" + ROWS,
        "".join(f"{index},{row}\n" for index, row in enumerate(ROWS.split(), 1)),
        "".join(f"mic{index},{row}\n" for index, row in enumerate(ROWS.split())),
        "0,1.5,0.5,-3\n0,-0.25,2,1\n0,0,0.125,0.5\n",
        "x,0,1.5,0.5,-3\ny,0,-0.25,2,1\nz,0,0,0.125,0.5\n",
        pd.DataFrame(POINTS).to_csv(),
        pd.DataFrame(POINTS, columns=list("xyz")).to_csv(),
    ],
)
def test_positions_read_as_the_clean_file(saved, content):
    assert read_positions(saved(content)).tolist() == POINTS


@pytest.mark.parametrize(
    "content", ["0\n0.5\n1.5\n", "0, 0.5, 1.5", "0;0,5;1,5", "position\n0\n0.5\n1.5", "x\n0\n0.5\n1.5\n"]
)
def test_positions_on_a_line(saved, content):
    points = read_positions(saved(content))
    assert points[:, 0].tolist() == [0, 0.5, 1.5] and not points[:, 1:].any()


def test_named_columns_keep_their_axes(saved):
    assert read_positions(saved("y,z\n0.5,0\n1,2\n")).tolist() == [[0, 0.5, 0], [0, 1, 2]]


def test_positions_from_binary_files(tmp_path):
    np.save(tmp_path / "p.npy", POINTS)
    savemat(tmp_path / "p.mat", {"pos": np.transpose(POINTS), "fc": 1e9})
    assert (
        read_positions(tmp_path / "p.npy").tolist() == read_positions(tmp_path / "p.mat").tolist() == POINTS
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of numbers"),
        ("x,y,z\n", "no rows of numbers"),
        (ROWS.encode("utf-16"), "UTF-16"),
        (ROWS.replace("0,0,0", "0,O,0"), "line 1: 'O' is not a number"),
        (ROWS.replace("0,0,0", "0,O,O"), "line 1"),
        ("x,y,z\n" + ROWS.replace("1.5", "#DIV/0!"), "line 3: '#DIV/0!'"),
        ("x\n#N/A\n0.5\n1\n1.5\n", "line 2"),
        (ROWS.replace("-0.25", "(0.25)"), r"line 2: '\(0.25\)'"),
        (ROWS.replace("-0.25", ""), "line 2: a cell is empty"),
        (ROWS.replace(",2,", ","), "line 3"),
        ("0,0\n0,5\n1,0\n1,5\n", "decimal commas"),
        ("0\n0,5\n1\n1,5\n", "decimal commas"),
        ("x\n0,0\n0,5\n1,0\n", "decimal points"),
        ("0\t0\n1,200\t5\n", "decimals or thousands"),
        (pd.DataFrame(np.add(POINTS, 0.5)).to_csv(index=False), "line 1: this may be data"),
        ("1,0.0,0.5\n2,0.5,0.5\n3,0.5,0.0\n", "the sensors' numbers"),
        (ROWS.replace("0,0,0", "0 0 0"), "line 1"),
        ("lat,lon,height\n" + ROWS, "Name one each x, y and z"),
        ("x (mm),y (mm),z (mm)\n" + ROWS, "wavelengths, or in metres"),
        ("   1.0e+03 *\n\n 0.1 0.2\n 0.3 0.4\n 0.5 0.6\n", "line 1"),
        ("1+2i,0\n3,4\n", "real coordinates"),
    ],
)
def test_unclear_positions_name_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_positions(saved(content))


def test_metres_need_a_frequency(saved):
    with pytest.raises(InputError, match="needs frequency_hz"):
        read_positions(saved("x [m]\n0\n0.1\n"), in_metres=False)


@pytest.mark.parametrize(
    "content",
    [
        "1+2i,-0.5-1e-05i\n3i,4\n",
        "1+2j,-0.5-1E-05J\n0+3j,4+0j\n",
        " (1+2j)  (-0.5-1e-5j)\n (0+3j)  (4+0j)\n",
        "   1.0000 + 2.0000i  -0.5000 - 0.00001i\n   0.0000 + 3.0000i   4.0000 + 0.0000i\n",
        "1+2i;-0,5-0,00001i\n3i;4\n",
        "Time (s),Channel A,Channel B\n0.1,1+2i,-0.5+-1e-5i\n0.2,3i,4\n",
        "sample,ch1,ch2\n7,1+2i,-0.5-1e-5i\n8,3i,4\n",
        "1,1+2i,-0.5-1e-5i\n2,3i,4\n",
        pd.DataFrame([[1 + 2j, -0.5 - 1e-5j], [3j, 4]]).to_csv(),
    ],
)
def test_complex_numbers(saved, content):
    assert read_matrix(saved(content)).tolist() == [[1 + 2j, -0.5 - 1e-5j], [3j, 4]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    values=arrays(float, st.tuples(st.integers(1, 5), st.integers(2, 5)), elements=st.floats(-1e9, 1e9)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", " .", "|."]),
    title=st.sampled_from(["", "Run of 3 May\n\n"]),
)
def test_any_table_comes_back(tmp_path_factory, values, marks, title):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    rows = (marks[0].join(f"{value:.17e}".replace(".", marks[1]) for value in row) for row in values)
    header = marks[0].join("abcde"[: values.shape[1]]) + "\n" if title else ""
    path.write_text(title + header + "\n".join(rows))
    assert np.array_equal(tables.read_table(path).values, values)


def test_a_file_over_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_matrix(saved(ROWS))

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.crowd_files import read_items
from altlas.corpus.csv_output import write_csv
from altlas.errors import InputError


def written(frame, path):
    write_csv(frame, path)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [str, object, "category"])
@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\rx"])
def test_formulas_stay_text(tmp_path, cell, dtype):
    frame = pd.DataFrame({cell: [cell]}, dtype=dtype)
    assert written(frame, tmp_path / "new" / "out.csv") == [[f"'{cell}"], [f"'{cell}"]]
    assert frame.to_dict("list") == {cell: [cell]}


def test_numbers_and_gaps_are_left_alone(tmp_path):
    frame = pd.DataFrame({"a": [-0.5, None], "b": ["-1e-3", None], "c": pd.Series([-2, None], dtype=object)})
    assert written(frame, tmp_path / "out.csv")[1:] == [["-0.5", "-1e-3", "-2"], ["", "", ""]]


def test_a_cut_emoji_keeps_its_place(tmp_path):
    frame = pd.DataFrame({"text": ["a\ud83cb"]}, dtype=object)
    assert written(frame, tmp_path / "out.csv") == [["text"], ["a?b"]]


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(pd.DataFrame({"a": [1]}), tmp_path)


@given(st.lists(st.text("'\"=+-@ \t\r\n\0,;1a🎉\u2028", max_size=6), min_size=1, max_size=20))
def test_what_is_written_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    frame = pd.DataFrame({"item": [f"={n}" for n in range(len(texts))], "text": texts, "text2": texts[::-1]})
    write_csv(frame, path)
    assert read_items(path).equals(frame)


def test_cells_with_another_delimiter_are_quoted(tmp_path):
    write_csv(
        pd.DataFrame({"a": ["x;y"], "b": ["x\ty"], "c": pd.Series([0.1], dtype="float32")}), tmp_path / "o"
    )
    assert (tmp_path / "o").read_bytes() == b'a,b,c\r\n"x;y","x\ty",0.1\r\n'


@given(st.lists(st.text("\"=+@ \t\r\n,;'a", max_size=6), min_size=2, max_size=2), st.sampled_from(",;\t"))
def test_no_delimiter_lays_a_formula_bare(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.getbasetemp() / "formulas.csv"
    write_csv(pd.DataFrame({"a": [*texts, "x"], "b": [*texts[::-1], "x;=1\n@A1"]}), path)
    with path.open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(" ").startswith(("=", "+", "@"))]

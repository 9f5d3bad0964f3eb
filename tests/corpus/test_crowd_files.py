import json
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.crowd_files import read_crowd, read_items
from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.errors import InputError

ITEMS = 'item,text,text2,genre\n007,"It rained,\n""hard"".",None,novel\n7,Café,,news\n8,No votes,,news\n'
VOTES = "item,worker,label,seconds\n007,01,result,12.5\n007,02,result;NA,3\n7,,NA,\n7,01,result,4\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowd")

    def read(items=ITEMS, votes=VOTES):
        (folder / "items.csv").write_bytes(items if isinstance(items, bytes) else items.encode())
        (folder / "votes.csv").write_bytes(votes.encode())
        return read_crowd(folder / "items.csv", folder / "votes.csv")

    return read


def test_values_stay_as_they_were_written(read):
    table = read()
    assert table.items.to_dict("list") == {
        "item": ["007", "7", "8"],
        "text": ['It rained,\n"hard".', "Café", "No votes"],
        "text2": ["None", "", ""],
        "genre": ["novel", "news", "news"],
    }
    assert table.votes.fillna({"seconds": -1}).to_dict("list") == {
        "item": ["007", "007", "7", "7"],
        "worker": ["01", "02", "", "01"],
        "label": ["result", "result;NA", "NA", "result"],
        "seconds": [12.5, 3, -1, 4],
    }


def test_text2_and_worker_may_be_absent(read):
    table = read("text,item\n a ,1\n", "label,item\nx,1\n")
    assert table.items.to_dict("records") == [{"item": "1", "text": " a ", "text2": ""}]
    assert table.votes.to_dict("records") == [{"item": "1", "worker": "", "label": "x"}]


SAVED = {
    "bom and crlf": "\ufeff" + VOTES.replace("\n", "\r\n"),
    "cr": VOTES.replace("\n", "\r"),
    "tabs": VOTES.replace(",", "\t"),
    "semicolons": VOTES.replace("result;NA", '"result;NA"').replace(",", ";").replace("12.5", "12,5"),
    "header case": VOTES.replace("item,worker,label", " Item ,WORKER,Label "),
    "label case": VOTES.replace("result;NA", " Result ; NA;"),
    "spaces after commas": VOTES.replace("result;NA", '"result;NA"').replace(",", ", "),
    "empty rows": VOTES.replace("\n", "\n\n,,,\n"),
    "title": 'sep=,\nVotes by item, "batch 1,,\n\n' + VOTES,
    "empty last column": VOTES.replace("\n", ",\n"),
    "rows end in a comma": VOTES.replace("\n", ",\n").replace("seconds,", "seconds"),
    "index column": "," + VOTES.strip().replace("\n", "\n9,"),
    "empty last cell left off": VOTES.replace("NA,\n", "NA\n"),
    "files joined": VOTES.replace("\n7,,", "\n\ufeffitem,worker,label,seconds\n7,,"),
    "json lines": "\n".join(
        map(
            json.dumps,
            [
                {"item": "007", "worker": "01", "label": "result", "seconds": 12.5},
                {"Item": "007", "worker": "02", "label": ["result", "NA"], "seconds": "3"},
                {"item": 7, "worker": None, "label": "NA"},
                {"item": 7, "worker": "01", "label": "result", "seconds": 4},
            ],
        )
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, name):
    pd.testing.assert_frame_equal(read(votes=SAVED[name]).votes, read().votes)


@pytest.mark.parametrize(
    ("files", "warning", "items", "votes"),
    [
        ({"votes": VOTES + "8,01, ,2\n"}, "votes without a label (1): line 6", 3, 4),
        ({"items": ITEMS + "8,No votes,,news\n"}, "exact repeats of an item (1): line 6", 3, 4),
        ({"items": ITEMS + "9,,,news\n"}, "items without a text (1): line 6", 4, 4),
        ({"votes": "8,01,result,2\n" + VOTES}, "above the header (1): line 1", 3, 4),
        ({"votes": VOTES + "8,01,result\n"}, "short rows as empty (1): line 6", 3, 5),
    ],
)
def test_odd_rows_are_listed(read, caplog, files, warning, items, votes):
    table = read(**files)
    assert (len(table.items), len(table.votes)) == (items, votes)
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("items", "", "is empty"),
        ("items", "item,text\n", "no rows"),
        ("items", "Title\nid,sentence\n1,a\n", r"line 2: no column `item` or `text` \(found: id, sentence\)"),
        ("items", "item,text,Text\n1,a,b\n", "line 1: two columns are called `text`"),
        (
            "items",
            "item,text,text2\n1,a,\n2,Well, no,\n",
            "line 3: the header has 3 cells and this row has 4",
        ),
        ("items", ITEMS + '9,"open,,\n10,b,,\n', "line 6: a quoted cell is not closed"),
        ("items", ITEMS + "7,Other,,\n", "line 6: the item '7' is on line 4 too"),
        ("items", ITEMS + ",a,,\n", "line 6: `item` is empty"),
        ("items", ITEMS.encode("cp1252"), "line 4: this is not UTF-8"),
        ("items", ITEMS.encode("utf-16"), "line 1: this is not UTF-8"),
        ("items", f"item,text\n1,{'a' * (MAX_TEXT_LENGTH + 1)}\n", "line 2: a text of 200,001"),
        ("items", "item,text," + ",".join(map(str, range(999))), "1,001 columns"),
        ("items", '{"item": 1, "text": {"en": "a"}}', 'line 1: "text" must be a string'),
        ("items", "item,text,task,start,end\n1,abc,t,1,4\n", "line 2: `start` and `end` do not mark"),
        ("items", "item,text,task,start,end\n1,abc,t,,2\n", "line 2: `start` and `end` do not mark"),
        ("items", "item,text,task,start,end\n1,abc,t,noon,2\n", "line 2: `start` is 'noon'"),
        ("votes", VOTES + "07,01,x,1\n", "line 6: the item '07' is not in"),
        ("votes", VOTES + "Total\n", "line 6: the header has 4 cells and this row has 1"),
        ("votes", "item;label\n7;a;b\n", "line 2: .* a cell that holds ';'"),
        ("votes", VOTES + '7,01,x,"1,234"\n', "line 6: the comma in `seconds`"),
        ("votes", VOTES + "7,01,x,slow\n", "line 6: `seconds` is 'slow'"),
        ("votes", "item,label\n7,\n", "every `label` is empty"),
        ("votes", "item,label\n" + "".join(f"7,{n}\n" for n in range(501)), "501 different labels"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_files_name_the_file_line_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=rf"{name}\.csv.*{message}"):
        read(**{name: content})


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [("1,300.25", 1300.25), ("1.300,25", 1300.25), ("1\xa0300", 1300), ("1.300", 1.3), ("0,125", 0.125)],
)
def test_seconds_in_any_locale(read, cell, seconds):
    assert list(read(votes=f"item;label;seconds\n7;x;{cell}\n").votes["seconds"]) == [seconds]


def test_unicode_forms_of_a_label_are_one_label(read):
    assert list(read(votes="item,label\n7,café\n8,cafe\u0301\n007,café\n").votes["label"]) == ["café"] * 3


def test_the_longest_text_is_read(tmp_path):
    (tmp_path / "items.csv").write_text(f"item,text\n1,{'a' * MAX_TEXT_LENGTH}\n")
    assert len(read_items(tmp_path / "items.csv")["text"][0]) == MAX_TEXT_LENGTH


@given(
    st.lists(
        st.sampled_from(["7,01,x,1\n", "7", "item", "x", ",", ";", '"', "\n", "\r", " ", "\0", "\ufeff"])
    )
)
def test_any_damage_gives_a_message_or_sound_votes(read, pieces):
    with suppress(InputError):
        table = read(votes=VOTES + "".join(pieces))
        assert list(table.votes["item"][:4]) == ["007", "007", "7", "7"]
        assert table.votes["item"].isin(table.items["item"]).all()
        assert (table.votes["label"] != "").all()


@pytest.mark.parametrize("name", ["crowdtruth", "discogem", "discogem/workers", "rte"])
def test_public_data_reads_as_pandas_reads_it(shared_data, name):
    paths = [shared_data / name / file for file in ("items.csv", "votes.csv")]
    table = read_crowd(*paths)
    items, votes = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths)
    assert table.items.equals(items)
    assert table.votes.iloc[:, :3].equals(votes.iloc[:, :3])

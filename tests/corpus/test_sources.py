import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import Span
from altlas.corpus.sources import read_source
from altlas.errors import InputError
from altlas.spans.merging import merge_answers

ITEMS = "item,text\n007,It poured.\n7,None\n"
VOTES = "item,worker,label\n007,a,NA\n007,b,x\n7,a,x\n"


def rows(frame, *names):
    return list(frame[list(names)].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("files", "columns"),
    [
        ({"items.csv": ITEMS, "votes.csv": VOTES}, ""),
        ({"votes.txt": VOTES.replace(",", "\t"), "items.txt": "My items\n" + ITEMS}, ""),
        ({"i.csv": ITEMS, "1.csv": VOTES[:-6], "2.csv": "label,item,worker\nx,7,a\n"}, ""),
        ({"i.jsonl": '{"id": "007", "text": "It poured."}\n{"id": 7, "text": "None"}', "v.csv": VOTES}, ""),
        ({"all.csv": "item,text,worker,label\n007,It poured.,a,NA\n007,It poured.,b,x\n7,None,a,x\n"}, ""),
        (
            {
                "i.csv": "ID;Sentence;text\n007;It poured.;old\n7;None;old\n",
                "v.csv": VOTES.replace("item,worker,label", "Task Id,who,Answer"),
            },
            "item=id,item=task id,text=sentence,worker=WHO,label=answer",
        ),
        (
            {"i.jsonl": '{"key": "007", "body": "It poured."}\n{"key": "7", "body": "None"}', "v.csv": VOTES},
            "item=key,text=body",
        ),
    ],
    ids=["plain", "reversed", "batches", "paragraphs", "one table", "named", "named keys"],
)
def test_each_arrangement_gives_the_same_table(write, files, columns):
    named = [given.split("=") for given in columns.split(",") if given]
    table = read_source([write(*file) for file in files.items()], columns=named).table()
    assert rows(table.items, "item", "text", "text2") == [("007", "It poured.", ""), ("7", "None", "")]
    assert rows(table.votes, "item", "worker", "label") == [
        ("007", "a", "NA"),
        ("007", "b", "x"),
        ("7", "a", "x"),
    ]


def test_a_label_beside_each_item_is_a_vote_only_on_request(write):
    path = write("items.csv", "item,text,label\n1,a,x\n")
    with pytest.raises(InputError, match="--column label=label"):
        read_source([path]).table()
    assert rows(read_source([path], columns=[("label", "label")]).table().votes, "item", "label") == [
        ("1", "x")
    ]


def test_tsv_without_quoting_keeps_its_quotes(write):
    source = read_source([write("i.tsv", 'item\ttext\n1\t"Go," she said.\n2\t"Why?\n')])
    assert source.items["text"].tolist() == ['"Go," she said.', '"Why?']


@pytest.mark.parametrize(
    ("files", "columns", "message"),
    [
        ({"i.csv": "id,text\n1,a\n"}, [], "line 1: no column `item`.*--column item=NAME"),
        ({"i.csv": ITEMS, "v.csv": "item,answer\n7,x\n"}, [], "v.csv, line 1: no column `label`"),
        ({"i.csv": "item,body\n7,a\n", "v.csv": VOTES}, [], "i.csv, line 1: no column `text`"),
        ({"i.csv": ITEMS}, [("text2", "second")], "no column `second`"),
        ({"i.csv": ITEMS}, [("sense", "x")], "ROLE=NAME"),
        ({"v.csv": VOTES}, [], "no table has a column `text`"),
        ({"i.csv": ITEMS, "j.csv": "item,text\n7,Other\n"}, [], "'7' has another text"),
        ({"a.csv": "item,text,label\n1,a,x\n1,b,x\n"}, [], "line 3: the item '1' is on line 2"),
        ({"i.csv": ITEMS, "e.json": '[{"data": {"text": "a"}}]'}, [], "Read them apart"),
        ({"i.csv": ITEMS, "v.txt": "7 x\n"}, [], "v.txt has no header"),
        ({"t.txt": " \n"}, [], "is empty"),
    ],
)
def test_faults_are_named(write, files, columns, message):
    with pytest.raises(InputError, match=message):
        read_source([write(*file) for file in files.items()], columns=columns)


def test_a_folder_of_texts(write, tmp_path, caplog):
    write("texts/b/day.txt", "\ufeffOne\r\nline.\r\n \r\nTwo. \r\n")
    write("texts/a/day.txt", "Three.")
    write("texts/night.md", "item,text\n")
    write("texts/photo.png", "\0")
    write("texts/.hidden/notes.txt", "No.")
    assert rows(read_source([tmp_path / "texts"]).items, "item", "text", "doc") == [
        ("a/day.txt:1", "Three.", "a/day.txt"),
        ("b/day.txt:1", "One\nline.", "b/day.txt"),
        ("b/day.txt:2", "Two.", "b/day.txt"),
        ("night:1", "item,text", "night"),
    ]
    assert "not plain text (1): photo.png" in caplog.text


def test_a_long_text_without_blank_lines_is_cut_where_lines_end_sentences(write):
    paragraph = "It poured all day, and the line\nwas wrapped here. We “left.”"
    assert read_source([write("t.txt", f"{paragraph}\n" * 50)]).items["text"].tolist() == [paragraph] * 50


def test_span_files_that_share_ids_are_told_apart(write):
    line = json.dumps({"text": "So it is.", "spans": [{"start": 0, "end": 2}]})
    paths = [write("a.jsonl", line), write("b.jsonl", line)]
    paragraphs = read_source(paths).paragraphs(merge_answers)
    assert [(p.id, p.spans) for p in paragraphs] == [(i, (Span(0, 2, "AltLex"),)) for i in ("a:1", "b:1")]
    assert not read_source(paths, listed_spans=False).has_spans


def test_span_items_give_back_what_each_worker_drew(write):
    items = write("i.csv", "item,text,task,start,end\nx,So it is.,t,0,2\n")
    votes = write("v.csv", "item,label,start,end\nx,result,0,5\nx,none,,\nx,result,,\n")
    drawn = [marking.spans for marking in read_source([items, votes]).markings["t"]]
    assert drawn == [(Span(0, 5, "result"),), (), (Span(0, 2, "result"),)]


STORY = (
    "Dr. Fox woke.\nIt poured. This means mud. However, we left.\n\nAlone.\n\n"
    "We slid. Because it was wet, we fell, and this means pain. The dog, however, ran."
)


def find_this_means(texts):
    return [[Span(at := text.lower().index("this means"), at + 10, "result")] for text in texts]


def test_pairs_have_context_and_say_what_joins_them(write):
    pairs = read_source([write("t.txt", STORY)], pairs=True, find_altlexes=find_this_means).items
    assert rows(pairs, "item", "text", "joined_by", "signal") == [
        ("1:1", "Dr. Fox woke.", "", ""),
        ("1:2", "It poured.", "altlex", "This means"),
        ("1:3", "This means mud.", "connective", "However"),
        ("3:1", "We slid.", "", ""),
        ("3:2", "Because it was wet, we fell, and this means pain.", "connective", "however"),
    ]
    assert rows(pairs, "context_before", "text2", "context_after")[:3] == [
        ("", "It poured.", "This means mud."),
        ("Dr. Fox woke.", "This means mud.", "However, we left."),
        ("Dr. Fox woke. It poured.", "However, we left.", "Alone."),
    ]


@pytest.mark.parametrize(
    "second", ["So far it holds.", "Instead of tea we had soup.", "Andrew left.", "However hard, we try."]
)
def test_words_that_only_look_like_connectives_mark_nothing(write, second):
    assert read_source([write("t.txt", f"It poured. {second}")], pairs=True).items["signal"].tolist() == [""]


def test_context_stays_in_its_document(write):
    pairs = read_source(
        [write("a.txt", "It rained. We ran."), write("b.txt", "It froze. We slid.")], pairs=True
    )
    assert rows(pairs.items, "item", "context_before", "context_after") == [
        ("a:1:1", "", ""),
        ("b:1:1", "", ""),
    ]


WORDS = [
    "We",
    "left",
    "Mr.",
    "🎉",
    "é",
    "你好。",
    ".",
    "?",
    "…",
    '"',
    "(",
    ")",
    " ",
    " ",
    "\xa0",
    ". It",
    "'",
]


@given(st.lists(st.sampled_from(WORDS), max_size=30))
def test_pairs_lose_no_character(tmp_path_factory, words):
    text = "It poured. We " + "".join(words)
    path = tmp_path_factory.getbasetemp() / "pairs.txt"
    path.write_bytes(text.encode())
    pairs = read_source([path], pairs=True).items
    assert "".join((pairs["text"][0] + "".join(pairs["text2"])).split()) == "".join(text.split())


def test_votes_in_a_json_list_are_not_called_an_export(write):
    with pytest.raises(InputError, match=r"votes\.json: .* one object a line"):
        read_source(
            [write("items.csv", "item,text\n1,Rain."), write("votes.json", [{"item": 1, "label": "a"}])]
        )


def test_a_table_of_ground_truth_is_neither_skipped_nor_counted_silently(write, tmp_path, caplog):
    paths = [write("items.csv", "item,text\n1,Rain.")]
    paths += [write(name, "item,label\n1,a") for name in ("votes.csv", "gold.csv")]
    assert len(read_source([tmp_path]).table().votes) == 1
    assert "skipped (1): gold.csv" in caplog.text
    assert len(read_source(paths).table().votes) == 2
    assert "took ground truth as votes" in caplog.text

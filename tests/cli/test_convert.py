import json

import pytest

from altlas.corpus.crowd_files import read_crowd, read_items
from altlas.corpus.records import Span
from altlas.errors import InputError
from altlas_backend.cli import sources
from altlas_backend.cli.convert import commands
from altlas_backend.label_studio.config import parse_config
from altlas_backend.label_studio.results import read_labels, read_spans
from altlas_backend.label_studio.templates import named_config

TEXT = "🎉 It poured. This means mud."
SIGNAL = {"start": 13, "end": 23, "text": "This means", "sense": "result", "score": 1.0}
PARAGRAPHS = [
    {"id": "007", "doc": "d", "text": TEXT, "spans": [SIGNAL]},
    {"id": "7", "doc": "d", "text": "=1+1", "spans": []},
]
ITEMS = "item,text,text2,genre\n007,It poured.,We left.,novel\n7,None,NA,news\n"
VOTES = "item,worker,label,seconds\n007,w1,result,2.5\n007,w2,reason,\n7,,norel,1\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spans.jsonl").write_text("\n".join(map(json.dumps, PARAGRAPHS)))
    (tmp_path / "items.csv").write_text(ITEMS)
    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "story.txt").write_text(f"{TEXT} But we left.\n\nThe end.", encoding="utf-8")


@pytest.fixture
def convert(tmp_path):
    def convert(line):
        commands(line.split(), standalone_mode=False)
        out = tmp_path / line.split()[-1]
        if out.suffix == ".jsonl":
            return [json.loads(record) for record in out.read_bytes().splitlines()]
        return json.loads(out.read_bytes()) if out.suffix == ".json" else out

    return convert


def test_span_tasks_fit_the_shipped_config_and_read_back(convert):
    tasks, config = convert("spans.jsonl --out new/tasks.json"), parse_config(named_config("altlex-spans"))
    answers = [task["annotations"][0] for task in tasks]
    assert config.texts(tasks[0]["data"]) == (TEXT, "")
    assert [read_spans(a["result"], config, TEXT) for a in answers] == [
        ([Span(13, 23, "result")], []),
        ([], []),
    ]
    assert [answer["ground_truth"] for answer in answers] == [False, False]
    assert convert("new/tasks.json --out back.jsonl") == PARAGRAPHS


def test_relation_tasks_fit_the_shipped_config_and_read_back(convert):
    tasks = convert("items.csv votes.csv --out tasks.json")
    config = parse_config(named_config("relation-senses"))
    answers = [answer for task in tasks for answer in task["annotations"]]
    assert [read_labels(answer["result"], config)[0] for answer in answers] == [
        ["result"],
        ["reason"],
        ["norel"],
    ]
    assert all(answer["ground_truth"] is False and "completed_by" not in answer for answer in answers)
    assert all(task["data"].keys() >= {*config.text_keys, *config.context_keys} for task in tasks)
    out = convert("tasks.json --out back")
    back, given = read_crowd(out / "items.csv", out / "votes.csv"), read_crowd("items.csv", "votes.csv")
    assert back.votes.equals(given.votes)
    assert back.items[given.items.columns].equals(given.items)


def test_senses_go_to_connectives_and_back(convert):
    tasks = convert("items.csv votes.csv --config relation-connectives --out tasks.json")
    assert tasks[0]["annotations"][0]["result"][0]["value"] == {"choices": ["as a result"]}
    out = convert("tasks.json --out back")
    assert read_crowd(out / "items.csv", out / "votes.csv").votes["label"].tolist() == [
        "result",
        "reason",
        "norel",
    ]


def test_other_labels_get_their_own_config(convert, tmp_path):
    (tmp_path / "votes.csv").write_text("item,label\n007,<yes>;no\n")
    tasks = convert("items.csv votes.csv --out tasks.json")
    config = parse_config((tmp_path / "tasks.config.xml").read_text())
    assert read_labels(tasks[0]["annotations"][0]["result"], config) == (["<yes>", "no"], [])


def test_spans_go_through_items_and_votes(convert, caplog):
    out = convert("spans.jsonl --out tables")
    assert read_items(out / "items.csv")["item"].tolist() == ["007:13-23"]
    assert "no worker marked a span give no item (1)" in caplog.text
    assert convert("tables --out back.jsonl") == PARAGRAPHS[:1]


def test_ground_truth_goes_into_its_own_table(convert, tmp_path):
    tasks = convert("items.csv votes.csv --out tasks.json")
    tasks[0]["annotations"][1]["ground_truth"] = True
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    out = convert("tasks.json --out tables")
    assert (out / "gold.csv").read_text() == "item,label\n007,reason\n"
    assert "reason" not in (out / "votes.csv").read_text()


def test_plain_text_is_not_written_as_negative_examples(convert):
    assert convert("story.txt --out p.jsonl")[1] == {"id": "2", "doc": "story", "text": "The end."}
    assert convert("story.txt --out p.json")[1] == {"data": {"item": "2", "doc": "story", "text": "The end."}}


def test_pairs_are_marked_by_the_tagger_that_the_command_passes(convert, monkeypatch):
    monkeypatch.setattr(sources, "_starter_spans", lambda texts: [[Span(13, 23, "result")] for _ in texts])
    first, second = (task["data"] for task in convert("story.txt --pairs --out pairs.json"))
    assert (first["joined_by"], second["joined_by"]) == ("altlex", "connective")
    assert [second[key] for key in ("context_before", "text", "text2", "context_after")] == [
        "🎉 It poured.",
        "This means mud.",
        "But we left.",
        "The end.",
    ]


def test_columns_can_be_named(convert):
    items = read_items(convert("items.csv --column text=Genre --out named") / "items.csv")
    assert items[["text", "data_text"]].iloc[0].tolist() == ["novel", "It poured."]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("spans.jsonl --out spans.jsonl", "would overwrite"),
        (". --out .", "would overwrite"),
        ("story.txt --out .", "votes.csv would not match"),
        ("items.csv votes.csv --out x.jsonl", "cannot hold"),
        ("story.txt --out x.csv", "--out takes"),
        ("items.csv --pairs --out x", "Leave --pairs out"),
        ("items.csv --column text --out x", "ROLE=NAME"),
        ("missing.txt --out x", "Cannot read missing.txt"),
        ("spans.jsonl --config relation-senses --out x.json", "asks for"),
    ],
)
def test_a_refusal_changes_no_file(convert, tmp_path, line, message):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(InputError, match=message):
        convert(line)
    assert contents() == before

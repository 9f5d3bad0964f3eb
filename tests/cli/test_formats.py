"""Each command reads each format that it should."""

import json
import sys

import pandas as pd
import pytest

from altlas.spans.model import SpanModel
from altlas_backend.cli.main import main
from altlas_backend.project import loading

SENSES = {"This means": "Contingency.Cause.Result", "The reason is": "Contingency.Cause.Reason"}
PLACES = [(f"Day {day} was wet. ", signal) for day in range(10, 40) for signal in SENSES]
TEXTS = [f"{before}{signal} mud." for before, signal in PLACES]
START = len(PLACES[0][0])


def export(region):
    return [
        {
            "data": {"text": text},
            "annotations": [{"completed_by": user, "result": [region(signal)]} for user in (1, 2)],
        }
        for text, (_, signal) in zip(TEXTS, PLACES, strict=True)
    ]


def span(signal):
    return {"value": {"start": START, "end": START + len(signal), "labels": [SENSES[signal]]}}


def pipes(raw):
    for text, (_, signal) in zip(TEXTS, PLACES, strict=True):
        start = raw.index(text) + START
        yield f"AltLex|{start}..{start + len(signal)}{'|' * 7}{SENSES[signal]}{'|' * 25}\n"


@pytest.fixture
def run(tmp_path, tiny_encoder_folder, monkeypatch):
    raw = "\n\n".join(TEXTS)
    rows = [
        (n, text, SENSES[signal]) for n, (text, (_, signal)) in enumerate(zip(TEXTS, PLACES, strict=True))
    ]
    files = {
        "spans.json": json.dumps(export(span)),
        "choices.json": json.dumps(export(lambda signal: {"value": {"choices": [SENSES[signal]]}})),
        "raw.txt": raw,
        "ann.txt": "".join(pipes(raw)),
        "gem.csv": "Itemid,SemClass,Arg1_RawText,Arg2_RawText\n"
        + "".join(f"{n},{sense},It poured.,{text}\n" for n, text, sense in rows),
        "own.tsv": "id\tbody\tanswer\n" + "".join(f"{n}\t{text}\t{sense}\n" for n, text, sense in rows),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["altlas", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert stopped.value.code == 0

    return run


VOTES_AN_ITEM = {
    "spans.json": 2,
    "choices.json": 2,
    "raw.txt ann.txt": 1,
    "gem.csv": 1,
    "own.tsv --column item=id --column text=body --column label=answer": 1,
}


@pytest.mark.parametrize(("files", "votes"), VOTES_AN_ITEM.items())
def test_map(run, files, votes):
    run(f"map {files} --level 3 --out out")
    items = pd.read_csv("out/items.csv")
    assert items["label"].value_counts().to_dict() == {"result": 30, "reason": 30}
    assert set(items["votes"]) == {votes}


@pytest.mark.parametrize(("files", "votes"), [*VOTES_AN_ITEM.items(), ("raw.txt", 0)])
def test_load(run, monkeypatch, files, votes):
    loaded = []
    monkeypatch.setattr(
        "altlas_backend.project.handle.Project.open", lambda number: type("P", (), {"id": number})
    )
    monkeypatch.setattr(loading, "load", lambda project, tasks: loaded.extend(tasks))
    run(f"load {files} --project 1")
    assert [len(task.answers) for task in loaded] == [votes] * 60


@pytest.mark.parametrize("files", ["spans.json", "raw.txt ann.txt"])
def test_train(run, tmp_path, monkeypatch, files):
    monkeypatch.setenv("ALTLAS_SPANS__EPOCHS", "1")
    run(f"train {files} --out model")
    assert set(SpanModel.load(tmp_path / "model").senses) == set(SENSES.values())

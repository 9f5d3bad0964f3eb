import json

import pytest

from altlas.corpus.paragraph_files import paragraph_json
from tests.command_line import run_command
from tests.made_up_spans import made_up


@pytest.fixture
def altlas(monkeypatch, capsys, tmp_path, tiny_encoder_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))
    monkeypatch.setenv("ALTLAS_SPANS__TAGGERS", "1")
    monkeypatch.setenv("ALTLAS_SPANS__EPOCHS", "4")
    for name, paragraphs in {"train": made_up(100), "dev": made_up(30, seed=1)}.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(paragraph_json, paragraphs)))
    (tmp_path / "plain.txt").write_text(
        "The 😀 river rose causing rain.\n\nThe road closed.\n", encoding="utf-8"
    )

    def run(command, status=0):
        printed = run_command(command.split(), capsys, status)
        return printed.err if status else printed.out

    return run


def test_train_tag_evaluate(altlas, monkeypatch):
    assert altlas("train train.jsonl --out model --dev dev.jsonl --unlabelled plain.txt --seed 3") == ""
    monkeypatch.delenv("ALTLAS_ENCODER__NAME")  # The model knows its encoder.
    altlas("tag dev.jsonl --model model --out out/tagged.jsonl")
    scores = json.loads(altlas("evaluate dev.jsonl out/tagged.jsonl --json"))
    assert scores["partial"]["f1"] >= scores["exact"]["f1"] > 0.9
    assert altlas("evaluate dev.jsonl dev.jsonl").splitlines()[1].split()[:4] == ["exact", *["1.000"] * 3]

    first, second = map(json.loads, altlas("tag plain.txt --model model").splitlines())
    assert 0.5 < first["spans"][0].pop("score") <= 1
    assert first["spans"] == [{"start": 17, "end": 24, "text": "causing", "sense": "result"}]
    assert second == {"id": "2", "text": "The road closed.", "spans": []}


def test_the_paper_profile_needs_no_flag_to_tag(altlas):
    altlas("train dev.jsonl --out model --profile paper")
    assert len(altlas("tag plain.txt --model model").splitlines()) == 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tag missing.txt", "missing.txt"),
        ("tag plain.txt --model nowhere", "holds no span model"),
        ("tag plain.txt --out plain.txt", "overwrite"),
        ("tag plain.txt --out dev.jsonl", "roberta-base"),
        ("train train.jsonl --out dev.jsonl", "is a file"),
        ("train plain.txt --out model", "span"),
        ("evaluate dev.jsonl train.jsonl", "share no id"),
    ],
)
def test_bad_input_exits_with_its_cause_and_loses_nothing(altlas, tmp_path, command, cause):
    before = {file: file.read_bytes() for file in tmp_path.glob("*.*")}
    assert cause in altlas(command, status=2)
    assert before == {file: file.read_bytes() for file in before}

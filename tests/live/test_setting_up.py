"""`load`, `connect` and tokens, against a real Label Studio."""

import json

import pytest

from altlas_backend.demo.processes import free_port
from altlas_backend.label_studio.templates import named_config
from tests.live.small_project import CONFIG, read_csv

ITEMS = """item,text,text2,genre
007,It rained.,We stayed in.,news
008,He is tall.,She is short.,=novel
009,Open.,Task.,x
"""


@pytest.fixture
def files(tmp_path):
    def write(votes):
        (tmp_path / "items.csv").write_text(ITEMS)
        (tmp_path / "votes.csv").write_text("item,worker,label\n" + votes)
        return tmp_path / "items.csv", tmp_path / "votes.csv"

    return write


def test_loaded_votes_come_back_whole_and_a_second_load_adds_only_the_new(
    files, studio, altlas, tiny, tmp_path
):
    votes = "007,w1,NA\n007,W1,result;<b>&\n008,,contrast\n008,,contrast\n"
    project = int(altlas("load", *files(votes)).split()[-1])
    altlas("load", *files(votes + "008,w1,NA\n"), "--project", project)
    tasks = list(studio.tasks(project).values())
    assert [len(task["annotations"]) for task in tasks] == [2, 3, 0]
    assert not any(annotation["ground_truth"] for task in tasks for annotation in task["annotations"])

    altlas("export", "--project", project, "--out", tmp_path / "out")
    back = [
        (row["item"], bool(row["worker"]), row["label"]) for row in read_csv(tmp_path / "out" / "votes.csv")
    ]
    assert back == [
        ("007", True, "NA"),
        ("007", True, "<b>&;result"),
        ("008", False, "contrast"),
        ("008", False, "contrast"),
        ("008", True, "NA"),
    ]
    assert not read_csv(tmp_path / "out" / "items.csv")[1]["genre"].startswith("=")
    assert "lacks the labels 'other'" in altlas(
        "load", *files("007,w1,other\n"), "--project", project, status=2
    )


def test_connectives_count_as_their_senses(files, altlas, tiny, tmp_path):
    votes = "007,a,then\n007,b,afterwards\n007,c,as a result\n008,a,Comparison.Contrast\n"
    project = altlas("load", *files(votes), "--config", "relation-connectives").strip()
    altlas("export", "--project", project, "--out", tmp_path / "out")
    assert [row["label"] for row in read_csv(tmp_path / "out" / "items.csv")] == ["precedence", "contrast"]


def test_a_taxonomy_is_mapped_at_the_level_asked_for(files, studio, altlas, tiny, tmp_path, monkeypatch):
    config = """<View><Text name="a" value="$first"/><Text name="b" value="$second"/>
        <Taxonomy name="t" toName="a">
        <Choice value="Why"><Choice value="Effect"/><Choice value="Motive"/></Choice><Choice value="Unlike"/>
        </Taxonomy></View>"""
    project, _ = studio.new_project(config, [])
    altlas("load", *files("007,a,Why.Effect\n007,b,Why.Motive\n008,a,Unlike\n"), "--project", project)
    assert next(iter(studio.tasks(project).values()))["data"]["second"] == "We stayed in."
    monkeypatch.setenv("ALTLAS_MAPS__LEVEL", "1")
    altlas("sync", "--project", project)
    (mapped,) = tmp_path.glob("altlas-home/projects/*/versions/1/maps/items.csv")
    assert [(row["label"], float(row["agreement"])) for row in read_csv(mapped)] == [
        ("Why", 1),
        ("Unlike", 1),
    ]


def test_a_personal_token_works(studio, personal_token, altlas, tiny, monkeypatch):
    project, _ = studio.new_project(CONFIG, [{"text": "One."}])
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal_token)
    assert "altlas-0" in altlas("sync", "--project", project)


@pytest.mark.parametrize("token", ["0" * 40, "not.a.token", "Token abc\ndef"])
def test_a_wrong_token_is_named_and_never_printed(altlas, monkeypatch, token):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    message = altlas("connect", "--project", 1, status=2)
    assert "LABEL_STUDIO_API_KEY" in message and token not in message


def test_what_cannot_be_reached_or_used_is_named(studio, altlas, monkeypatch):
    nobody = f"http://127.0.0.1:{free_port()}"
    project, _ = studio.new_project(CONFIG, [])
    message = altlas("connect", "--project", project, "--backend-url", nobody, status=2)
    assert f"cannot reach the backend at {nobody}" in message and "host.docker.internal" in message
    assert "has no project 99999" in altlas("sync", "--project", 99999, status=2)

    page = (
        '<View><HyperText name="t" value="$t"/><Labels name="l" toName="t"><Label value="x"/></Labels></View>'
    )
    unsupported, _ = studio.new_project(page, [])
    assert "<HyperText> is not supported" in altlas("connect", "--project", unsupported, status=2)

    monkeypatch.setenv("LABEL_STUDIO_URL", nobody)
    assert "Start it, or correct LABEL_STUDIO_URL" in altlas("status", status=2)


def test_converted_tasks_import_and_a_real_export_is_read(files, studio, altlas, tiny, tmp_path):
    altlas(
        "convert", *files("007,a,result\n007,b,reason\n008,a,contrast\n"), "--out", tmp_path / "tasks.json"
    )
    tasks = json.loads((tmp_path / "tasks.json").read_text("utf-8"))
    project, _ = studio.new_project(named_config("relation-senses"), tasks)
    exported = studio.call(
        "GET", f"/api/projects/{project}/export", exportType="JSON", download_all_tasks="true"
    )
    assert [a["ground_truth"] for task in exported for a in task["annotations"]] == [False] * 3
    (tmp_path / "export.json").write_text(json.dumps(exported))
    altlas("map", tmp_path / "export.json", "--out", tmp_path / "map")
    assert {row["item"] for row in read_csv(tmp_path / "map" / "items.csv")} == {"007", "008"}


def test_a_project_without_votes_exports_empty_files(studio, altlas, tiny, tmp_path):
    project, _ = studio.new_project(named_config("altlex-spans"), [{"text": "Nothing yet."}])
    altlas("export", "--project", project, "--out", tmp_path)
    assert read_csv(tmp_path / "items.csv") == read_csv(tmp_path / "votes.csv") == []
    assert "0 items with 0 votes" in (tmp_path / "README.md").read_text("utf-8")

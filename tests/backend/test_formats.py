"""Stores that a release wrote open whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from altlas_backend.curation.curate import read_dataset
from altlas_backend.curation.export import Export
from altlas_backend.project.handle import Project
from altlas_backend.project.status import describe, project_status
from altlas_backend.project.store import Store
from altlas_backend.settings import load_settings
from tests.live.small_project import CONFIG, read_csv

SPANS = """<View><Labels name="label" toName="text"><Label value="result"/><Label value="precedence"/>
</Labels><Text name="text" value="$text"/></View>"""


def opened(name, config):
    home = load_settings().home
    (home / "projects" / "1.2").mkdir(parents=True)
    with closing(sqlite3.connect(home / "projects" / "1.2" / "state.sqlite")) as db:
        db.executescript((Path(__file__).parent / "formats" / f"{name}.sql").read_text("utf-8"))
    owner = SimpleNamespace(get=lambda whoami: {"id": 1})
    info = {"id": 1, "title": "Test", "description": "", "label_config": config}
    return Project.of(info, owner, Store(home, "1.2"))


def test_a_relation_project_of_format_1(tmp_path):
    project = opened("store-1-relations", CONFIG)
    status = project_status(project.store, None)
    assert (status["version"], len(status["excluded_workers"])) == ("altlas-2", 1)
    assert "disagreement: 2 waiting in project 107; yield 20% (1 of 5 corrected)" in describe(status)

    Export(project, read_dataset(project), None).write(tmp_path)
    items = {row["item"]: (row["label"], row["decided_by"]) for row in read_csv(tmp_path / "items.csv")}
    assert len(items) == 23 and "020" not in items
    assert [items[name] for name in ("016", "017", "018", "019", "022")] == [
        ("result", "curator"),
        ("reason", "curator"),
        ("contrast;result", "curator"),
        ("result", "majority"),
        ("contrast;reason;result", "tie"),
    ]
    votes = read_csv(tmp_path / "votes.csv")
    assert (len(votes), len(read_csv(tmp_path / "excluded-votes.csv"))) == (69, 4)
    assert [vote["worker"] for vote in votes[:2]] == ["wa2f624832f", "w2f959e26af"], "pseudonyms hold"


def test_a_span_project_of_format_1(tmp_path):
    project = opened("store-1-spans", SPANS)
    Export(project, read_dataset(project), None).write(tmp_path)
    curated, negative = map(json.loads, (tmp_path / "spans.jsonl").read_text("utf-8").splitlines())
    assert [(span["text"], span["sense"], span["decided_by"]) for span in curated["spans"]] == [
        ("This means", "result", "curator"),
        ("Two days later", "precedence", "curator"),
        ("For that reason", "result", "majority"),
    ]
    assert (curated["workers"], negative["workers"], negative["spans"]) == (3, 1, [])

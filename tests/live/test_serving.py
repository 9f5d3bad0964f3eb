"""The server and its worker as real processes, with the tiny encoder."""

import re

import httpx
import pytest

from altlas.corpus.paragraph_files import paragraph_json
from altlas_backend.demo.processes import backend, free_port
from tests.live.studio import choice, eventually, status
from tests.made_up_spans import made_up


@pytest.fixture
def home(tmp_path):
    return tmp_path / "altlas-home"


def test_the_button_works_and_a_restart_and_lost_webhooks_cost_nothing(small, studio, crowd, home):
    port, quick = free_port(), {"ALTLAS_ROUNDS__POLL_SECONDS": "2", "ALTLAS_ROUNDS__BATCH_SIZE": "2"}

    def serves_after(number):
        name = studio.project(small.id)["model_version"]
        return re.fullmatch(r"altlas-\d+", name or "") and int(name[7:]) > number and int(name[7:])

    with backend(home, port, quick) as server:
        server.wait_until_up()
        # Added in Label Studio's own form, without `altlas connect`.
        model = studio.call("POST", "/api/ml/", {"project": small.id, "url": server.url, "title": "My model"})
        first = eventually(lambda: serves_after(0))
        eventually(lambda: small.status()["connection"] == "ok")

        crowd[0].annotate(small.tasks[24], choice("reason"))
        studio.call("POST", f"/api/ml/{model['id']}/train")
        second = eventually(lambda: serves_after(first))

    assert "cannot reach" in small.status()["connection"]
    for member in crowd[1:3]:
        member.annotate(small.tasks[24], choice("reason"))
    with backend(home, port, quick) as server:
        server.wait_until_up()
        assert f"altlas-{second}" in httpx.get(f"{server.url}/versions").json()["versions"]
        eventually(lambda: serves_after(second))
        assert small.status()["message"].startswith("Mapped 25 items with 75 votes")
    assert len(studio.order(small.id)) == 5
    assert small.entries("low-confidence")


def test_a_project_learns_its_own_labels_heals_damaged_files_and_self_trains_when_idle(
    studio, crowd, altlas, tiny, home, tmp_path, monkeypatch
):
    labelled, unlabelled = made_up(150), made_up(40, seed=5)
    (tmp_path / "done.jsonl").write_text("\n".join(map(paragraph_json, labelled)))
    project = int(altlas("load", tmp_path / "done.jsonl", "--with-spans"))
    studio.add_tasks(project, [{"text": f"{paragraph.text} Open."} for paragraph in unlabelled])
    for name in ("TAGGERS", "ITERATIONS"):
        monkeypatch.setenv(f"ALTLAS_SPANS__{name}", "1")
    altlas("sync", "--project", project)

    # One changed byte of the weights, a cut ranker, a lost report, and a cache that is no database.
    (version,) = home.glob("projects/*/versions/1")
    weights = bytearray((version / "model" / "spans.safetensors").read_bytes())
    weights[-1] ^= 0x40
    (version / "model" / "spans.safetensors").write_bytes(weights)
    (version / "ranker" / "ranker.json").write_text("{")
    (version / "maps" / "report.html").unlink()
    for path in home.glob("cache/*.sqlite*"):
        path.unlink()
        path.write_bytes(b"damaged" * 1000)

    with backend(home, free_port(), {"ALTLAS_ROUNDS__IDLE_SECONDS": "0"}) as server:
        server.wait_until_up()
        asked = {"project": version.parents[1].name, "label_config": studio.project(project)["label_config"]}
        answer = httpx.post(f"{server.url}/predict", json=asked | {"tasks": [{"data": {"text": "New."}}]})
        assert answer.json()["results"][0]["model_version"] == "altlas-1"
        assert "goes on without its model" in server.log.read_text()
        assert httpx.get(f"{server.url}/reports/{asked['project']}").status_code == 404

        altlas("connect", "--project", project, "--backend-url", server.url)
        eventually(lambda: "Self-trained on" in server.log.read_text())
        assert status(altlas, project)["quality"]["f1"] > 0.7
        assert "for damage to: model, ranker, maps" in server.log.read_text()
        assert httpx.get(status(altlas, project)["report"]).status_code == 200

        def pre_labelled():
            version = studio.project(project)["model_version"]
            predictions = [p for task in studio.order(project) for p in task["predictions"]]
            return sum(bool(p["result"]) for p in predictions if p["model_version"] == version)

        assert pre_labelled() > 10

    # The trained model outlasts the process.
    studio.add_tasks(project, [{"text": f"{paragraph.text} Late."} for paragraph in unlabelled])
    before = pre_labelled()
    altlas("sync", "--project", project)
    assert pre_labelled() > before + 10
    altlas("rollback", "--project", project, "--to", 0)
    assert pre_labelled() == 0, "the starter heads do not fit this encoder"

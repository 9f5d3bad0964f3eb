"""Rounds against a real Label Studio, with the tiny encoder."""

import pytest

from altlas_backend.project import publishing, store
from tests.live.small_project import CONFIG
from tests.live.studio import choice, status


def test_a_round_publishes_order_and_queues_and_a_repeat_changes_nothing(small, studio):
    first = small.sync()
    assert first["version"] == studio.project(small.id)["model_version"] == "altlas-1"
    order = studio.order(small.id)
    assert sorted(task["id"] for task in order) == small.tasks[24:]
    assert all(task["predictions"][0]["result"] == [] for task in order), "the crowd is not steered"
    assert "no majority" in small.entries("low-confidence")[small.tasks[22]]["data"]["reason"]
    assert small.tasks[23] in small.entries("rare-label")
    assert small.tasks[23] not in small.entries("low-confidence")

    def everything():
        projects = [small.id, *filter(None, (queue["project"] for queue in first["queues"].values()))]
        return [
            [
                (task["id"], task["updated_at"], len(task["predictions"]))
                for task in studio.tasks(project).values()
            ]
            for project in projects
        ]

    before = everything()
    assert small.sync()["version"] == "altlas-1"
    assert everything() == before

    late = studio.add_tasks(small.id, [{"text": "A task that came later."}])
    small.sync()
    assert late[0] in [task["id"] for task in studio.order(small.id)]
    assert studio.versions(small.id) == {"altlas-1": 7}


def test_skips_are_not_votes_and_edits_and_deletions_count(small, studio, crowd, tmp_path):
    small.sync()
    tasks = studio.tasks(small.id)

    def annotation(index, worker):
        return next(
            a["id"] for a in tasks[small.tasks[index]]["annotations"] if a["completed_by"] == worker.id
        )

    crowd[3].annotate(small.tasks[24], [], was_cancelled=True)
    crowd[0].call("PATCH", f"/api/annotations/{annotation(16, crowd[0])}/", {"result": choice("contrast")})
    crowd[1].call("DELETE", f"/api/annotations/{annotation(0, crowd[1])}/")
    crowd[4].call(
        "PATCH",
        f"/api/annotations/{annotation(1, crowd[0])}/",
        {"result": choice("reason"), "ground_truth": True},
    )
    studio.call("DELETE", f"/api/tasks/{small.tasks[2]}/")

    after = small.sync()
    items, _ = small.export(tmp_path / "out")
    assert after["version"] == "altlas-2"
    assert "024" not in items and "002" not in items
    assert (items["016"]["label"], items["000"]["votes"]) == ("contrast", "2")
    assert (items["001"]["distribution"], items["001"]["decided_by"]) == ('{"result": 1.0}', "majority")
    assert f"{crowd[4].email} edited the work of {crowd[0].email}" in after["problems"]["listed"][0]


def test_one_bad_task_costs_nothing_else(small, studio, crowd):
    blank, odd = studio.add_tasks(small.id, [{"text": " "}, {"text": "Fine."}])
    crowd[0].annotate(blank, choice("result"))
    crowd[0].annotate(odd, choice("no such label"))
    crowd[0].annotate(small.tasks[0], choice("reason"))
    after = small.sync()
    assert after["message"].startswith("Mapped 24 items with 72 votes")
    assert after["problems"]["count"] == 3
    assert "only the last counts" in after["problems"]["listed"].pop(0)
    assert f'Task {blank} is left out: its "text" is empty. Give it a text' in after["problems"]["listed"][0]
    assert "'no such label' is not in the config" in after["problems"]["listed"][1]


def test_a_failed_round_leaves_the_last_version_serving(small, studio, crowd, monkeypatch):
    small.sync()
    crowd[0].annotate(small.tasks[24], choice("reason"))
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(publishing, "score_pool", lambda *_: 1 / 0)
        small.sync()
    failed = small.status()
    assert failed["version"] == studio.project(small.id)["model_version"] == "altlas-1"
    assert "ZeroDivisionError" in failed["last_error"]["message"]
    assert failed["batch"]["changed"] == 1
    healed = small.sync()
    assert (healed["version"], healed["last_error"], healed["batch"]["changed"]) == ("altlas-3", None, 0)


def test_old_versions_go_after_the_grace_period_and_other_models_stay(
    small, studio, crowd, altlas, monkeypatch
):
    other = [{"task": small.tasks[25], "result": [], "model_version": "theirs"}]
    studio.call("POST", f"/api/projects/{small.id}/import/predictions", other)
    small.sync()
    crowd[0].annotate(small.tasks[24], choice("reason"))
    small.sync()
    assert studio.versions(small.id).keys() == {"theirs", "altlas-1", "altlas-2"}

    monkeypatch.setenv("ALTLAS_ROUNDS__GRACE_HOURS", "0")
    assert "Rolled back to the models of altlas-1" in altlas("rollback", "--project", small.id)
    assert studio.versions(small.id).keys() == {"theirs", "altlas-3"}
    assert studio.project(small.id)["model_version"] == small.sync()["version"] == "altlas-3"
    assert "0, 1, 2" in altlas("rollback", "--project", small.id, "--to", 9, status=2)


def test_a_project_without_votes_gets_an_order_and_a_message(studio, altlas, tiny):
    project, tasks = studio.new_project(
        CONFIG, [{"text": f"Text {word}."} for word in ("one", "two", "three")]
    )
    assert "Too few annotations to train" in altlas("sync", "--project", project)
    assert status(altlas, project)["version"] == "altlas-0"
    assert sorted(task["id"] for task in studio.order(project)) == tasks


def test_adaptive_overlap_closes_settled_tasks_and_reopens_ties(small, studio, crowd, monkeypatch):
    studio.call("PATCH", f"/api/projects/{small.id}/", {"maximum_annotations": 5})
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "0")
    monkeypatch.setenv("ALTLAS_ORDER__ADAPTIVE_OVERLAP", "true")

    def overlaps():
        small.sync()
        tasks = studio.tasks(small.id)
        return [
            (tasks[small.tasks[at]]["overlap"], tasks[small.tasks[at]]["is_labeled"]) for at in (0, 22, 29)
        ]

    assert overlaps() == [(3, True), (4, False), (2, False)]
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "1")
    assert overlaps() == [(5, False)] * 3, "the blind control keeps the full overlap"


def test_a_task_with_many_versions_is_not_scored_twice(studio, altlas, tiny, monkeypatch):
    monkeypatch.setattr(store, "_CLAIM_SECONDS", 0)
    project, tasks = studio.new_project(CONFIG, [{"text": f"Text {number}."} for number in range(5)])
    others = [
        {"task": task, "result": [], "model_version": f"another model, version {number}"}
        for task in tasks
        for number in range(100)
    ]
    studio.call("POST", f"/api/projects/{project}/import/predictions", others)
    for _twice in range(2):
        altlas("sync", "--project", project)
    assert studio.versions(project)["altlas-0"] == 5

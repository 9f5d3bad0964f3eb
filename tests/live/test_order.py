"""The order of the open tasks, as Label Studio holds it."""

from altlas_backend.label_studio.client import LabelStudio
from altlas_backend.project import pool
from altlas_backend.project.handle import Project
from altlas_backend.project.publishing import publish
from altlas_backend.project.versions import current_version
from tests.live.small_project import CONFIG
from tests.live.studio import choice, span
from tests.made_up_spans import made_up


def test_the_order_changes_with_a_batch_and_keeps_near_duplicates_apart(small, studio, crowd, monkeypatch):
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "0")
    copied = "The harbour road was closed after the river rose over the market garden on day"
    twins = studio.add_tasks(small.id, [{"text": f"{copied} {day}."} for day in range(5)])
    others = studio.add_tasks(small.id, [{"text": paragraph.text} for paragraph in made_up(40)])

    def order():
        small.sync()
        return [task["id"] for task in studio.order(small.id)]

    before = order()
    assert sum(task in twins for task in before[:40]) <= 1
    for task in others[:12]:
        crowd[0].annotate(task, choice("reason"))
    after = order()
    assert sorted(after) == sorted(before) and after != before
    late = studio.add_tasks(small.id, [{"text": "One task, which is sent without a bulk import."}])
    assert sorted(order()) == sorted(after + late)


def test_a_pool_is_scored_in_slices_and_stored_predictions_are_capped(
    small, studio, crowd, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(pool, "_SLICE", 4)
    project = Project.open(small.id)
    reached = [
        publish(project, current_version(project.store), tiny_encoder, seconds=0) for _twice in range(2)
    ]
    assert reached == [False, True] and studio.versions(small.id) == {"altlas-0": 6}

    monkeypatch.setenv("ALTLAS_ROUNDS__STORED_PREDICTIONS", "10")
    monkeypatch.setattr(pool, "_ALWAYS_SCORED", 2)
    small.sync()
    crowd[0].annotate(small.tasks[24], choice("reason"))
    small.sync()
    small.sync()
    assert studio.versions(small.id) == {"altlas-0": 6, "altlas-1": 4, "altlas-2": 2}


def test_tasks_that_a_killed_round_had_claimed_are_scored_by_the_next(studio, altlas, tiny, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    number, tasks = studio.new_project(CONFIG, [{"text": "One."}, {"text": "Two."}])
    with monkeypatch.context() as broken:
        broken.setattr(LabelStudio, "import_predictions", killed)
        altlas("sync", "--project", number, status=130)
    altlas("sync", "--project", number)
    assert sorted(task["id"] for task in studio.order(number)) == tasks


def test_a_config_of_the_other_kind_gets_predictions_and_queues_of_its_own(small, studio, crowd, altlas):
    altlas("queues", "add", "disagreement", "--project", small.id)
    small.sync()
    old_queue, entry = small.review("disagreement"), small.entries("disagreement")[small.tasks[16]]
    studio.decide(entry["id"], "correct", choice("reason", target="evidence"))
    small.sync()
    studio.act(small.id, "delete_tasks_annotations")
    spans = CONFIG.replace("Choices", "Labels").replace("Choice ", "Label ")
    studio.call("PATCH", f"/api/projects/{small.id}/", {"label_config": spans})
    text = studio.tasks(small.id)[small.tasks[16]]["data"]["text"]
    crowd[0].annotate(small.tasks[16], span(text, text.split()[0], "result"))
    crowd[1].annotate(small.tasks[16], span(text, text.split()[0], "reason"))

    assert small.sync()["kind"] == "spans" and small.truths(small.tasks[16]) == []
    assert small.review("disagreement") != old_queue
    assert list(small.entries("disagreement")) == [small.tasks[16]]
    assert len(studio.tasks(old_queue)) == 7, "the curator's work stays where it was"

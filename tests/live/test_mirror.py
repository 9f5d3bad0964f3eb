"""A round reads only what has changed, and misses nothing."""

import pytest

from altlas_backend.label_studio.client import LabelStudioError
from altlas_backend.project import mirror
from altlas_backend.project.handle import Project
from tests.live.studio import choice


@pytest.fixture(autouse=True)
def no_margin(monkeypatch):
    """Within the margin every task is listed, and the filter would not be tested."""
    monkeypatch.setattr(mirror, "_LATE_SECONDS", 0)


def test_every_kind_of_change_is_read_and_nothing_else(small, studio, crowd, monkeypatch):
    tasks = studio.tasks(small.id)
    first, second = (tasks[task]["annotations"][0] for task in small.tasks[:2])
    author = next(worker for worker in crowd if worker.id == first["completed_by"])
    one = {"all": False, "included": [small.tasks[3]]}

    def swap_a_task():
        studio.call("DELETE", f"/api/tasks/{small.tasks[5]}/")
        studio.add_tasks(small.id, [{"text": "As many tasks as before."}])

    # What is done, how many tasks must be read, and whether all must be listed.
    changes = [
        (lambda: None, 0, False),
        (lambda: crowd[0].annotate(small.tasks[24], choice("reason")), 1, False),
        (lambda: crowd[1].annotate(small.tasks[25], [], was_cancelled=True), 1, False),
        (
            lambda: author.call("PATCH", f"/api/annotations/{first['id']}/", {"result": choice("rare")}),
            1,
            False,
        ),
        (lambda: studio.call("DELETE", f"/api/annotations/{second['id']}/"), 1, False),
        (lambda: studio.act(small.id, "delete_tasks_annotations", selectedItems=one), 1, False),
        (
            lambda: studio.call("PATCH", f"/api/tasks/{small.tasks[4]}/", {"data": {"text": "Edited."}}),
            1,
            False,
        ),
        (lambda: studio.add_tasks(small.id, [{"text": "New."}]), 1, False),
        (swap_a_task, 1, True),
        (lambda: studio.call("PATCH", f"/api/projects/{small.id}/", {"maximum_annotations": 4}), 31, True),
    ]
    mirror.refresh_mirror(Project.open(small.id))
    listings, compare_all = [], mirror._compare_all
    monkeypatch.setattr(mirror, "_compare_all", lambda project: listings.append(compare_all(project)))
    for number, (change, read, lists_all) in enumerate(changes):
        change()
        listings.clear()
        project = Project.open(small.id)
        mirror.refresh_mirror(project)
        assert (project.studio.usage.tasks_read, bool(listings)) == (read, lists_all), number
        copy = project.store.shelf("tasks")
        mirror.reconcile(project)
        assert project.store.shelf("tasks") == copy, number


def test_the_timer_finds_a_bulk_edit_that_leaves_no_trace(small, studio, altlas, monkeypatch):
    def genres():
        return [data["genre"] for data in Project.open(small.id).store.shelf("tasks", "data").values()]

    def set_genre(genre):
        studio.act(small.id, "add_data_field", value_name="genre", value_type="String", value=genre)

    small.sync()
    set_genre("first")
    assert small.sync()["last_round"]["tasks_read"] == 0 and set(genres()) == {"test"}
    altlas("sync", "--project", small.id, "--full")
    assert set(genres()) == {"first"}

    set_genre("second")
    monkeypatch.setenv("ALTLAS_ROUNDS__RECONCILE_HOURS", "0")
    small.sync()
    assert set(genres()) == {"second"}

    set_genre("third")
    slices = [(mirror.reconcile(Project.open(small.id), 20), genres().count("third")) for _twice in range(2)]
    assert slices == [(False, 20), (True, 30)]


def test_pages_shrink_until_label_studio_can_serve_them(small, monkeypatch):
    project = Project.open(small.id)
    get = project.studio.get

    def fails_on_many_annotators(path, **params):
        # A stand-in for a thousand members, whom `benchmarks/backend_scale.py` has for real.
        if params.get("page_size", 0) > (8 if params.get("page") == 1 else 4):
            raise LabelStudioError("500: Expression tree is too large (maximum depth 1000)", 500)
        return get(path, **params)

    monkeypatch.setattr(project.studio, "get", fails_on_many_annotators)
    mirror.refresh_mirror(project)
    assert sorted(project.store.task_ids()) == small.tasks and project.studio.usage.tasks_read == 30

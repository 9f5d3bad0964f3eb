"""A copy of the project's tasks in the store, so that a round reads only what has changed."""

import time
from collections.abc import Iterable
from datetime import datetime

from altlas_backend.label_studio.client import Json, batches
from altlas_backend.project.handle import Project
from altlas_backend.project.store import Store

OWN_IMPORT_ID = -2023
"""Marks the ground-truth annotations that altlas writes. A real import id is never negative."""

_STAMP = ("updated_at", "total_annotations", "cancelled_annotations", "overlap", "is_labeled")
_OVERLAP_FIELDS = ("maximum_annotations", "overlap_cohort_percentage", "skip_queue")
_LATE_SECONDS = 60  # A change may be committed this long after the time that it bears.
_BATCH = 1000


def refresh_mirror(project: Project) -> None:
    """Brings the copy up to date and counts changed votes.

    A filter on `updated_at` finds every new task and every new, edited or deleted annotation. It misses
    deleted tasks, which show in the count, and a new overlap for the whole project.
    """
    studio, store, started = project.studio, project.store, time.time()
    last = store.get("listing")
    if last and last["overlap"] == _overlap(project):
        listed = studio.tasks_updated_after(project.id, last["since"], *_STAMP)
        _read_changed(project, listed)
        if studio.count_tasks(project.id) == len(store.task_ids()):
            if listed:
                _note_listing(project, listed, started)
            return
    _compare_all(project)


def reconciliation_due(project: Project) -> bool:
    last: float | None = project.store.get("reconciled_at")
    return last is not None and time.time() >= last + project.settings.rounds.reconcile_hours * 3600


def reconcile(project: Project, limit: int | None = None) -> bool:
    """Reads every task anew: some bulk actions change data and labels, and leave `updated_at` as it is.

    With a limit, it reads that many tasks from where it stopped, and tells whether they were the last.
    """
    store = project.store
    done = store.get("reconciled_task", 0) if limit else 0
    known = store.task_ids()
    if not done:
        _compare_all(project)
    waiting = sorted(task for task in known if task > done)
    now = waiting[:limit]
    _read(project, now)
    if len(now) < len(waiting):
        store.set(reconciled_task=now[-1])
        return False
    store.set(reconciled_task=None, reconciled_at=time.time())
    return True


def _compare_all(project: Project) -> None:
    store, started = project.store, time.time()
    listed = project.studio.list_tasks(project.id, *_STAMP)
    _save(store, {str(task): None for task in store.task_ids() - listed.keys()})
    _read_changed(project, listed)
    _note_listing(project, listed, started)
    if store.get("reconciled_at") is None:
        store.set(reconciled_at=started)


def _note_listing(project: Project, listed: dict[int, Json], started: float) -> None:
    # Label Studio's clock may be behind ours, so the newest time that it gave is a bound too.
    newest = max(
        (datetime.fromisoformat(task["updated_at"]).timestamp() for task in listed.values()), default=0
    )
    project.store.set(listing={"since": min(newest, started - _LATE_SECONDS), "overlap": _overlap(project)})


def _overlap(project: Project) -> list[object]:
    return [project.info[name] for name in _OVERLAP_FIELDS]


def _read_changed(project: Project, listed: dict[int, Json]) -> None:
    changed = []
    for batch in batches(list(listed), _BATCH):
        stored = project.store.pick("tasks", batch)
        changed += [task for task in batch if stored.get(str(task), {}).get("stamp") != _stamp(listed[task])]
    _read(project, changed)


def _read(project: Project, tasks: list[int]) -> None:
    store = project.store
    for batch in batches(tasks, _BATCH):
        stored, withheld = store.pick("tasks", batch), store.pick("withheld", batch)
        records = {
            (key := str(task["id"])): _record(task, stored.get(key, {}), withheld.get(key))
            for task in project.studio.whole_tasks(project.id, batch)
        }
        _learn_users(project, records.values())
        _save(store, {key: record for key, record in records.items() if record != stored.get(key)})


def _learn_users(project: Project, records: Iterable[Json]) -> None:
    annotations = [annotation for record in records for annotation in record["annotations"]]
    named = {annotation[role] for annotation in annotations for role in ("user", "updated_by")} - {None}
    if len(project.store.pick("users", named)) < len(named):
        users = {
            str(user["id"]): {"email": user["email"], "username": user["username"]}
            for user in project.studio.get("/api/users/")
        }
        project.store.write({"users": users})


def _stamp(task: Json) -> list[object]:
    return [task[name] for name in _STAMP]


def _record(task: Json, old: Json, withheld: object) -> Json:
    known = {annotation["id"]: annotation for annotation in old.get("annotations", [])}
    predictions = {prediction["id"]: prediction["result"] for prediction in task["predictions"]}
    annotations = []
    for given in sorted(task["annotations"], key=lambda annotation: annotation["id"]):
        if given["was_cancelled"]:
            continue
        before = known.get(given["id"])
        own = given["import_id"] == OWN_IMPORT_ID
        original = before["result"] if before else None
        edited = not own and _edited_by_another(given) and original != given["result"]
        annotations.append(
            {
                "id": given["id"],
                "user": given["completed_by"],
                "result": original if edited else given["result"],
                "edit": given["result"] if edited else None,
                "updated_by": given["updated_by"],
                "ground_truth": given["ground_truth"],
                "own": own,
                "seconds": given["lead_time"],
                # What the annotator saw is known only until that prediction is pruned.
                "shown": before["shown"] if before else predictions.get(given["parent_prediction"]),
                "withheld": before["withheld"] if before else withheld,
            }
        )
    return {
        "stamp": _stamp(task),
        "data": task["data"],
        "overlap": task["overlap"],
        "open": not task["is_labeled"],
        "annotations": annotations,
    }


def _edited_by_another(annotation: Json) -> bool:
    # One who posts an annotation in another's name is its `updated_by` from the start.
    age = datetime.fromisoformat(annotation["updated_at"]) - datetime.fromisoformat(annotation["created_at"])
    return annotation["updated_by"] not in (None, annotation["completed_by"]) and age.total_seconds() > 0.05


def _save(store: Store, records: dict[str, Json] | dict[str, None]) -> None:
    if not records:
        return
    changed_votes, changed, stored = 0, False, store.pick("tasks", records)
    for key, new in records.items():
        old = stored.get(key)
        before, after = _answers(old), _answers(new)
        differing = {
            number for number in before.keys() | after.keys() if before.get(number) != after.get(number)
        }
        changed_votes += sum(
            not (after.get(number) or before[number])["ground_truth"] for number in differing
        )
        changed = changed or bool(differing) or bool(after and new and old and old["data"] != new["data"])
    state = {"pending": store.get("pending", 0) + changed_votes, "changed_at": time.time()} if changed else {}
    gone = {key: None for key, new in records.items() if new is None}
    store.write({"tasks": records, "state": state, "withheld": gone, "scored": gone})


def _answers(record: Json | None) -> dict[int, Json]:
    return {
        annotation["id"]: {name: annotation[name] for name in ("user", "result", "edit", "ground_truth")}
        for annotation in (record["annotations"] if record else [])
        if not annotation["own"]
    }

"""A copy of the project's tasks in the store, so that a round reads only what has changed."""

import time
from datetime import datetime

from altlas_backend.label_studio.client import Json, LabelStudio, batches
from altlas_backend.project.store import Store

OWN_IMPORT_ID = -2023
"""Marks the ground-truth annotations that altlas writes. A real import id is never negative."""

_STAMP = ("updated_at", "total_annotations", "cancelled_annotations", "overlap", "is_labeled")


def refresh_mirror(studio: LabelStudio, store: Store) -> None:
    """Brings the copy up to date and counts changed votes."""
    listed = studio.list_tasks(store.project, *_STAMP)
    stamps = store.shelf("tasks", "stamp")
    stale = [task for task, now in listed.items() if stamps.get(str(task)) != _stamp(now)]
    if stale:
        _refresh_users(studio, store)
    for batch in batches(stale, 1000):
        records = {}
        for task in studio.whole_tasks(store.project, batch):
            key = str(task["id"])
            withheld = store.get(key, shelf="withheld")
            records[key] = _record(task, store.get(key, {}, shelf="tasks"), withheld)
        _save(store, records)
    _save(store, {key: None for key in stamps if int(key) not in listed})


def _refresh_users(studio: LabelStudio, store: Store) -> None:
    users = {
        str(user["id"]): {"email": user["email"], "username": user["username"]}
        for user in studio.get("/api/users/")
    }
    store.write({"users": users})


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
    changed_votes, changed = 0, False
    for key, new in records.items():
        old = store.get(key, shelf="tasks")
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
    store.write({"tasks": records, "state": state, "withheld": gone})


def _answers(record: Json | None) -> dict[int, Json]:
    return {
        annotation["id"]: {name: annotation[name] for name in ("user", "result", "edit", "ground_truth")}
        for annotation in (record["annotations"] if record else [])
        if not annotation["own"]
    }

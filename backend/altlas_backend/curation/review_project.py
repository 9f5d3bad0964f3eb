"""One queue's companion project in Label Studio, kept in step with the entries that it should hold."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup
from pydantic import ValidationError

from altlas_backend.curation.form import ReviewForm
from altlas_backend.curation.queues import QUEUES
from altlas_backend.curation.records import Entry, Verdicts, verdict_on
from altlas_backend.label_studio.client import Json
from altlas_backend.project.handle import REVIEW_MARK, Project
from altlas_backend.project.snapshot import Snapshot
from altlas_backend.project.versions import version_name
from altlas_backend.project.wiring import LOWEST_SCORE_FIRST, ensure_webhook, prune_predictions

_MAX_TITLE = 50
_DROPPED = "No longer in this queue. It was here because: "
_DECIDED = "Decided elsewhere. It was here because: "


@dataclass
class _Row:
    """A task of the review project."""

    id: int
    entry: Entry
    data: Json
    open: bool = True
    overlap: int = 1
    takers: int = 0
    answered: bool = False


class ReviewProject:
    def __init__(self, project: Project, queue: str, state: Json) -> None:
        self._project, self._studio, self._queue, self._state = project, project.studio, queue, state
        self.id: int = state["project"]
        self._form = ReviewForm(state["labels"], spans=project.config.spans)
        self._rows: list[_Row] = []

    @classmethod
    def find(cls, project: Project, queue: str) -> Self | None:
        state = project.store.get(queue, shelf="reviews")
        info = state and project.studio.find_project(state["project"])
        # One that was made for the other kind of project, before its config was replaced, is left alone.
        fits = info and ("<Labels" in info["label_config"]) == project.config.spans
        return cls(project, queue, state) if fits else None

    @classmethod
    def create(cls, project: Project, queue: str) -> Self:
        kind, labels = QUEUES[queue], project.config.labels
        instruction = Markup("<p>{}</p>").format(kind.purpose)
        if report := project.report_url:
            instruction += Markup('<p><a href="{}" target="_blank">Data map report</a></p>').format(report)
        fields = {
            "title": f"{kind.title}: {project.info['title']}"[:_MAX_TITLE],
            "description": f"{kind.purpose} (Project {project.id}, {REVIEW_MARK})",
            "expert_instruction": instruction,
            "color": kind.colour,
            "label_config": ReviewForm(labels, spans=project.config.spans).xml,
            "sampling": LOWEST_SCORE_FIRST,
        }
        if left_over := _left_over(project, fields):
            created = project.studio.patch(f"/api/projects/{left_over}/", fields)
        else:
            created = project.studio.post("/api/projects/", fields)
        state = {
            "project": created["id"],
            "labels": labels,
            "version": 0,
            "order": [],
            "read": {},
            "retired": {},
        }
        review = cls(project, queue, state)
        review._save()
        return review

    def collect_verdicts(self) -> None:
        """Reads the entries, and stores what curators have decided since the last time."""
        listed = self._studio.list_tasks(
            self.id, "data", "updated_at", "is_labeled", "overlap", "total_annotations"
        )
        rows = {task: row for task, fields in listed.items() if (row := _read_row(fields))}
        stamps = {
            str(task): [
                listed[task]["updated_at"],
                listed[task]["total_annotations"],
                *sorted(self._project.curators),
            ]
            for task in rows
            if listed[task]["total_annotations"]
        }
        read = {key: seen for key, seen in self._state["read"].items() if seen["stamp"] == stamps.get(key)}
        verdicts = {}
        for task in self._studio.whole_tasks(self.id, [int(key) for key in stamps.keys() - read.keys()]):
            key, row = str(task["id"]), rows[task["id"]]
            done = [annotation for annotation in task["annotations"] if not annotation["was_cancelled"]]
            # Any member can annotate here, or edit a curator's annotation.
            trusted = [
                a
                for a in done
                if {a["completed_by"], a["updated_by"] or a["completed_by"]} <= self._project.curators
            ]
            given = [
                v for a in trusted if (v := self._form.verdict(row.entry, self._queue, row.data["text"], a))
            ]
            if given:
                verdicts[key] = max(given, key=lambda verdict: verdict.at).model_dump(mode="json")
            read[key] = {
                "stamp": stamps[key],
                "takers": len({annotation["completed_by"] for annotation in done}),
            }

        stored = self._project.store.shelf("verdicts", "at")
        fresh = {key: verdict for key, verdict in verdicts.items() if stored.get(key) != verdict["at"]}
        self._state["read"] = read
        self._project.store.write(
            {
                "verdicts": fresh,
                "reviews": {self._queue: self._state},
                "state": {"changed_at": time.time()} if fresh else {},
            }
        )
        self._rows = list(rows.values())
        for row in self._rows:
            row.takers = read.get(str(row.id), {}).get("takers", 0)
            row.answered = str(row.id) in stored or str(row.id) in verdicts

    def publish(self, wanted: Sequence[Entry], snapshot: Snapshot, verdicts: Verdicts) -> None:
        """Makes the label stream serve the wanted entries first, in order. Call `collect_verdicts` before."""
        self._follow_project()
        rows_of: dict[int, list[_Row]] = defaultdict(list)
        for row in self._rows:
            rows_of[row.entry.place.task].append(row)

        order, new = [], []
        for entry in wanted:
            rows = rows_of[entry.place.task]
            found = next((row for row in rows if row.entry.place.meets(entry.place)), None)
            if found:
                rows.remove(found)
            if found and not found.answered:
                self._update(found, entry, snapshot)
                order.append(found)
                continue
            if found:  # The item has returned. Its verdict is in the store, and a queue holds an item once.
                self._studio.delete(f"/api/tasks/{found.id}/")
            new.append(_Row(0, entry, self._data(entry, snapshot)))
            order.append(new[-1])
        ids = self._studio.import_tasks(self.id, [{"data": row.data} for row in new])
        for row, task in zip(new, ids, strict=True):
            row.id = task

        rest = [row for rows in rows_of.values() for row in rows]
        dropped = self._retire([row for row in rest if not row.answered], snapshot, verdicts)
        for row in rest:
            if row.answered:
                self._set_open(row, False)
        self._publish_order([*order, *sorted(dropped, key=lambda row: row.id)])
        self._state["size"] = len(order)
        self._save()
        prune_predictions(self._project, self.id, version_name(self._state["version"]))

    def _follow_project(self) -> None:
        # Labels are only added: Label Studio refuses a config that lacks one that has been used.
        labels = list(dict.fromkeys([*self._state["labels"], *self._project.config.labels]))
        if labels != self._state["labels"]:
            self._form = ReviewForm(labels, spans=self._project.config.spans)
            self._studio.patch(f"/api/projects/{self.id}/", {"label_config": self._form.xml})
            self._state["labels"] = labels
        if (backend := self._project.backend) and not self._state.get("hooked"):
            ensure_webhook(self._project, self.id, backend["url"])
            self._state["hooked"] = True

    def _data(self, entry: Entry, snapshot: Snapshot) -> Json:
        task = snapshot.tasks[entry.place.task]
        context = {
            key: text for key in snapshot.config.context_keys if isinstance(text := task.data.get(key), str)
        }
        links = {
            "Open the source task": self._project.task_url(task.id),
            "Data map report": self._project.report_url,
        }
        return self._form.data(entry, task, context, links)

    def _update(self, row: _Row, entry: Entry, snapshot: Snapshot) -> None:
        # Confidences drift with every round, and patching is slow, so a reason stands while its votes do.
        drifted = entry.model_copy(update={"reason": row.entry.reason, "error": row.entry.error})
        if self._data(drifted, snapshot) != row.data:
            row.entry = entry
            self._set_data(row, self._data(entry, snapshot))
        self._set_open(row, True)

    def _retire(self, rows: list[_Row], snapshot: Snapshot, verdicts: Verdicts) -> list[_Row]:
        """Gives those that stay in the stream. One may be open in an editor, so none goes at once."""
        now = time.time()
        retired = {str(row.id): self._state["retired"].get(str(row.id), now) for row in rows}
        dropped = []
        for row in rows:
            if now - retired[str(row.id)] >= self._project.settings.rounds.grace_hours * 3600:
                self._studio.delete(f"/api/tasks/{row.id}/")
                continue
            decided = verdict_on(row.entry.place, verdicts) or row.entry.place.task not in snapshot.tasks
            self._set_data(row, row.data | {"reason": (_DECIDED if decided else _DROPPED) + row.entry.reason})
            self._set_open(row, not decided)
            if not decided:
                dropped.append(row)
        self._state["retired"] = retired
        return dropped

    def _set_data(self, row: _Row, data: Json) -> None:
        if data != row.data:
            self._studio.patch(f"/api/tasks/{row.id}/", {"data": data})
            row.data = data

    def _set_open(self, row: _Row, is_open: bool) -> None:
        # An annotation by someone who is no curator must not use up the entry.
        overlap = row.takers + 1 if is_open else row.overlap
        if (row.open, row.overlap) != (is_open, overlap):
            self._studio.patch(f"/api/tasks/{row.id}/", {"is_labeled": not is_open, "overlap": overlap})

    def _publish_order(self, rows: list[_Row]) -> None:
        order = [[row.id, row.entry.suggested, row.entry.place.start, row.entry.place.end] for row in rows]
        present = {row.id for row in rows}
        if order == [earlier for earlier in self._state["order"] if earlier[0] in present]:
            return
        self._state["version"] += 1
        self._state["order"] = []  # Unknown, if this is cut short.
        self._save()
        name = version_name(self._state["version"])
        predictions = [
            {
                "task": row.id,
                "result": self._form.proposal(row.entry, row.data["text"]),
                "score": rank / len(rows),
                "model_version": name,
            }
            for rank, row in enumerate(rows)
        ]
        self._studio.import_predictions(self.id, predictions)
        self._studio.patch(f"/api/projects/{self.id}/", {"model_version": name})
        self._state["order"] = order

    def _save(self) -> None:
        self._project.store.write({"reviews": {self._queue: self._state}})


def _read_row(task: Json) -> _Row | None:
    """None for a task that someone else put there."""
    try:
        entry = Entry.model_validate(task["data"].get("entry"))
    except ValidationError:
        return None
    return _Row(task["id"], entry, task["data"], not task["is_labeled"], task["overlap"])


def _left_over(project: Project, fields: Json) -> int | None:
    """The empty project that was made by a round which ended before it could store the id."""
    newest = project.studio.get(
        "/api/projects/", title=fields["title"], ordering="-id", include="id,description"
    )
    alike = (found["id"] for found in newest["results"] if found["description"] == fields["description"])
    return next((number for number in alike if not project.studio.count_tasks(number)), None)

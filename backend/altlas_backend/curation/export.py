"""`altlas export`: the curated data, fit to publish."""

import hmac
import json
import logging
import re
import secrets
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader

from altlas.corpus.csv_output import write_csv
from altlas.corpus.records import LABEL_SEPARATOR
from altlas.review.analysis import Analysis
from altlas_backend.curation.curate import fresh_dataset, read_dataset
from altlas_backend.curation.records import Place
from altlas_backend.label_studio.client import Json
from altlas_backend.project.dataset import Dataset, Item, crowd_table
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import reconcile
from altlas_backend.project.snapshot import Task

_ITEM_COLUMNS = [
    "item",
    "text",
    "text2",
    "label",
    "decided_by",
    "votes",
    "distribution",
    "blind",
    "weight",
    "source_task",
]
_SPAN_COLUMNS = ["task", "start", "end"]

_log = logging.getLogger(__name__)


def dataset_to_export(project: Project) -> Dataset:
    """Every task is read anew, since this is what gets published."""
    if project.deleted:
        _log.warning("Label Studio has no project %d. This is the copy that altlas last read.", project.id)
        return read_dataset(project)
    with project.store.exclusive():
        reconcile(project)
        return fresh_dataset(project)


class Export:
    def __init__(self, project: Project, dataset: Dataset, analysis: Analysis | None) -> None:
        self._project, self._dataset, self._tasks = project, dataset, dataset.snapshot.tasks
        self._spans = project.config.spans
        self._weights = (
            dict(zip(analysis.items["item"], analysis.items["weight"], strict=True)) if analysis else {}
        )
        self._control = project.control_tasks(dataset.snapshot)
        given = [str(task.data.get("item", "")) for task in self._tasks.values()]
        usable = all(given) and len(set(given)) == len(given)
        self._names = dict(zip(self._tasks, given if usable else map(str, self._tasks), strict=True))
        self._secret = project.store.get("pseudonym_secret") or secrets.token_hex(16)
        project.store.set(pseudonym_secret=self._secret)

    def write(self, out: Path) -> None:
        everything = pd.DataFrame(self._item_rows())
        columns = _ITEM_COLUMNS + _SPAN_COLUMNS * self._spans
        everything = everything.reindex(columns=list(dict.fromkeys([*columns, *everything.columns])))
        left_out = everything["decided_by"] == "excluded"
        items, votes, kept_out = everything[~left_out], *self._votes()
        write_csv(items, out / "items.csv")
        write_csv(votes, out / "votes.csv")
        write_csv(everything[left_out], out / "excluded-items.csv")
        write_csv(kept_out, out / "excluded-votes.csv")
        if self._spans:
            lines = (
                json.dumps(self._paragraph(task)) + "\n"
                for task in self._tasks.values()
                if task.answers or task.truth
            )
            (out / "spans.jsonl").write_text("".join(lines), encoding="utf-8")
        (out / "README.md").write_text(
            self._card(items, votes, int(left_out.sum()), len(kept_out)), encoding="utf-8"
        )

    def _item_rows(self) -> list[Json]:
        items = list(self._dataset.items.values())
        if not self._spans:
            items += [
                Item(str(task.id), Place(task=task.id), {}, task.truth.labels, "ground truth")
                for task in self._tasks.values()
                if task.truth and not task.answers
            ]
        return [self._item_row(item) for item in items]

    def _item_row(self, item: Item) -> Json:
        task, total = self._tasks[item.place.task], sum(item.counts.values())
        row = {
            "item": self._item_name(item),
            "text": task.text,
            "text2": task.text2,
            "label": LABEL_SEPARATOR.join(item.labels),
            "decided_by": item.decided_by,
            "votes": round(total),
            "distribution": json.dumps(
                {label: round(count / total, 4) for label, count in sorted(item.counts.items())},
                ensure_ascii=False,
            ),
            "blind": task.id in self._control,
            "weight": self._weights.get(item.id),
            "source_task": task.id,
        }
        if self._spans:
            row |= {"task": self._names[task.id], "start": item.place.start, "end": item.place.end}
        return row | {
            f"data_{key}" if key.lower() in row else key: value
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False)
            for key, value in self._own_fields(task).items()
        }

    def _item_name(self, item: Item) -> str:
        name = self._names[item.place.task]
        return f"{name}:{item.place.start}-{item.place.end}" if self._spans else name

    def _own_fields(self, task: Task) -> Json:
        shown = self._project.config.text_keys
        return {
            key: value
            for key, value in task.data.items()
            if key not in shown and (key, str(value)) != ("item", self._names[task.id])
        }

    def _votes(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The votes that count, and those of excluded items and workers."""
        names = {item.id: self._item_name(item) for item in self._dataset.items.values()}
        votes = self._dataset.all_votes.votes
        counted = votes["item"].isin(self._dataset.table.items["item"])
        others = crowd_table(
            (replace(task, answers=task.excluded) for task in self._tasks.values()), self._spans
        ).votes
        for item in others["item"]:
            task, colon, place = item.partition(":")
            names[item] = self._names[int(task)] + colon + place
        frames = votes[counted], pd.concat([votes[~counted], others])
        first, second = (
            f.assign(item=f["item"].map(names), worker=f["worker"].map(self._pseudonym)) for f in frames
        )
        return first, second

    def _pseudonym(self, worker: str) -> str:
        """Keyed, so that a list of addresses does not undo it. It is the same in every export."""
        return worker and "w" + hmac.new(self._secret.encode(), worker.encode(), "sha256").hexdigest()[:10]

    def _paragraph(self, task: Task) -> Json:
        spans = [
            {
                "start": span.start,
                "end": span.end,
                "text": task.text[span.start : span.end],
                "sense": span.sense,
                "decided_by": source,
            }
            for span, source in self._dataset.spans(task)
        ]
        open_items = [
            {
                "start": item.place.start,
                "end": item.place.end,
                "labels": item.labels,
                "decided_by": item.decided_by,
            }
            for item in self._dataset.by_task.get(task.id, [])
            if item.decided_by in ("tie", "excluded")
        ]
        return {
            "id": self._names[task.id],
            "text": task.text,
            "spans": spans,
            "undecided": open_items,
            "workers": len(task.answers),
            "blind": task.id in self._control,
            "data": self._own_fields(task),
        }

    def _card(
        self, items: pd.DataFrame, votes: pd.DataFrame, excluded_items: int, excluded_votes: int
    ) -> str:
        environment = Environment(
            loader=PackageLoader(__package__, "."), trim_blocks=True, lstrip_blocks=True
        )
        environment.filters["text"] = lambda value: re.sub(
            r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(str(value).split())
        )
        several = [item.counts for item in self._dataset.items.values() if sum(item.counts.values()) > 1.5]
        return environment.get_template("data-card.md").render(
            title=self._project.info["title"],
            day=date.today(),
            spans=self._spans,
            items=len(items),
            votes=len(votes),
            workers=votes["worker"][votes["worker"] != ""].nunique(),
            blind=int(items["blind"].sum()),
            agreement=sum(max(c.values()) / sum(c.values()) for c in several) / len(several)
            if several
            else None,
            sources=Counter(items["decided_by"]).most_common(),
            labels=Counter(items["label"][items["decided_by"] != "tie"]).most_common(),
            excluded_items=excluded_items,
            excluded_votes=excluded_votes,
            problems=len(self._dataset.snapshot.problems),
        )

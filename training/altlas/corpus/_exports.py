"""Label Studio exports of span and relation projects."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from altlas.corpus._export_fields import Control, id_field, main_control, text_fields
from altlas.corpus._export_tasks import Annotation, Task, export_tasks
from altlas.corpus._plain_text import trimmed
from altlas.corpus._source import Marking, Source
from altlas.corpus._spelling import folded, usual_spellings
from altlas.corpus._tables import MAX_COLUMNS, column_name
from altlas.corpus._text_files import warn_of
from altlas.corpus.records import LABEL_SEPARATOR, MAX_TEXT_LENGTH, SPAN_COLUMNS, CrowdTable, Span
from altlas.errors import InputError

_log = logging.getLogger(__name__)


@dataclass
class _Reading:
    """Turns annotations into spans or labels, and notes what it leaves out."""

    control: Control
    spellings: Mapping[str, str]
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def note(self, what: str, task: Task, detail: str = "") -> None:
        self.notes[what].append(f"task {task.id}{detail}")

    def labels(self, task: Task, annotation: Annotation) -> tuple[str, ...] | None:
        labels = {self.spellings[label] for one in self.control.regions(annotation) for label in one.labels}
        if not labels:
            self.note("left out annotations without a label", task)
        return tuple(sorted(labels)) or None

    def spans(self, task: Task, annotation: Annotation, text: str) -> tuple[Span, ...] | None:
        """None if the worker marked something and nothing of it fits: that is no negative example."""
        regions = self.control.regions(annotation)
        spans = set()
        for region in regions:
            if not region.marks(text):
                self.note("left out spans that do not fit their text", task, f", {region.start}-{region.end}")
            elif not region.labels:
                self.note("left out spans without a label", task, f", {region.start}-{region.end}")
            else:
                start, end = trimmed(text, region.start, region.end)  # A drag often takes a space along.
                spans |= {Span(start, end, self.spellings[label]) for label in region.labels}
        if regions and not spans:
            return None
        return tuple(sorted(spans, key=lambda span: (span.start, span.end, span.sense)))


def read_exports(
    name: str, paths: Sequence[Path], named: Mapping[str, str], connectives: Mapping[str, str]
) -> Source:
    tasks = export_tasks(paths)
    if not tasks:
        raise InputError(f"{name}: the export has no tasks.")
    control = main_control(name, tasks, named)
    first, second = text_fields(name, tasks, control, named)
    key = id_field(name, tasks, named)
    # Where nobody chose or marked anything, single texts are negative examples.
    control = control or Control(frozenset(), "", spans=not second)
    reading, spans = _Reading(control, _spellings(name, tasks, control, connectives)), control.spans

    rows, votes = [], []
    markings, true_spans, true_labels = defaultdict(list), {}, {}
    for task in tasks:
        item = task.data[key].strip() if key else task.id
        text, text2 = task.data.get(first, ""), task.data.get(second, "") if second else ""
        if max(len(text), len(text2)) > MAX_TEXT_LENGTH:
            raise task.error(f"its text is over {MAX_TEXT_LENGTH:,} characters, the limit. Split it.")
        if not text.strip():
            reading.note(f"left out tasks without a text in `{first}`", task)
            continue
        rows.append({"item": item, "text": text, "text2": text2} | _carried(task, (key, first, second)))
        for annotation in _answers(task, reading):
            if spans and (drawn := reading.spans(task, annotation, text)) is not None:
                if annotation.truth:
                    true_spans[item] = drawn
                else:
                    markings[item].append(Marking(annotation.worker, drawn, annotation.seconds))
            elif not spans and (labels := reading.labels(task, annotation)):
                if annotation.truth:
                    true_labels[item] = labels
                else:
                    votes.append((item, annotation.worker, LABEL_SEPARATOR.join(labels), annotation.seconds))
    for what, cases in reading.notes.items():
        warn_of(name, what, cases)
    if len(set().union(*rows)) > MAX_COLUMNS:
        raise InputError(f"{name}: the tasks have over {MAX_COLUMNS:,} different fields, the limit.")
    if not rows:
        raise InputError(f"{name}: no task has a text in `{first}`. Name the field with --column text=NAME.")
    items = pd.DataFrame(rows).fillna("").astype(str)
    types = {"item": str, "worker": str, "label": str, "seconds": float}
    crowd = CrowdTable(items, pd.DataFrame(votes, columns=list(types)).astype(types)) if votes else None
    return Source(name, items, crowd, dict(markings), true_labels, true_spans)


def _answers(task: Task, reading: _Reading) -> list[Annotation]:
    """Without skips. A curator's verdict comes last, so that it is the ground truth that stays."""
    answers = [annotation for annotation in task.annotations if not annotation.skipped]
    if len(answers) < len(task.annotations):
        reading.note("skips are not votes", task)
    # The editor allows one ground truth a task. Several are votes from an import that did not say so.
    if sum(answer.truth and not answer.verdict for answer in answers) > 1:
        reading.note("took several ground truths on one task as votes", task)
        answers = [answer if answer.verdict else replace(answer, truth=False) for answer in answers]
    return sorted(answers, key=lambda answer: answer.verdict)


def _spellings(
    name: str, tasks: Sequence[Task], control: Control, connectives: Mapping[str, str]
) -> dict[str, str]:
    """What each label in the file stands for."""
    labels = []
    for task in tasks:
        own = [
            label for one in task.annotations for region in control.regions(one) for label in region.labels
        ]
        if joined := [label for label in own if LABEL_SEPARATOR in label]:
            raise task.error(
                f'the label {joined[0]!r} holds "{LABEL_SEPARATOR}", which joins labels. Rename it.'
            )
        labels += own
    usual = usual_spellings(labels, name)
    if "connective" in control.names and not control.spans:
        senses = {folded(connective): sense for connective, sense in connectives.items()}
        if not (unknown := sorted({own for label, own in usual.items() if folded(label) not in senses})):
            _log.info("%s: read each connective as its sense", name)
            return {label: senses[folded(label)] for label in usual}
        warn_of(name, "connectives stay as they are, since the connective table lacks some", unknown)
    return usual


def _carried(task: Task, used: Sequence[str]) -> dict[str, str]:
    """The other data fields, under names that mean nothing else to altlas."""
    fields = {column_name(key): value for key, value in task.data.items() if key not in used}
    reserved = {"item", "text", "text2", "label", "worker", *SPAN_COLUMNS}
    return {f"data_{key}" if key in reserved else key: value for key, value in fields.items() if key}

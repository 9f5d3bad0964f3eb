"""`altlas load`: puts tasks, and votes collected elsewhere, into a new or given project."""

import json
import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median_low

from altlas.corpus.label_mapping import map_labels
from altlas.errors import InputError
from altlas_backend.label_studio.client import Json, LabelStudio, LabelStudioError
from altlas_backend.label_studio.config import LabelConfig, parse_config
from altlas_backend.label_studio.results import label_result, span_result
from altlas_backend.label_studio.templates import fitted_config, named_config
from altlas_backend.label_studio.workers import worker_accounts
from altlas_backend.project.handle import Project
from altlas_backend.project.incoming import Incoming
from altlas_backend.project.snapshot import Answer
from altlas_backend.settings import Settings

_TITLE_LENGTHS = 3, 50
_NUL = re.compile(r"(?<!\\)(\\\\)*\\u0000")  # In JSON, and not after a backslash of the text.

_log = logging.getLogger(__name__)


def create_project(
    settings: Settings, tasks: Sequence[Incoming], title: str, config: str | None, overlap: int | None
) -> Project:
    """Nothing is made unless the tasks and their labels fit the config."""
    xml = named_config(config) if config else fitting_config(tasks)
    parsed = parse_config(xml, settings.connectives)
    project_spellings(tasks, parsed)
    usable_tasks(tasks, parsed)
    workers = [len({answer.worker for answer in task.answers}) for task in tasks if task.answers]
    shortest, longest = _TITLE_LENGTHS
    studio = LabelStudio.from_settings(settings)
    fields = {
        "title": title.ljust(shortest, "_")[:longest],
        "label_config": xml,
        "maximum_annotations": overlap or median_low(workers or [1]),
    }
    return Project.of(studio.post("/api/projects/", fields), studio)


def load(project: Project, tasks: Sequence[Incoming]) -> None:
    """Safe to repeat: a task that is there, by its id and texts, gets only the votes that it lacks."""
    studio, config = project.studio, project.config
    spellings, usable = project_spellings(tasks, config), usable_tasks(tasks, config)
    accounts = worker_accounts(
        studio, sorted({answer.worker for _, task in usable for answer in task.answers})
    )
    present = {
        _identity(task["data"], config): number
        for number, task in studio.list_tasks(project.id, "data").items()
    }
    new: list[Json] = []
    known = {}
    for data, task in usable:
        annotations = [
            as_annotation(answer, str(task.data["text"]), config, spellings, accounts)
            for answer in task.answers
        ]
        if (number := present.get(_identity(data, config))) is None:
            new.append({"data": data, "annotations": annotations})
        elif annotations:
            known[number] = annotations
    _log.info("Project %d: importing %d tasks", project.id, len(new))
    try:
        studio.import_tasks(project.id, new)
    except LabelStudioError as error:
        holding = error.status == 500 and next((task for task in new if _NUL.search(json.dumps(task))), None)
        if not holding:
            raise
        raise LabelStudioError(
            f"Item {holding['data'].get('item')} holds a NUL character, "
            "which Label Studio cannot store on PostgreSQL. Remove it."
        ) from None
    votes = sum(len(task["annotations"]) for task in new) + _add_missing(studio, project.id, known)
    _log.info(
        "Project %d: added %d tasks and %d votes; %d tasks were there.",
        project.id,
        len(new),
        votes,
        len(usable) - len(new),
    )


def fitting_config(tasks: Sequence[Incoming]) -> str:
    answers = [answer for task in tasks for answer in task.answers]
    pair = any(task.data["text2"] for task in tasks)
    labels = Counter(label for answer in answers for label in _labels(answer))
    spans = not pair and not any(answer.labels for answer in answers)
    shipped = named_config("altlex-spans" if spans else "relation-senses")
    if not labels or (spans and labels.keys() <= set(parse_config(shipped).labels)):
        return shipped
    return fitted_config(
        [label for label, _ in labels.most_common()],
        spans=spans,
        pair=pair,
        multiple=any(len(answer.labels) > 1 for answer in answers),
        context=[
            key for key in ("context_before", "context_after") if any(key in task.data for task in tasks)
        ],
    )


def _labels(answer: Answer) -> list[str]:
    return [*answer.labels, *(span.sense for span in answer.spans)]


def project_spellings(tasks: Sequence[Incoming], config: LabelConfig) -> dict[str, str]:
    """The project's spelling of each label in the file."""
    answers = [answer for task in tasks for answer in task.answers]
    if any(bool(answer.labels) == config.spans for answer in answers):
        kinds = ("spans", "one label an item") if config.spans else ("one label a task", "spans")
        raise InputError(
            f"The project asks for {kinds[0]}, and the file has {kinds[1]}. Load it into another."
        )
    labels = {label for answer in answers for label in _labels(answer)}
    # Only a name that maps both ways is the same label: a coarser one would lose what the worker said.
    spellings = {
        label: own
        for label, own in map_labels(labels, config.choice_of).items()
        if map_labels([own], [label])
    } | {label: label for label in labels & config.choice_of.keys()}
    if missing := sorted(labels - spellings.keys()):
        raise InputError(
            f"The project's config lacks the labels {', '.join(map(repr, missing[:10]))}. "
            "Add them to it, or load into a new project without --project and --config."
        )
    return spellings


def usable_tasks(tasks: Sequence[Incoming], config: LabelConfig) -> list[tuple[Json, Incoming]]:
    """Each task that has a text, with its data under the keys that the config reads."""
    if len(config.text_keys) < 2 and any(task.data["text2"] for task in tasks):
        raise InputError("The items have a `text2`, and the project shows one text. Load them into another.")
    usable = []
    for task in tasks:
        data: Json = dict.fromkeys(config.context_keys, "")
        data |= {
            key: value
            for key, value in task.data.items()
            if key not in ("text", "text2") and value is not None
        }
        for key, text in zip(config.text_keys, (task.data["text"], task.data["text2"]), strict=False):
            *parents, last = key.split(".")
            holder = data
            for parent in parents:
                holder = holder.setdefault(parent, {})
            holder[last] = text
        if str(task.data["text"]).strip():
            usable.append((data, task))
    if not usable:
        raise InputError("No item has a text, so there is nothing to load.")
    return usable


def _identity(data: Json, config: LabelConfig) -> object:
    try:
        return str(data.get("item")), config.texts(data)
    except InputError:
        return None


def as_annotation(
    answer: Answer, text: str, config: LabelConfig, spellings: Mapping[str, str], accounts: Mapping[str, int]
) -> Json:
    spans = [replace(span, sense=spellings[span.sense]) for span in answer.spans]
    labels = [spellings[label] for label in answer.labels]
    return {
        "result": span_result(spans, config, text) if config.spans else label_result(labels, config),
        "completed_by": accounts[answer.worker],
        "lead_time": answer.seconds,
        "ground_truth": False,  # An import makes it true unless told otherwise.
    }


def _add_missing(studio: LabelStudio, project: int, wanted: Mapping[int, list[Json]]) -> int:
    def vote(annotation: Json) -> str:
        return json.dumps([annotation["completed_by"], annotation["result"]], sort_keys=True)

    added = 0
    for task in studio.whole_tasks(project, list(wanted)):
        there = Counter(map(vote, task["annotations"]))
        for annotation in wanted[task["id"]]:
            there[vote(annotation)] -= 1
            if there[vote(annotation)] < 0:
                studio.post(f"/api/tasks/{task['id']}/annotations/", annotation)
                added += 1
    return added

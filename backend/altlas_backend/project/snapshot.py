"""The mirrored tasks, read through the project's config: who answered what."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from altlas.corpus.records import Span
from altlas.errors import InputError
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig
from altlas_backend.label_studio.results import read_labels, read_spans
from altlas_backend.label_studio.workers import worker_name
from altlas_backend.project.store import Store


@dataclass(frozen=True, slots=True)
class Answer:
    """Spans in a span project, labels in a relation project."""

    worker: str
    spans: tuple[Span, ...] = ()
    labels: tuple[str, ...] = ()
    seconds: float | None = None
    shown: tuple[Span, ...] | None = None
    """The pre-labels that the worker started from, if any."""
    withheld: tuple[Span, ...] | None = None
    """The pre-labels that the blind control kept from the worker."""


@dataclass(slots=True)
class Task:
    id: int
    data: Json
    text: str
    text2: str
    overlap: int
    open: bool
    takers: int
    """How many members Label Studio counts toward the overlap."""
    answers: list[Answer] = field(default_factory=list)
    excluded: list[Answer] = field(default_factory=list)
    truth: Answer | None = None
    """A ground-truth annotation that a person made."""
    own_truths: list[Json] = field(default_factory=list)


@dataclass(frozen=True)
class Snapshot:
    config: LabelConfig
    tasks: dict[int, Task]
    problems: list[str]


def read_snapshot(store: Store, config: LabelConfig, curators: Collection[int]) -> Snapshot:
    names = {int(user): worker_name(fields) for user, fields in store.shelf("users").items()}
    excluded = store.get("excluded_workers", [])
    tasks: dict[int, Task] = {}
    problems: dict[int, list[str]] = {}
    for key, record in store.stream("tasks"):
        try:
            texts = config.texts(record["data"])
        except InputError as error:
            problems[int(key)] = [f"Task {key} is left out: {error}"]
            continue
        annotations = record["annotations"]
        takers = len({annotation["user"] for annotation in annotations})
        task = Task(int(key), record["data"], *texts, record["overlap"], record["open"], takers)
        task.own_truths = [annotation for annotation in annotations if annotation["own"]]
        given = [annotation for annotation in annotations if not annotation["own"]]
        answers, problems[task.id] = _votes(task, given, names, curators, config)
        for answer in answers:
            (task.excluded if answer.worker in excluded else task.answers).append(answer)
        tasks[task.id] = task
    listed = [problem for task in sorted(problems) for problem in problems[task]]
    return Snapshot(config, dict(sorted(tasks.items())), listed)


def read_texts(store: Store, config: LabelConfig) -> dict[int, tuple[str, str]]:
    """The texts of the tasks that have them, at a fraction of a snapshot's cost."""
    texts = {}
    for key, data in store.stream("tasks", "data"):
        with suppress(InputError):
            texts[int(key)] = config.texts(data)
    return dict(sorted(texts.items()))


def _votes(
    task: Task, annotations: list[Json], names: dict[int, str], curators: Collection[int], config: LabelConfig
) -> tuple[list[Answer], list[str]]:
    """Each worker's last answer, and the problems. Sets the task's ground truth on the way."""
    # The editor allows one ground truth a task. Several are votes from an import that did not say so.
    one_truth = sum(annotation["ground_truth"] for annotation in annotations) == 1
    latest: dict[object, Answer] = {}
    problems: list[str] = []
    for annotation in annotations:
        worker = names.get(annotation["user"], f"user {annotation['user']}")
        editor, edit = annotation["updated_by"], annotation["edit"]
        truth = annotation["ground_truth"] and one_truth and (editor is None or editor in curators)
        result = edit if truth and edit is not None else annotation["result"]
        answer, faults = _answer(result, annotation, worker, task, config)
        if edit is not None and not truth:
            outcome = "the original vote is kept" if answer else "it is left out, as the original is unknown"
            faults.append(f"{names.get(editor, editor)} edited the work of {worker}; {outcome}")
        problems.extend(f"Task {task.id}, annotation {annotation['id']}: {fault}." for fault in faults)
        if answer and truth:
            task.truth = answer
        elif answer:
            if worker in latest:
                problems.append(
                    f"Task {task.id}: {worker} annotated it again, and only the last counts. "
                    "If these were different people, `altlas load` the votes with their ids."
                )
            latest[worker or annotation["id"]] = answer
    return list(latest.values()), problems


def _answer(
    result: object, annotation: Json, worker: str, task: Task, config: LabelConfig
) -> tuple[Answer | None, list[str]]:
    if result is None:
        return None, []
    seconds = annotation["seconds"]
    if not config.spans:
        labels, faults = read_labels(result, config)
        return Answer(worker, labels=tuple(labels), seconds=seconds) if labels else None, faults

    def spans_of(prediction: object) -> tuple[Span, ...] | None:
        return None if prediction is None else tuple(read_spans(prediction, config, task.text)[0])

    spans, faults = read_spans(result, config, task.text)
    if faults and not spans:
        return None, faults  # Not a negative example: the worker did mark something.
    shown, withheld = spans_of(annotation["shown"]), spans_of(annotation["withheld"])
    return Answer(worker, tuple(spans), seconds=seconds, shown=shown, withheld=withheld), faults

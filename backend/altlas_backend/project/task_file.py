"""Tasks for Label Studio's own import, with the labelling config that they fit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from altlas.errors import InputError
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig, parse_config
from altlas_backend.label_studio.templates import named_config
from altlas_backend.project import loading
from altlas_backend.project.incoming import Incoming


@dataclass(frozen=True)
class TaskFile:
    tasks: list[Json]
    config: str
    config_name: str | None
    """None for a config that was made for these tasks' labels."""


def task_file(tasks: Sequence[Incoming], config: str | None, connectives: Path | None) -> TaskFile:
    name = config or _shipped_config(tasks)
    xml = named_config(name) if name else loading.fitting_config(tasks)
    return TaskFile(_importable(tasks, parse_config(xml, connectives)), xml, name)


def _shipped_config(tasks: Sequence[Incoming]) -> str | None:
    if any(len(answer.labels) > 1 for task in tasks for answer in task.answers):
        return None
    name = "relation-senses" if any(task.data["text2"] for task in tasks) else "altlex-spans"
    with suppress(InputError):
        loading.project_spellings(tasks, parse_config(named_config(name)))
        return name
    return None


def _importable(tasks: Sequence[Incoming], config: LabelConfig) -> list[Json]:
    spellings = loading.project_spellings(tasks, config)
    importable = []
    for data, task in loading.usable_tasks(tasks, config):
        annotations = []
        for answer in task.answers:
            annotation = loading.as_annotation(
                answer, str(task.data["text"]), config, spellings, {answer.worker: 0}
            )
            # The import refuses a `completed_by` that is no member, and ignores keys that it does not know.
            del annotation["completed_by"]
            annotations.append(annotation | {"worker": answer.worker})
        importable.append({"data": data} | ({"annotations": annotations} if annotations else {}))
    return importable

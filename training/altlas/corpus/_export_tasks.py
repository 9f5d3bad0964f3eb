"""The tasks of Label Studio's JSON exports, checked for shape."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from altlas.corpus._json_lines import as_text
from altlas.corpus._text_files import error_at, numbered_lines, read_text, warn_of
from altlas.errors import InputError

Json = dict[str, Any]

_MAX_DATA_DEPTH = 5
_EXPORT = re.compile(r'\s*(?:\[\s*[{\]]|\{[^\n]*?"data"\s*:\s*\{)')
_OTHER_OFFSETS = {"hypertextlabels": "HyperText", "paragraphlabels": "Paragraphs"}


@dataclass(frozen=True)
class Region:
    control: str
    target: str
    kind: str
    value: Json


@dataclass(frozen=True)
class Annotation:
    worker: str
    regions: list[Region]
    seconds: float | None
    skipped: bool
    truth: bool
    verdict: bool
    """altlas wrote it, from a curator's decision."""


@dataclass
class Task:
    path: Path
    id: str
    data: dict[str, str]
    """Nested fields have dotted names."""
    annotations: list[Annotation] = field(default_factory=list)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, task {self.id}: {cause}")


def is_export(text: str) -> bool:
    return bool(_EXPORT.match(text))


def export_tasks(paths: Sequence[Path]) -> list[Task]:
    """A task that stands twice, as in two exports of one project, is taken from the later place."""
    tasks: dict[object, Task] = {}
    for path in paths:
        repeats = []
        for number, record in enumerate(_records(path), 1):
            task = _task(path, record, str(number) if len(paths) == 1 else f"{path.stem}:{number}")
            if task.id in tasks:
                if tasks[task.id].data != task.data:
                    raise task.error(f"{tasks[task.id].path} has a task with this id and other data.")
                repeats.append(f"task {task.id}")
            tasks[task.id] = task
        warn_of(path, "took the later of two copies of a task", repeats)
    return list(tasks.values())


def _records(path: Path) -> list[Any]:
    text = read_text(path)
    listed = text.lstrip().startswith("[")
    records = []
    for line, part in [(1, text)] if listed else numbered_lines(text):
        try:
            records.append(json.loads(part, parse_constant=lambda _: None))
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg}, column {error.colno}). Export the project again, as JSON."
            raise error_at(path, line + error.lineno - 1, cause) from error
        except (RecursionError, ValueError) as error:
            raise error_at(path, line, "the JSON is nested too deeply, or has an endless number.") from error
    return records[0] if listed else records


def _task(path: Path, record: Any, number: str) -> Task:
    if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
        raise InputError(
            f'{path}: entry {number} has no "data", so this is no full Label Studio export. Export as JSON, '
            "not JSON-MIN. Other JSON needs one object a line, with no list around them."
        )
    task = Task(path, _text(record.get("id")).strip() or number, dict(_fields(record["data"], "", 1)))
    for given in _objects(task, record, "completions" if "completions" in record else "annotations"):
        seconds, origin = given.get("lead_time"), given.get("import_id")
        regions = [_region(task, region) for region in _objects(task, given, "result")]
        annotation = Annotation(
            worker=_worker(given),
            regions=[region for region in regions if region],
            seconds=float(seconds) if isinstance(seconds, int | float) and 0 <= seconds < 1e12 else None,
            skipped=any(_flag(task, given, key) for key in ("was_cancelled", "skipped")),
            truth=_flag(task, given, "ground_truth"),
            verdict=isinstance(origin, int) and origin < 0,
        )
        task.annotations.append(annotation)
    return task


def _objects(task: Task, holder: Json, key: str) -> list[Json]:
    listed = holder.get(key)
    if listed is None and key != "result":
        return []
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise task.error(f'"{key}" must be a list of objects. Export the project again, as JSON.')
    return listed


def _flag(task: Task, annotation: Json, key: str) -> bool:
    value = _text(annotation.get(key)).strip().lower()
    if value not in ("", "false", "0", "true", "1"):
        raise task.error(f'"{key}" must be true or false.')
    return value in ("true", "1")


def _worker(annotation: Json) -> str:
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    # `altlas convert` writes "worker", since Label Studio refuses a `completed_by` that is no member.
    return _text(annotation.get("worker") if user is None else user).strip()


def _region(task: Task, region: Json) -> Region | None:
    """None for what holds no label: a comment, a rating, a link, or a choice about one region."""
    kind, value = _text(region.get("type")).strip().lower(), region.get("value")
    if not isinstance(value, dict):
        return None
    kind = kind or next((name for name in ("labels", "choices", "taxonomy") if name in value), "")
    if kind in _OTHER_OFFSETS or (kind == "labels" and "startOffset" in value):
        tag = _OTHER_OFFSETS.get(kind, "HyperText")
        raise task.error(
            f"its spans were drawn in <{tag}>, which counts offsets its own way. Only <Text> works."
        )
    if kind == "labels" or (kind in ("choices", "taxonomy") and "start" not in value):
        return Region(_text(region.get("from_name")).strip(), _text(region.get("to_name")), kind, value)
    return None


def _fields(data: Json, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict) and depth < _MAX_DATA_DEPTH:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield whole_characters(prefix + key), _text(value)


def _text(value: Any) -> str:
    try:
        return whole_characters(as_text(value))
    except RecursionError as error:
        raise InputError("A field of a task is nested too deeply. Remove it from the export.") from error


def whole_characters(text: str) -> str:
    """Label Studio stores half of a cut emoji. One character replaces it, so every offset holds."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)

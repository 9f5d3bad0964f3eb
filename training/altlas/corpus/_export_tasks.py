"""The tasks of Label Studio's JSON exports, checked for shape."""

import json
import math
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
_OTHER_OFFSETS = {"hypertextlabels": "HyperText", "paragraphlabels": "Paragraphs"}


@dataclass(frozen=True, slots=True)
class Region:
    control: str
    target: str
    kind: str
    """`labels` for a span, else `choices` or `taxonomy`."""
    labels: tuple[str, ...]
    start: int
    end: int
    """Both are -1 where they are no offsets."""
    quote: str

    def marks(self, text: str) -> bool:
        """Whether this is a span of `text`, and of the words that it quotes."""
        drawn = text[self.start : self.end] if 0 <= self.start < self.end <= len(text) else ""
        return bool(drawn.strip()) and (not self.quote or _squeezed(self.quote) == _squeezed(drawn))


@dataclass(frozen=True, slots=True)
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
    """Of JSON: a list, or lines that keep their fields under `data`."""
    first = re.match(r"\s*(\[|.*)", text)
    try:
        record = json.loads(first[1]) if first else None
    except (RecursionError, ValueError):
        return bool(first and first[1] == "[")
    return (
        isinstance(record, dict)
        and isinstance(record.get("data"), dict)
        and not record.keys() & {"text", "item"}
    )


def export_tasks(paths: Sequence[Path]) -> list[Task]:
    """A task that stands twice, as in two exports of one project, is taken from the later place."""
    tasks: dict[str, Task] = {}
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
    task = Task(path, _id(record.get("id")) or number, dict(_fields(record["data"], "", 1)))
    for given in _objects(task, record, "completions" if "completions" in record else "annotations"):
        origin = given.get("import_id")
        regions = [_region(task, region) for region in _objects(task, given, "result")]
        annotation = Annotation(
            worker=_worker(given),
            regions=[region for region in regions if region],
            seconds=_seconds(given.get("lead_time")),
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
    return _id(annotation.get("worker") if user is None else user)


def _region(task: Task, region: Json) -> Region | None:
    """None for what holds no label: a comment, a rating, a link, or a choice about one region."""
    value = region.get("value")
    if not isinstance(value, dict):
        return None
    kind = next((key for key in value if key.endswith("labels") or key in ("choices", "taxonomy")), "")
    kind = kind or ("labels" if region.get("type") == "labels" else "")
    if kind.endswith("labels") and (kind != "labels" or "startOffset" in value):
        tag = _OTHER_OFFSETS.get(kind, "HyperText" if kind == "labels" else _text(kind)[:40])
        raise task.error(f"its spans were drawn in <{tag}>, which has offsets of its own. Only <Text> works.")
    if not kind or (kind != "labels" and "start" in value):
        return None
    paths = (".".join(_text(name).strip() for name in _listed(path)) for path in _listed(value.get(kind)))
    return Region(
        control=_text(region.get("from_name")).strip(),
        target=_text(region.get("to_name")),
        kind=kind,
        labels=tuple(filter(None, paths)),
        start=_offset(value.get("start")),
        end=_offset(value.get("end")),
        quote=_text(value.get("text")),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _offset(value: Any) -> int:
    digits = _text(value).strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else -1


def _seconds(value: Any) -> float | None:
    try:
        seconds = float(_text(value))
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None


def _id(value: Any) -> str:
    return _text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _squeezed(text: str) -> str:
    """The editor quotes a line break as a backslash and n."""
    return "".join(text.replace("\\n", "").replace("\\r", "").split())


def _fields(data: Json, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict) and depth < _MAX_DATA_DEPTH:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield _text(prefix + key), _text(value)


def _text(value: Any) -> str:
    try:
        text = as_text(value)
    except RecursionError as error:
        raise InputError("A field of a task is nested too deeply. Remove it from the export.") from error
    # Label Studio stores half of a cut emoji. One character replaces it, so every offset holds.
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)

"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from altlas.corpus._spelling import folded
from altlas.corpus._text_files import error_at, numbered_lines

_MAX_NESTING = 50
_TOO_DEEP = f"the JSON is nested over {_MAX_NESTING} levels deep, the limit."


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json") or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def json_lines(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and its object, with folded keys. NaN counts as null."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=lambda _: None)
    for number, line in numbered_lines(text):
        try:
            yield number, _record(decoder, line)
        except ValueError as error:
            raise error_at(path, number, str(error)) from error


def folded_keys(record: dict[str, Any]) -> dict[str, Any]:
    return _unique_keys((folded(key), value) for key, value in record.items())


def scalar_text(record: dict[str, Any], key: str) -> str:
    """A string or number as text; empty if it is null or absent."""
    value = record.get(key)
    if isinstance(value, list | dict):
        raise ValueError(f'"{key}" must be a string, not a list or an object.')
    return as_text(value)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _record(decoder: json.JSONDecoder, line: str) -> dict[str, Any]:
    try:
        record = decoder.decode(line)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}, column {error.colno}). Each line must be one whole JSON object."
        ) from error
    except RecursionError as error:
        raise ValueError(_TOO_DEEP) from error
    if not isinstance(record, dict):
        raise ValueError("not a JSON object. Write one object a line, with no list around them.")
    _check_values(record, 1)
    return folded_keys(record)


def _check_values(value: Any, depth: int) -> None:
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise ValueError("a string holds half of a surrogate pair, such as a cut emoji. Remove it.")
    if isinstance(value, list | dict):
        if depth > _MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_values(part, depth + 1)


def _unique_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"the key {key[:60]!r} stands twice. Keep one.")
        record[key] = value
    return record

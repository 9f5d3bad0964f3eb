"""What all readers share: decoding, JSON Lines, and messages that say where."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from altlas.corpus._spelling import folded
from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.errors import InputError

MAX_FILE_BYTES = 1 << 30
_MAX_LISTED = 20
_SURROGATE = re.compile("[\ud800-\udfff]")

_log = logging.getLogger(__name__)


def error_at(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def warn_of(path: Path, what: str, cases: Sequence[str]) -> None:
    """One warning for all cases of a kind, so that a bad file does not flood the log."""
    if cases:
        more = f"; and {len(cases) - _MAX_LISTED:,} more" if len(cases) > _MAX_LISTED else ""
        _log.warning("%s: %s (%d): %s%s", path, what, len(cases), "; ".join(cases[:_MAX_LISTED]), more)


def read_text(path: Path) -> str:
    """The file's text with its line ends as they are, less a BOM."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_at(path, line, "this is not UTF-8 text. Save the file as UTF-8.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error_at(path, line, "a NUL byte, so this is not UTF-8 text. Save the file as UTF-8.")
    return text


def check_length(text: str, path: Path, line: int) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise error_at(
            path, line, f"a text of {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Split it."
        )


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json") or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def json_lines(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. Keys are folded, and numbers are strings, as they were written."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_folded_keys, parse_int=str, parse_float=str, parse_constant=lambda _: None
    )
    # Not `splitlines`: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        # Joining files leaves their BOMs inside.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            record = decoder.decode(line)
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg}, column {error.colno}). Each line must be one whole JSON object."
            raise error_at(path, number, cause) from error
        except ValueError as error:
            raise error_at(path, number, str(error)) from error
        except RecursionError as error:
            raise error_at(path, number, "the JSON is nested too deeply.") from error
        if not isinstance(record, dict):
            raise error_at(
                path, number, "not a JSON object. Write one object a line, with no list around them."
            )
        yield number, record


def _folded_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if folded(key) in record:
            raise ValueError(f"the key {key!r} stands twice. Keep one.")
        if any(isinstance(part, str) and _SURROGATE.search(part) for part in (key, value)):
            raise ValueError(f"{key!r} holds half of a surrogate pair, such as a cut emoji. Remove it.")
        record[folded(key)] = value
    return record

"""What all readers share: decoding, limits, and messages that say where."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.errors import InputError

MAX_FILE_BYTES = 1 << 30
_MAX_LISTED = 20
_NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet: CSV UTF-8)."

_log = logging.getLogger(__name__)


def error_at(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def warn_of(path: Path | str, what: str, cases: Sequence[str]) -> None:
    """One warning for all cases of a kind, so that a bad file does not flood the log."""
    if cases:
        more = f"; and {len(cases) - _MAX_LISTED:,} more" if len(cases) > _MAX_LISTED else ""
        _log.warning("%s: %s (%d): %s%s", path, what, len(cases), "; ".join(cases[:_MAX_LISTED]), more)


def warn_of_lines(path: Path, what: str, lines: Iterable[int]) -> None:
    warn_of(path, what, [f"line {line}" for line in lines])


def read_text(path: Path, *, keep_bom: bool = False) -> str:
    """The file's text with its line ends as they are."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
        text = path.read_bytes().decode("utf-8" if keep_bom else "utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_at(path, line, _NOT_UTF8) from error
    # UTF-16 without a BOM, and many binary formats, decode without an error.
    if "\0" in text[:4]:
        raise error_at(path, 1, _NOT_UTF8)
    return text


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold anything, stripped."""
    # Not `splitlines`: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(with_line_feeds(text).split("\n"), 1):
        # Joining files leaves their BOMs inside.
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def check_length(text: str, path: Path, line: int) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise error_at(
            path, line, f"a text of {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Split it."
        )

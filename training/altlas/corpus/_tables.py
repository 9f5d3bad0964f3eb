"""Tables of strings from CSV, TSV or JSON Lines, as people save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from altlas.corpus._formulas import unguarded
from altlas.corpus._spelling import folded, name_key
from altlas.corpus._text_files import MAX_FILE_BYTES, error_at, is_json, json_lines, read_text, warn_of
from altlas.corpus.records import LABEL_SEPARATOR
from altlas.errors import InputError

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 50
_MAX_COLUMNS = 1000
_KNOWN_COLUMN = re.compile(r"text2|level\d+")

# The default is below the longest text that altlas takes. The readers check lengths themselves.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


@dataclass(frozen=True)
class Table:
    """Columns by folded name, and the line on which each row starts."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def stripped(self, column: str) -> list[str]:
        """The cells without spaces around them; empty ones where the column is absent."""
        return [cell.strip() for cell in self.columns.get(column, [""] * len(self.lines))]

    def error(self, row: int, cause: str) -> InputError:
        return error_at(self.path, self.lines[row], cause)


def read_table(path: Path, required: Sequence[str]) -> Table:
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty. It needs the columns {', '.join(required)}.")
    table = (_from_json if is_json(path, text) else _from_delimited)(path, text, required)
    if not table.lines:
        raise InputError(f"{path} has a header and no rows.")
    return table


def _column_name(cell: str) -> str:
    key = name_key(cell)
    return key if _KNOWN_COLUMN.fullmatch(key) else folded(unguarded(cell.lstrip("\ufeff")))


def _missing_columns(path: Path, line: int, found: Sequence[str], required: Sequence[str]) -> InputError:
    missing = " or ".join(f"`{name}`" for name in required if name not in found)
    seen = ", ".join(found)[:200]
    return error_at(path, line, f"no column {missing} (found: {seen}). It needs {', '.join(required)}.")


def _from_json(path: Path, text: str, required: Sequence[str]) -> Table:
    records = dict(json_lines(path, text))
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    if len(names) > _MAX_COLUMNS:
        raise InputError(f"{path} has {len(names):,} different keys, and the limit is {_MAX_COLUMNS:,}.")
    if not set(required) <= set(names):
        raise _missing_columns(path, min(records, default=1), names, required)
    columns = {name: [_json_cell(name, record.get(name)) for record in records.values()] for name in names}
    return Table(path, columns, list(records))


def _json_cell(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if name == "label" and isinstance(value, list) and all(isinstance(label, str) for label in value):
        return LABEL_SEPARATOR.join(value)
    return json.dumps(value, ensure_ascii=False)


def _from_delimited(path: Path, text: str, required: Sequence[str]) -> Table:
    source = io.StringIO(text, newline="")
    header_line, delimiter, names = _find_header(path, source, required)
    named = {name: place for place, name in enumerate(names) if name}
    if len(named) > _MAX_COLUMNS:
        raise error_at(path, header_line, f"{len(named):,} columns, and the limit is {_MAX_COLUMNS:,}.")
    for place, name in enumerate(names):
        if name and named[name] != place:
            raise error_at(path, header_line, f"two columns are called `{name}`. Rename one.")

    width = max(named.values()) + 1
    least = max(named[name] for name in required) + 1
    table = Table(path, {name: [] for name in named}, [])
    repeats = []
    for line, cells in _rows(path, source, delimiter, header_line):
        if len(cells) < least or any(cell.strip() for cell in cells[width:]):
            raise error_at(
                path,
                line,
                f"{len(cells)} cells where the header has {width}. "
                f"Put quotes around a cell that holds {delimiter!r} or a line break, or remove the line.",
            )
        if all(_column_name(cells[named[name]]) == name for name in required):
            if [_column_name(cell) for cell in cells[:width]] != names[:width]:
                raise error_at(path, line, "a second header, with other columns. Give one table a file.")
            repeats.append(f"line {line}")
            continue
        cells += [""] * (width - len(cells))
        for name, place in named.items():
            table.columns[name].append(unguarded(cells[place]))
        table.lines.append(line)
    warn_of(path, "skipped repeats of the header", repeats)
    return table


def _find_header(path: Path, source: io.StringIO, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """Reads up to the first line that names the required columns, which also shows the delimiter."""
    closest: tuple[int, int, int, list[str]] = (0, 0, -1, [])
    for number, line in enumerate(islice(source, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [_column_name(cell) for cell in cells]
            found = len(set(required) & set(names))
            if found == len(required):
                return number, delimiter, names
            if found or closest[1] == 0 or closest[2] == -number:
                closest = max(closest, (found, sum(map(bool, names)), -number, names))
    raise _missing_columns(path, -closest[2], closest[3], required)


def _rows(
    path: Path, source: io.StringIO, delimiter: str, lines_read: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything. Strict, because an unclosed quote would swallow the rows after it."""
    reader = csv.reader(source, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = lines_read + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = lines_read + reader.line_num + 1
    except csv.Error as error:
        cause = (
            f'a quoted cell is not closed properly ({error}). Quote the whole cell, and double each " in it.'
        )
        raise error_at(path, line, cause) from error

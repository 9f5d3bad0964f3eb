"""Tables of strings from CSV, TSV or JSON Lines, as people save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from altlas.corpus._formulas import unguarded
from altlas.corpus._json_lines import as_text, is_json, json_lines, scalar_text
from altlas.corpus._spelling import folded, name_key
from altlas.corpus._text_files import MAX_FILE_BYTES, error_at, read_text, warn_of_lines
from altlas.corpus.records import LABEL_SEPARATOR
from altlas.errors import InputError

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 50
MAX_COLUMNS = 1000
_NUMBERED_COLUMN = re.compile(r"text2|level\d+")

# The default is below the longest text that altlas takes. The readers check lengths themselves.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


@dataclass(frozen=True)
class Table:
    """Columns by folded name, and the line on which each row starts."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def cells(self, column: str) -> list[str]:
        """Empty ones where the column is absent."""
        return self.columns.get(column) or [""] * len(self.lines)

    def stripped(self, column: str) -> list[str]:
        return [cell.strip() for cell in self.cells(column)]

    def error(self, row: int, cause: str) -> InputError:
        return error_at(self.path, self.lines[row], cause)


@dataclass(frozen=True)
class _Header:
    line: int
    written: list[str]
    names: list[str]
    delimiter: str
    padded: bool
    """A space follows each delimiter. Only then is a cell's leading space not part of its text."""


def read_table(path: Path, required: Sequence[str], named: Mapping[str, str] | None = None) -> Table:
    """`named` gives the role of a column that the user chose, by its name."""
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty. It needs the columns {', '.join(required)}.")
    table = (_from_json if is_json(path, text) else _from_delimited)(path, text, required, named or {})
    if not table.lines:
        raise InputError(f"{path} has a header and no rows.")
    return table


def likely_headers(path: Path, text: str) -> list[list[str]]:
    """The column names that each of the first lines would give with each delimiter; for JSON, its keys."""
    if is_json(path, text):
        return [list({column_name(key): 0 for _, record in json_lines(path, text) for key in record})]
    lines = islice(io.StringIO(text[:1_000_000], newline=""), _HEADER_WITHIN)
    return [_as_header(0, line, delimiter, {}).names for line in lines for delimiter in _DELIMITERS]


def with_roles(names: Sequence[str], named: Mapping[str, str]) -> list[str]:
    """Chosen columns take their role's name. A column that had that name becomes `data_NAME`."""
    # Where items and votes name their ids apart, one table may have both columns. The later choice holds.
    chosen = {role: name for name, role in named.items() if name in names}
    roles = {name: role for role, name in chosen.items()}
    return [roles.get(name) or (f"data_{name}" if name in chosen else name) for name in names]


def column_name(cell: str) -> str:
    key = name_key(cell)
    return key if _NUMBERED_COLUMN.fullmatch(key) else folded(unguarded(cell.lstrip("\ufeff")))


def _check_columns(path: Path, line: int, names: Sequence[str], required: Sequence[str]) -> None:
    named = [name for name in names if name]
    if absent := [name for name in required if name not in named]:
        missing = " or ".join(f"`{name}`" for name in absent)
        found = ", ".join(named)[:200]
        hint = (
            f" Name yours with --column {absent[0]}=NAME." if absent[0] in ("item", "text", "label") else ""
        )
        raise error_at(
            path, line, f"no column {missing} (found: {found}). It needs {', '.join(required)}.{hint}"
        )
    if len(named) > MAX_COLUMNS:
        raise error_at(path, line, f"{len(named):,} columns, and the limit is {MAX_COLUMNS:,}.")
    if doubled := [name for name in named if named.count(name) > 1]:
        raise error_at(path, line, f"two columns are called `{doubled[0]}`. Rename one.")


def _from_json(path: Path, text: str, required: Sequence[str], named: Mapping[str, str]) -> Table:
    records = dict(json_lines(path, text))
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    names = with_roles([column_name(key) for key in keys], named)
    _check_columns(path, min(records, default=1), names, required)
    table = Table(path, {name: [] for name in names}, list(records))
    for line, record in records.items():
        try:
            for key, name in zip(keys, names, strict=True):
                table.columns[name].append(_json_cell(record, key, name, name in required))
        except ValueError as error:
            raise error_at(path, line, str(error)) from error
    return table


def _json_cell(record: dict[str, Any], key: str, name: str, required: bool) -> str:
    value = record.get(key)
    if name == "label" and isinstance(value, list) and not any(isinstance(v, list | dict) for v in value):
        return LABEL_SEPARATOR.join(map(as_text, value))
    return scalar_text(record, key) if required else as_text(value)


def _from_delimited(path: Path, text: str, required: Sequence[str], named: Mapping[str, str]) -> Table:
    source = io.StringIO(text, newline="")
    header = _read_header(path, source, required, named)
    rows = _all_rows(path, source, header)
    repeats = [line for line, cells in rows.items() if _is_header(cells, header, required[0])]
    for line in repeats:
        del rows[line]
    warn_of_lines(path, "skipped repeats of the header", repeats)
    _check_widths(path, rows, header, required)
    columns = {
        name: [unguarded(cells[place]) if place < len(cells) else "" for cells in rows.values()]
        for place, name in enumerate(header.names)
        if name
    }
    return Table(path, columns, list(rows))


def _read_header(
    path: Path, source: io.StringIO, required: Sequence[str], named: Mapping[str, str]
) -> _Header:
    """Reads up to the first line that names the required columns, which also shows the delimiter."""

    def fit(header: _Header) -> tuple[int, int]:
        return len(set(required) & set(header.names)), sum(map(bool, header.names))

    best_by_line = []
    for number, line in enumerate(islice(source, _HEADER_WITHIN), 1):
        best_by_line.append(
            max((_as_header(number, line, delimiter, named) for delimiter in _DELIMITERS), key=fit)
        )
        if fit(best_by_line[-1])[0] == len(required):
            break
    # Where no line has them all, the message quotes the one that comes closest.
    header = max(best_by_line, key=lambda header: (fit(header)[0], fit(header)[1] > 1))
    _check_columns(path, header.line, header.names, required)
    above = [other.line for other in best_by_line[:-1] if any(other.names)]
    warn_of_lines(path, "skipped what stands above the header", above)
    return header


def _as_header(number: int, line: str, delimiter: str, named: Mapping[str, str]) -> _Header:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    if len(cells) > 100 * MAX_COLUMNS:  # A spreadsheet may pad with empty cells, but never this far.
        cells = []
    padded = line.count(delimiter) == line.count(f"{delimiter} ") > 0
    written = [column_name(cell) for cell in cells]
    return _Header(number, written, with_roles(written, named), delimiter, padded)


def _is_header(cells: list[str], header: _Header, telltale: str) -> bool:
    """Joining files leaves their headers inside."""
    place = header.names.index(telltale)
    if place >= len(cells) or column_name(cells[place]) != header.written[place]:
        return False
    return [column_name(cell) for cell in cells] == header.written


def _all_rows(path: Path, source: io.StringIO, header: _Header) -> dict[int, list[str]]:
    start = source.tell()
    try:
        return dict(_rows(path, source, header))
    except InputError:
        # Most TSV is written without quoting, so a quote may be part of the text. Then each line is a row.
        source.seek(start)
        lines = enumerate(source, header.line + 1)
        rows = {number: line.rstrip("\r\n").split("\t") for number, line in lines if line.strip()}
        if header.delimiter == "\t" and all(len(cells) == len(header.names) for cells in rows.values()):
            return rows
        raise


def _rows(path: Path, source: io.StringIO, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything. Strict, because an unclosed quote would swallow the rows after it."""
    reader = csv.reader(source, delimiter=header.delimiter, strict=True, skipinitialspace=header.padded)
    line = header.line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = (
            f'a quoted cell is not closed properly ({error}). Quote the whole cell, and double each " in it.'
        )
        raise error_at(path, line, cause) from error


def _check_widths(path: Path, rows: dict[int, list[str]], header: _Header, required: Sequence[str]) -> None:
    """Refuses rows whose cells may have slipped into other columns."""
    width = max(place for place, name in enumerate(header.names) if name) + 1
    fewest = max(map(header.names.index, required)) + 1
    # An empty cell too many is harmless only if every row has it. Otherwise a text holds the delimiter.
    most = max(len(header.names), min(map(len, rows.values()), default=0))
    for line, cells in rows.items():
        if not fewest <= len(cells) <= most or any(cell.strip() for cell in cells[width:]):
            raise error_at(
                path,
                line,
                f"the header has {width} cells and this row has {len(cells)}. Put quotes around "
                f"a cell that holds {header.delimiter!r} or a line break, or remove the line.",
            )
    short = [line for line, cells in rows.items() if len(cells) < width]
    warn_of_lines(path, "took the missing last cells of short rows as empty", short)
    unnamed = [
        line
        for line, cells in rows.items()
        if any(not name and cell.strip() for name, cell in zip(header.names, cells, strict=False))
    ]
    warn_of_lines(path, "skipped cells in a column without a name", unnamed)

"""CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from altlas.corpus._formulas import guarded
from altlas.errors import InputError

# The `csv` module cannot be told to quote the delimiters of other locales.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_ROWS_AT_ONCE = 10_000


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Writes UTF-8 without the index, making the folder if need be.

    What a spreadsheet would run gets a leading apostrophe, which altlas's readers take off again.
    """
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines((",".join(row) or '""') + "\r\n" for row in _rows(frame))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _rows(frame: pd.DataFrame) -> Iterator[Iterable[str]]:
    yield map(_cell, frame.columns)
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        yield from zip(*(_cells(column) for _, column in part.items()), strict=True)


def _cells(column: pd.Series) -> list[str]:
    values = column.array if pd.api.types.is_float_dtype(column) else column.tolist()  # float32 stays short.
    return ["" if gap else _cell(value) for value, gap in zip(values, column.isna().tolist(), strict=True)]


def _cell(value: object) -> str:
    text = guarded(value) if isinstance(value, str) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

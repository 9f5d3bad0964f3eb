"""CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd

from altlas.corpus._formulas import guarded
from altlas.errors import InputError

# The `csv` module cannot be told to quote the delimiters of other locales.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Writes UTF-8 without the index, making the folder if need be.

    What a spreadsheet would run gets a leading apostrophe, which altlas's readers take off again.
    """
    columns = [_cells(frame.iloc[:, place]) for place in range(frame.shape[1])]
    rows: Iterable[Iterable[str]] = chain([map(_cell, frame.columns)], zip(*columns, strict=True))
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines((",".join(row) or '""') + "\r\n" for row in rows)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _cells(column: pd.Series) -> list[str]:
    values = column.array if pd.api.types.is_float_dtype(column) else column.tolist()  # float32 stays short.
    return ["" if gap else _cell(value) for value, gap in zip(values, column.isna().tolist(), strict=True)]


def _cell(value: object) -> str:
    text = guarded(value) if isinstance(value, str) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

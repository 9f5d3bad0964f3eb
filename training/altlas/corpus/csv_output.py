"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from altlas.corpus._formulas import guarded
from altlas.errors import InputError


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Writes UTF-8 without the index, making the folder if need be.

    A cell that a spreadsheet would run gets a leading apostrophe, which altlas's readers take off again.
    """
    safe = frame.rename(columns=_safe)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(_safe)
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        # With CRLF as the row end, a cell that holds either character is quoted.
        safe.to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n", compression=None)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _safe(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell

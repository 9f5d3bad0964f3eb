"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from altlas.corpus._formulas import guarded
from altlas.errors import InputError


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Writes UTF-8 without the index, making the folder if need be.

    A cell that a spreadsheet would run gets a leading apostrophe, which altlas's readers take off again.
    """
    # As objects, or pandas would infer types anew and turn whole numbers beside a gap into floats.
    safe = pd.DataFrame(
        {place: [_safe(cell) for cell in frame.iloc[:, place].array] for place in range(frame.shape[1])},
        dtype=object,
    )
    safe.columns = [_safe(name) for name in frame.columns]
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        # With CRLF as the row end, a cell that holds either character is quoted.
        safe.to_csv(
            path, index=False, encoding="utf-8", errors="replace", lineterminator="\r\n", compression=None
        )
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _safe(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell

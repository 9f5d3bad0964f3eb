"""Items and votes from CSV, TSV or JSON Lines."""

import math
import re
from pathlib import Path

import pandas as pd

from altlas.corpus._spelling import folded, usual_spellings
from altlas.corpus._tables import Table, read_table
from altlas.corpus._text_files import check_length, warn_of_lines
from altlas.corpus.records import LABEL_SEPARATOR, SPAN_COLUMNS, CrowdTable
from altlas.errors import InputError

# Thousands marks that cannot be decimal marks: 1,300.25 and 1.300,25 and 1 300.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?!\.\d{3}$)([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)[,.]\d+)?")
_NO_NUMBER = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}


def read_items(path: Path | str) -> pd.DataFrame:
    """All items, with the columns `item`, `text`, `text2` and then the file's others."""
    return _items_of(read_table(Path(path), required=("item", "text")))


def read_crowd(items_path: Path | str, votes_path: Path | str) -> CrowdTable:
    """Items, also those that nobody voted on, and their votes."""
    items = read_items(items_path)
    votes = read_table(Path(votes_path), required=("item", "label"))
    return CrowdTable(items, _votes_of(votes, items, str(items_path)))


def _items_of(table: Table) -> pd.DataFrame:
    ids = _item_ids(table)
    for name in ("text", "text2"):
        for line, text in zip(table.lines, table.cells(name), strict=True):
            check_length(text, table.path, line)
    items = _frame(table, item=ids, text=table.cells("text"), text2=table.cells("text2"))
    if set(items) >= SPAN_COLUMNS:
        _read_offsets(table, items)
        outside = ~((items["start"] < items["end"]) & (items["end"] <= items["text"].str.len())).fillna(False)
        if outside.any():
            raise table.error(outside.idxmax(), "`start` and `end` do not mark a span of `text`.")
        items = items.astype({"start": "int64", "end": "int64"})

    repeated = items.duplicated()
    clashing = items["item"].duplicated() & ~repeated
    if clashing.any():
        row = clashing.idxmax()
        first = table.lines[ids.index(ids[row])]
        raise table.error(
            row, f"the item {ids[row]!r} is on line {first} too, with other content. Rename one."
        )
    _warn_of_rows(table, "left out exact repeats of an item", repeated)
    _warn_of_rows(table, "items without a text", items["text"].str.strip() == "")
    return items[~repeated].reset_index(drop=True)


def _votes_of(table: Table, items: pd.DataFrame, items_name: str) -> pd.DataFrame:
    votes = _frame(table, item=_item_ids(table), worker=table.stripped("worker"), label=_labels(table))
    if "seconds" in votes:
        votes["seconds"] = [_seconds(table, row, cell) for row, cell in enumerate(table.stripped("seconds"))]
    if set(items) >= SPAN_COLUMNS and {"start", "end"} <= set(votes):
        _read_offsets(table, votes)

    unknown = ~votes["item"].isin(items["item"])
    if unknown.any():
        row = unknown.idxmax()
        raise table.error(
            row,
            f"the item {votes['item'][row]!r} is not in {items_name} (votes like this: {unknown.sum():,}). "
            "Add the missing items, or remove their votes.",
        )
    blank = votes["label"] == ""
    if blank.all():
        raise InputError(f"{table.path}: every `label` is empty, so there are no votes.")
    _warn_of_rows(table, "left out votes without a label", blank)
    return votes[~blank].reset_index(drop=True)


def _frame(table: Table, **leading: list[str]) -> pd.DataFrame:
    others = {name: cells for name, cells in table.columns.items() if name not in leading}
    return pd.DataFrame(leading | others)


def _warn_of_rows(table: Table, what: str, rows: pd.Series) -> None:
    warn_of_lines(table.path, what, (table.lines[row] for row in rows.index[rows]))


def _item_ids(table: Table) -> list[str]:
    # Joining files leaves their BOMs at the start of a row.
    ids = [cell.lstrip("\ufeff") for cell in table.stripped("item")]
    if "" in ids:
        raise table.error(ids.index(""), "`item` is empty. Give the row an id, or remove it.")
    return ids


def _labels(table: Table) -> list[str]:
    cells = table.cells("label")
    parts = {
        cell: [part.strip() for part in cell.split(LABEL_SEPARATOR) if part.strip()] for cell in set(cells)
    }
    usual = usual_spellings((part for cell in cells for part in parts[cell]), table.path)
    joined = {
        cell: LABEL_SEPARATOR.join(dict.fromkeys(usual[part] for part in labels))
        for cell, labels in parts.items()
    }
    return [joined[cell] for cell in cells]


def _seconds(table: Table, row: int, cell: str) -> float:
    number = folded(cell)
    if number in _NO_NUMBER:
        return math.nan
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        raise table.error(
            row, f"the comma in `seconds` {cell!r} may mark thousands or decimals. Write 1234 or 1.234."
        )
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    try:
        seconds = float(number.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise table.error(row, f"`seconds` is {cell[:40]!r}. Write a number such as 12.5, or leave it empty.")
    return seconds


def _read_offsets(table: Table, frame: pd.DataFrame) -> None:
    for name in ("start", "end"):
        offsets: list[int | None] = []
        for row, cell in enumerate(table.stripped(name)):
            whole = re.fullmatch(r"(\d{1,9})(?:\.0*)?", cell)
            if cell and not whole:
                raise table.error(
                    row, f"`{name}` is {cell[:40]!r}. Write a character offset, or rename the column."
                )
            offsets.append(int(whole[1]) if whole else None)
        frame[name] = pd.array(offsets, dtype="Int64")

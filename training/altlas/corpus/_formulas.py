"""The apostrophe that keeps a spreadsheet from running a cell, and its removal."""

import re

# Leading apostrophes count, so that a text that already looks guarded comes back as it was.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@＝＋－＠])")
_NUMBER = re.compile(r"[-+](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def guarded(cell: str) -> str:
    return f"'{cell}" if _needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell

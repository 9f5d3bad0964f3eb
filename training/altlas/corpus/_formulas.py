"""The apostrophe that keeps a spreadsheet from running a cell, and its removal."""

import re

# Leading apostrophes count, so that a text that already looks guarded comes back as it was.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@＝＋－＠])")
_NUMBER = re.compile(r"[-+](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
# A spreadsheet that splits on ";" or tabs sees our quotes in mid-cell, and ignores them there.
_BREAK, _INNER_FORMULA = r"(?<=[;\t\r\n])", r"""(?='*[ "]*[-+=@＝＋－＠])"""
_UNGUARDED_INNER = re.compile(_BREAK + _INNER_FORMULA)
_GUARDED_INNER = re.compile(f"{_BREAK}'{_INNER_FORMULA}")


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def guarded(cell: str) -> str:
    cell = _UNGUARDED_INNER.sub("'", cell)
    return f"'{cell}" if _needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    if "'" not in cell:
        return cell
    return _GUARDED_INNER.sub("", cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell)

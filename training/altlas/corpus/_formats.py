"""Which format each file has, by its content, and which files a folder stands for."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from altlas.corpus._discogem import LAYOUTS, Layout
from altlas.corpus._export_tasks import is_export
from altlas.corpus._json_lines import is_json
from altlas.corpus._pipe_files import is_pipe_file
from altlas.corpus._tables import likely_headers, with_roles
from altlas.corpus._text_files import read_text, warn_of
from altlas.errors import InputError

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".pipe")
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")


class Format(Enum):
    EXPORT = "a Label Studio export"
    DISCOGEM = "a DiscoGeM table"
    TABLE = "a table of items or votes"
    SPAN_LINES = "span JSON Lines"
    TEXT = "plain text"
    PIPES = "PDTB annotations"
    HIERARCHY = "a sense hierarchy"


@dataclass(frozen=True)
class File:
    path: Path
    format: Format
    columns: frozenset[str] = frozenset()
    """Its columns or keys, before any gets another role."""
    layout: Layout | None = None
    from_folder: bool = False


def identify(paths: Sequence[Path], named: Mapping[str, str]) -> Iterator[File]:
    for path in paths:
        if not path.is_dir():
            yield _identified(path, named)
        elif tables := _tables_in(path):
            yield from (_identified(table, named) for table in tables)
        else:
            for inner in _texts_in(path):
                pipes = inner.suffix.lower() == ".pipe" or is_pipe_file(read_text(inner))
                yield File(inner, Format.PIPES if pipes else Format.TEXT, from_folder=True)


def document_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's name without its ending, or as much of its path as tells it from the others."""
    stems = Counter(path.stem for path in paths)
    whole = {path: path.absolute() for path in paths}
    top = os.path.commonpath([path.parent for path in whole.values()])
    names = {
        path: path.stem if stems[path.stem] == 1 else whole[path].relative_to(top).as_posix()
        for path in paths
    }
    # A file's name need not be UTF-8.
    return {path: name.encode(errors="replace").decode().strip() for path, name in names.items()}


def _identified(path: Path, named: Mapping[str, str]) -> File:
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".pipe" or is_pipe_file(text):
        return File(path, Format.PIPES)
    if suffix in _TABLE_SUFFIXES and not text.strip():
        raise InputError(f"{path} is empty.")
    json = is_json(path, text)
    if json and is_export(text):
        return File(path, Format.EXPORT)
    headers = likely_headers(path, text)
    for names in headers:
        columns, roles = frozenset(names), set(with_roles(names, named))
        layout = next((layout for layout in LAYOUTS if columns >= set(layout.columns)), None)
        if layout and not (columns >= {"item", "text"}):
            return File(path, Format.DISCOGEM, columns, layout)
        if json:
            tabular = "spans" not in roles and ("item" in columns or roles & {"text2", "label", "worker"})
            return File(path, Format.TABLE if tabular else Format.SPAN_LINES, columns)
        if "item" in roles and roles & {"text", "label"}:
            return File(path, Format.TABLE, columns)
        if roles >= {"level1", "level2"}:
            return File(path, Format.HIERARCHY)
    if suffix in (".csv", ".tsv"):
        # The table's reader will say which column it lacks.
        known = {"item", "text", "label", *named}
        closest = max(headers, key=lambda names: len(known & set(names)), default=())
        return File(path, Format.TABLE, frozenset(closest))
    return File(path, Format.TEXT)


def _tables_in(folder: Path) -> list[Path]:
    """The items and votes that `altlas convert` or `altlas export` wrote."""
    found = {
        path.stem.lower(): path
        for path in sorted(folder.iterdir(), reverse=True)
        if path.suffix.lower() in _TABLE_SUFFIXES
    }
    if "items" not in found:
        return []
    tables = [found.pop(name) for name in ("items", "votes") if name in found]
    warn_of(
        folder, "read only the items and votes, and skipped", sorted(path.name for path in found.values())
    )
    return tables


def _texts_in(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    others = [str(path.relative_to(folder)) for path in files if path.suffix.lower() not in _TEXT_SUFFIXES]
    if len(others) == len(files):
        raise InputError(f"{folder} has no text files and no items table. Name the files to read.")
    warn_of(folder, "skipped files that are not plain text", others)
    return [path for path in files if path.suffix.lower() in _TEXT_SUFFIXES]

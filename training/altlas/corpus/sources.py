"""One way in for every file that altlas reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from altlas.corpus._crowd_sources import read_tables
from altlas.corpus._discogem import read_discogem
from altlas.corpus._documents import read_documents
from altlas.corpus._export_tasks import export_tasks
from altlas.corpus._exports import read_exports
from altlas.corpus._formats import File, Format, identify
from altlas.corpus._pairs import FindAltLexes, sentence_pairs
from altlas.corpus._source import Marking, Source
from altlas.corpus._tables import column_name
from altlas.corpus._text_files import warn_of
from altlas.errors import InputError

__all__ = ["Marking", "Source", "read_source"]

_ROLES = ("item", "text", "text2", "worker", "label", "seconds")


def read_source(
    paths: Iterable[Path | str],
    *,
    columns: Iterable[tuple[str, str]] = (),
    pairs: bool = False,
    find_altlexes: FindAltLexes | None = None,
    connectives: Mapping[str, str] | None = None,
    explicit: bool = False,
    listed_spans: bool = True,
) -> Source:
    """Reads files and folders that belong together, telling their formats from their content.

    Args:
        columns: A role, such as `text`, and the name of the column or field that has it.
        pairs: Cut the texts into adjacent sentences.
        find_altlexes: Gives each text's spans, to mark the pairs that an AltLex joins.
        connectives: The sense of each choice in an export whose control is named `connective`.
        explicit: Take a PDTB file's explicit connectives as spans too.
        listed_spans: Read the spans of span JSON Lines.
    """
    given = [Path(path) for path in paths]
    if not given:
        raise InputError("Name a file to read.")
    name = " and ".join(map(str, given)) if len(given) < 3 else f"{given[0]} and {len(given) - 1} more"
    named = _roles_by_column(columns)
    files = _distinct(name, list(identify(given, named)))
    if files[0].format == Format.EXPORT:
        source = read_exports(name, [file.path for file in files], named, connectives or {})
    else:
        _check_named(name, files, named)
        source = _read_others(name, files, named, explicit, listed_spans)
    source = sentence_pairs(source, find_altlexes) if pairs else source
    return replace(source, files=tuple(file.path for file in files))


def _read_others(
    name: str, files: Sequence[File], named: Mapping[str, str], explicit: bool, listed_spans: bool
) -> Source:
    if layouts := {file.path: file.layout for file in files if file.layout}:
        return read_discogem(name, layouts, named)
    tables = [file for file in files if file.format == Format.TABLE]
    others = [file for file in files if file.format != Format.TABLE]
    if not others:
        return read_tables(name, tables, named, None)
    texts = read_documents(name, others, named, explicit=explicit, listed_spans=listed_spans)
    if tables and texts.has_spans:
        raise InputError(f"{name}: spans and a table cannot be read together. Read them apart.")
    if tables and (plain := [file.path for file in others if file.format == Format.TEXT]):
        raise InputError(
            f"{plain[0]} has no header with `item` and `text` or `label`, so it cannot go with "
            f"{tables[0].path}. Name its columns, as in --column item=NAME."
        )
    return read_tables(name, tables, named, texts) if tables else texts


def _roles_by_column(columns: Iterable[tuple[str, str]]) -> dict[str, str]:
    named: dict[str, str] = {}
    for given, column in columns:
        role = column_name(given)
        if role not in _ROLES or not column_name(column):
            raise InputError(
                f"--column takes ROLE=NAME, as in text=sentence. The roles are {', '.join(_ROLES)}."
            )
        if named.setdefault(column_name(column), role) != role:
            raise InputError(f"--column gives `{column}` two roles. Keep one.")
    return named


def _distinct(name: str, files: list[File]) -> list[File]:
    """Each file once. Refuses formats that cannot be read together."""
    hierarchies = [str(file.path) for file in files if file.format == Format.HIERARCHY]
    if len(hierarchies) == len(files):
        raise InputError(f"{name} is a sense hierarchy, and has no items. `altlas map --hierarchy` takes it.")
    warn_of(name, "skipped sense hierarchies", hierarchies)
    files = list({file.path.resolve(): file for file in files if file.format != Format.HIERARCHY}.values())
    for file in files:
        formats = {file.format, files[0].format}
        if len(formats) > 1 and formats & {Format.EXPORT, Format.DISCOGEM}:
            # Any JSON list is taken for an export. If it is none, that is the fault to name.
            export_tasks([one.path for one in (files[0], file) if one.format == Format.EXPORT])
            raise InputError(
                f"{files[0].path} is {files[0].format.value} and {file.path} is {file.format.value}. "
                "Read them apart, or convert each into a folder first."
            )
    return files


def _check_named(name: str, files: Sequence[File], named: Mapping[str, str]) -> None:
    found = set().union(*(file.columns for file in files)) - {""}
    if missing := [column for column in named if column not in found]:
        listed = ", ".join(sorted(found))[:300] or "none"
        raise InputError(f"{name}: no column `{missing[0]}` to be the {named[missing[0]]} (found: {listed}).")

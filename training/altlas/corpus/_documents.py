"""Paragraphs from several files: plain texts, span JSON Lines, and PDTB texts with their annotations."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from altlas.corpus._formats import File, Format, document_names
from altlas.corpus._pipe_files import read_pdtb
from altlas.corpus._plain_text import paragraph_extents
from altlas.corpus._source import Source, from_paragraphs
from altlas.corpus._spelling import usual_spellings
from altlas.corpus._text_files import read_text, warn_of, with_line_feeds
from altlas.corpus.paragraph_files import _from_json
from altlas.corpus.records import Paragraph
from altlas.errors import InputError

_log = logging.getLogger(__name__)


def read_documents(
    name: str, files: Sequence[File], named: Mapping[str, str], *, explicit: bool, listed_spans: bool
) -> Source:
    annotations = _annotations(files)
    texts = [file for file in files if file.format != Format.PIPES]
    docs = document_names([file.path for file in texts])
    read: dict[Path, list[Paragraph]] = {}
    labelled = set(annotations)
    for file in texts:
        path, doc = file.path, docs[file.path]
        if path in annotations:
            read[path] = read_pdtb(path, annotations[path], doc, explicit=explicit)
        elif file.format == Format.TEXT:
            read[path] = _plain(path, doc, f"{doc}:" if len(texts) > 1 else "")
        else:
            if "spans" in file.columns and listed_spans:
                labelled.add(path)
            elif "spans" in file.columns:
                _log.info("%s: its spans are not read", path)
            keys = {
                "id" if role == "item" else role: key for key, role in named.items() if key in file.columns
            }
            keys = {"id": "item"} | keys if "item" in file.columns and "id" not in file.columns else keys
            read[path] = _from_json(path, read_text(path), labelled=path in labelled, unique=True, keys=keys)
    ids = [paragraph.id for paragraphs in read.values() for paragraph in paragraphs]
    if not ids:
        raise InputError(f"{name} is empty.")
    warn_of(name, "files without a text", [str(path) for path, paragraphs in read.items() if not paragraphs])
    if len(set(ids)) < len(ids):
        _log.warning("%s: the files share ids, so each id now starts with its file's name", name)
        read = {path: [replace(p, id=f"{docs[path]}:{p.id}") for p in own] for path, own in read.items()}

    marked = [paragraph for path, own in read.items() if path in labelled for paragraph in own]
    usual = usual_spellings((span.sense for paragraph in marked for span in paragraph.spans), name)
    marked = [replace(p, spans=tuple(replace(s, sense=usual[s.sense]) for s in p.spans)) for p in marked]
    return from_paragraphs(name, [paragraph for own in read.values() for paragraph in own], marked)


def _plain(path: Path, doc: str, prefix: str) -> list[Paragraph]:
    text = with_line_feeds(read_text(path))
    return [
        Paragraph(f"{prefix}{number}", text[start:end].strip(), doc=doc)
        for number, (start, end) in enumerate(paragraph_extents(path, text, cut_long=True), 1)
    ]


def _annotations(files: Sequence[File]) -> dict[Path, list[Path]]:
    """By text. Annotations belong to the one text of their name, or else to the text named before them."""
    texts = [file for file in files if file.format == Format.TEXT]
    by_stem = defaultdict(list)
    for text in texts:
        by_stem[text.path.stem].append(text)
    found = defaultdict(list)
    last = texts[0] if len(texts) == 1 else None
    for file in files:
        if file.format == Format.TEXT:
            last = file
        elif file.format == Format.PIPES:
            namesakes = by_stem[file.path.stem]
            owner = namesakes[0] if len(namesakes) == 1 else last
            if owner is None or (namesakes != [owner] and (file.from_folder or owner.from_folder)):
                raise InputError(
                    f"{file.path} holds PDTB annotations, and no single text belongs to it. "
                    "Give each pair as TEXT ANNOTATIONS, or two folders whose files have the same names."
                )
            found[owner.path].append(file.path)
    return dict(found)

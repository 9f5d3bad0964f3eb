"""Paragraphs from span JSON Lines or plain text."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from altlas.corpus._json_lines import folded_keys, is_json, json_lines, scalar_text
from altlas.corpus._plain_text import paragraph_extents
from altlas.corpus._spelling import usual_spellings
from altlas.corpus._text_files import check_length, error_at, read_text, warn_of
from altlas.corpus.records import UNSTATED_SENSE, Paragraph, Span
from altlas.errors import InputError


def read_paragraphs(path: Path | str, *, labelled: bool) -> list[Paragraph]:
    """Reads a file's paragraphs; those without an id are numbered from 1.

    If `labelled`, each needs `spans` and an id of its own. If not, spans are not read.
    """
    path = Path(path)
    text = read_text(path)
    if is_json(path, text):
        paragraphs = _from_json(path, text, labelled=labelled, unique=labelled, keys={})
    elif labelled and text.strip():
        raise InputError(f'{path} is not JSON Lines. Each line needs {{"id", "text", "spans"}}.')
    elif path.suffix.lower() in (".csv", ".tsv"):
        raise InputError(f'{path} is a table. Give plain text, or JSON Lines with {{"id", "text"}}.')
    else:
        extents = paragraph_extents(path, text, cut_long=False)
        paragraphs = [Paragraph(str(n), text[start:end]) for n, (start, end) in enumerate(extents, 1)]
    if labelled and not paragraphs:
        raise InputError(f"{path} is empty.")
    return paragraphs


def paragraph_json(paragraph: Paragraph, *, labelled: bool = True) -> str:
    """One line of span JSON Lines, without its line end. It has `spans` only if `labelled`."""
    spans = [
        {
            "start": int(span.start),
            "end": int(span.end),
            "text": paragraph.text[span.start : span.end],
            "sense": span.sense,
            "score": round(float(span.score), 4),
        }
        for span in paragraph.spans
    ]
    doc = {"doc": paragraph.doc} if paragraph.doc else {}
    record = {"id": paragraph.id, **doc, "text": paragraph.text}
    line = json.dumps({**record, "spans": spans} if labelled else record, ensure_ascii=False)
    # Some readers end a line at these too.
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)


def _from_json(
    path: Path, text: str, *, labelled: bool, unique: bool, keys: Mapping[str, str]
) -> list[Paragraph]:
    """`keys` gives the file's own key for `id` or `text`."""
    paragraphs: list[Paragraph] = []
    line_of: dict[str, int] = {}
    misplaced: list[str] = []
    for line, record in json_lines(path, text):
        record |= {usual: record.get(own) for usual, own in keys.items()}
        try:
            paragraph = _paragraph(record, len(paragraphs) + 1)
            spans, faults = _spans(record, paragraph.text) if labelled else ((), [])
        except ValueError as error:
            raise error_at(path, line, str(error)) from error
        check_length(paragraph.text, path, line)
        if unique and (first := line_of.setdefault(paragraph.id, line)) != line:
            raise error_at(path, line, f"the id {paragraph.id!r} is on line {first} too. Rename one.")
        misplaced += [f"line {line}, {fault}" for fault in faults]
        paragraphs.append(replace(paragraph, spans=spans))
    warn_of(path, "left out spans that do not fit their text", misplaced)

    usual = usual_spellings((span.sense for paragraph in paragraphs for span in paragraph.spans), path)
    return [
        replace(paragraph, spans=tuple(replace(span, sense=usual[span.sense]) for span in paragraph.spans))
        for paragraph in paragraphs
    ]


def _paragraph(record: dict[str, Any], number: int) -> Paragraph:
    if record.get("text") is None:
        raise ValueError('no "text". Each line needs one.')
    return Paragraph(
        id=scalar_text(record, "id").strip() or str(number),
        text=scalar_text(record, "text"),
        doc=scalar_text(record, "doc").strip(),
    )


def _spans(record: dict[str, Any], text: str) -> tuple[tuple[Span, ...], list[str]]:
    """The spans that fit the text, in order, and what is wrong with each of the others."""
    listed = record.get("spans")
    if not isinstance(listed, list) or not all(isinstance(given, dict) for given in listed):
        raise ValueError('"spans" must be a list of objects. Write [] for a paragraph without spans.')
    spans, faults = [], []
    for given in map(folded_keys, listed):
        span, quoted = _span(given), scalar_text(given, "text")
        if not 0 <= span.start < span.end <= len(text):
            faults.append(f"{span.start}-{span.end} is no span of a text of {len(text)} characters")
        elif quoted and quoted != (found := text[span.start : span.end]):
            faults.append(f"{span.start}-{span.end} is {found[:60]!r} and not {quoted[:60]!r}")
        else:
            spans.append(span)
    return tuple(sorted(spans, key=lambda span: (span.start, span.end))), faults


def _span(record: dict[str, Any]) -> Span:
    start, end = _number(record, "start"), _number(record, "end")
    if not (start.is_integer() and end.is_integer()):
        raise ValueError('a span\'s "start" and "end" must be whole numbers.')
    if "sense" not in record and record.keys() & {"label", "labels", "senses"}:
        raise ValueError('a span gives its label under another key than "sense". Rename the key.')
    score = 1.0 if record.get("score") is None else _number(record, "score")
    return Span(int(start), int(end), scalar_text(record, "sense").strip() or UNSTATED_SENSE, score)


def _number(record: dict[str, Any], key: str) -> float:
    try:
        number = float(scalar_text(record, key))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f'a span needs a number as its "{key}".')
    return number

"""PDTB-3 annotations in the PDTB Annotator's pipe format, with their text."""

import logging
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from altlas.corpus._plain_text import Extent, paragraph_extents, trimmed
from altlas.corpus._spelling import folded, usual_spellings
from altlas.corpus._text_files import error_at, numbered_lines, read_text, warn_of, with_line_feeds
from altlas.corpus.records import UNSTATED_SENSE, Paragraph, Span

_FIELDS = 34
_TYPE, _SIGNAL, _SENSE, _SECOND_SENSE, _ARG1, _ARG2, _ADJUDICATION = 0, 1, 8, 9, 14, 20, 27
_ALTLEX = ("altlex", "altlexc")
_TYPES = (*_ALTLEX, "explicit", "implicit", "entrel", "norel", "hypophora")
_RELATION = re.compile(rf"^[\ufeff ]*(?:{'|'.join(_TYPES)}) *(?:\|[^|\n]*){{9}}", re.I | re.M)
_RESAVED = re.compile(
    rf"""\s*"?(?:{"|".join(_TYPES)})"?[|,;\t](?=.*\d\.\.\d)(?:[^|,;\t\n]*[|,;\t]){{31}}""", re.I
)
"""A first line that a spreadsheet has saved with quotes or another delimiter. It must not pass for a text."""
_PIECE = re.compile(r"\s*(\d{1,9})\.\.(\d{1,9})\s*", re.ASCII)
_TEXT_HEADER = ".START"
"""Opens each Wall Street Journal text."""
_OFFSETS = "Offsets count a BOM and a CRLF as one character each. Give the very text that was annotated."

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Relation:
    line: int
    type: str
    pieces: list[Extent]
    sense: str
    second_sense: str
    rejected: bool


def is_pipe_file(text: str) -> bool:
    return bool(_RELATION.search(text[:10_000]) or _RESAVED.match(text[:10_000]))


def read_pdtb(text_path: Path, annotations: Sequence[Path], doc: str, *, explicit: bool) -> list[Paragraph]:
    """Every paragraph of the text, with its AltLexes and, if asked, its explicit connectives."""
    text = with_line_feeds(read_text(text_path, keep_bom=True))
    extents = [
        (start, end)
        for start, end in paragraph_extents(text_path, text, cut_long=True)
        if text[start:end].strip() != _TEXT_HEADER
    ]
    senses: dict[Extent, str] = {}
    for path in annotations:
        relations = list(_relations(path, text_path, len(text)))
        _check_fit(path, text_path, text, relations)
        _add_signals(path, text, extents, relations, (*_ALTLEX, "explicit") if explicit else _ALTLEX, senses)

    usual = usual_spellings(senses.values(), text_path)
    spans = defaultdict(list)
    for (start, end), sense in sorted(senses.items()):
        home = _home(extents, start)
        spans[home].append(Span(start - home[0], end - home[0], usual[sense]))
    return [
        Paragraph(f"{doc}:{number}", text[start:end], tuple(spans[start, end]), doc)
        for number, (start, end) in enumerate(extents, 1)
    ]


def _relations(path: Path, text_path: Path, length: int) -> Iterator[_Relation]:
    for number, line in numbered_lines(read_text(path)):
        fields = [field.strip() for field in line.split("|")]
        if not any(fields):
            continue
        if len(fields) == 1 or fields[_TYPE].startswith('"'):
            raise error_at(path, number, 'PDTB-3 fields need "|" between them, and no quotes. Save it so.')
        # An editor may drop the empty last field, or add one.
        if len(fields) < _FIELDS - 1 or any(fields[_FIELDS:]):
            raise error_at(path, number, f"a PDTB-3 relation has {_FIELDS} fields, and this {len(fields)}.")
        if folded(fields[_TYPE]) not in _TYPES:
            raise error_at(path, number, f"{fields[_TYPE][:40]!r} is no PDTB-3 relation type.")
        rejected = folded(fields[_ADJUDICATION]) == "rejected"
        places = () if rejected else (_SIGNAL, _ARG1, _ARG2)
        pieces = {place: _pieces(fields[place], path, number) for place in places}
        if (last := max((end for some in pieces.values() for _, end in some), default=0)) > length:
            cause = f"a span ends at {last:,}, and {text_path} has {length:,} characters. {_OFFSETS}"
            raise error_at(path, number, cause)
        signal = pieces.get(_SIGNAL, [])
        yield _Relation(
            number, folded(fields[_TYPE]), signal, fields[_SENSE], fields[_SECOND_SENSE], rejected
        )


def _pieces(field: str, path: Path, line: int) -> list[Extent]:
    pieces = []
    for piece in filter(str.strip, field.split(";")):
        found = _PIECE.fullmatch(piece)
        if not found or int(found[1]) > int(found[2]):
            raise error_at(path, line, f"{piece[:40]!r} is no span. Write start..end, as in 12..19.")
        pieces.append((int(found[1]), int(found[2])))
    return sorted(pieces)


def _check_fit(path: Path, text_path: Path, text: str, relations: Sequence[_Relation]) -> None:
    """A text that was saved again with or without its BOM moves every signal into a word."""

    def cuts_word(offset: int) -> bool:
        return offset > 0 and bool(re.fullmatch("[a-zA-Z]{2}", text[offset - 1 : offset + 1]))

    signals = [relation for relation in relations if relation.pieces]
    askew = [
        signal for signal in signals if cuts_word(signal.pieces[0][0]) or cuts_word(signal.pieces[-1][1])
    ]
    # Some languages have connectives that are suffixes.
    if len(askew) >= max(3, 0.8 * len(signals)):
        cause = f"{len(askew)} of {len(signals)} signals start or end inside a word of {text_path}."
        raise error_at(path, askew[0].line, f"{cause} {_OFFSETS}")
    warn_of(path, "signals that start or end inside a word", [_quoted(signal, text) for signal in askew])


def _add_signals(
    path: Path,
    text: str,
    extents: Sequence[Extent],
    relations: Sequence[_Relation],
    types: Sequence[str],
    senses: dict[Extent, str],
) -> None:
    others: Counter[str] = Counter()
    notes = defaultdict(list)
    known = len(senses)
    for relation in relations:
        if relation.rejected or relation.type not in types:
            others["rejected" if relation.rejected else relation.type] += 1
            continue
        pieces = relation.pieces or [(0, 0)]
        start, end = trimmed(text, pieces[0][0], max(end for _, end in pieces))
        note = ""
        if any(text[one[1] : other[0]].strip() for one, other in pairwise(pieces)):
            note = "left out discontinuous signals"
        elif not start < end <= _home(extents, start)[1]:
            note = "left out signals that are empty or cross a paragraph's end"
        elif (start, end) in senses or relation.second_sense:
            note = "kept only the first sense"
        if note:
            notes[note].append(_quoted(relation, text))
        if not note.startswith("left out"):
            senses.setdefault((start, end), relation.sense or UNSTATED_SENSE)
    passed = ", ".join(f"{count} {kind}" for kind, count in others.most_common()) or "none"
    _log.info("%s: %d spans; other relations, left out: %s", path, len(senses) - known, passed)
    for note, cases in notes.items():
        warn_of(path, note, cases)


def _home(extents: Sequence[Extent], offset: int) -> Extent:
    """The last paragraph that starts at or before `offset`."""
    place = bisect_right(extents, offset, key=lambda extent: extent[0])
    return extents[place - 1] if place else (0, 0)


def _quoted(relation: _Relation, text: str) -> str:
    return (
        f"line {relation.line}, {' ... '.join(text[start:end][:60] for start, end in relation.pieces[:5])!r}"
    )

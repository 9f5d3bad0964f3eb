"""Adjacent sentences with their context, for a relation project."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import pandas as pd

from altlas.corpus._plain_text import sentence_extents
from altlas.corpus._source import Source
from altlas.corpus._text_files import warn_of
from altlas.corpus.records import Span
from altlas.errors import InputError

FindAltLexes = Callable[[Sequence[str]], Iterable[Sequence[Span]]]

_BEFORE, _AFTER = 2, 1
_ALTLEX_WITHIN = 4
"""Words. A signal further in usually joins clauses of its own sentence."""

# Not "because", "if" and the like: at the start of a sentence they join its own clauses.
_ALWAYS = (
    "accordingly|additionally|afterwards?|also|alternatively|and|but|consequently|conversely|furthermore|"
    "hence|likewise|meanwhile|moreover|nevertheless|nonetheless|nor|or|otherwise|subsequently|then|"
    "thereafter|therefore|thus|yet|for example|for instance|in fact|in other words|in the meantime|"
    "on the contrary|on the other hand|even so|in turn|indeed|finally|eventually|ultimately|"
    r"so(?! (?:far|many|much|few|little|long|that)\b)"
)
_UNLESS_PREPOSITION = "as a result|as a consequence|in addition|in contrast|by contrast|by comparison|instead"
_WITH_COMMA = (
    "however|still|besides|rather|similarly|specifically|in particular|in short|in sum|overall|after all|"
    "at the same time|in the end|later|earlier|previously|next|second(?:ly)?|third(?:ly)?|lastly|further|"
    "that is|regardless|separately|simultaneously|plus|though"
)
_PARENTHETICAL = (
    "however|therefore|moreover|meanwhile|nevertheless|nonetheless|though|for example|for instance|"
    "in fact|in turn|in contrast|by contrast|on the other hand"
)
_CONNECTIVE = re.compile(
    rf"^\W*({_ALWAYS})\b(?!-)"
    rf"|^\W*({_UNLESS_PREPOSITION})\b(?! (?:of|to|with)\b)"
    rf"|^\W*({_WITH_COMMA}),"
    rf"|^[^,;]+, ({_PARENTHETICAL})[,.]"
    r"|^(?:[^\s,;]+ ){1,4}(also|therefore|thus|nevertheless|nonetheless|consequently|likewise)\b",
    re.IGNORECASE,
)
_COLUMNS = ["item", "text", "text2", "context_before", "context_after", "joined_by", "signal", "doc"]

_log = logging.getLogger(__name__)


def sentence_pairs(source: Source, find_altlexes: FindAltLexes | None) -> Source:
    """A pair lies within a paragraph. Its context may come from the document's other paragraphs."""
    items = source.items
    if (items["text2"] != "").any() or source.crowd is not None:
        raise InputError(f"{source.name} has pairs or votes already. Leave --pairs out.")
    ids, texts = items["item"].tolist(), items["text"].tolist()
    docs = items["doc"].tolist() if "doc" in items else [""] * len(ids)
    extents = [sentence_extents(text) for text in texts]
    paired = [row for row, found in enumerate(extents) if len(found) > 1]
    if not paired:
        raise InputError(f"{source.name}: no paragraph has two sentences, so there are no pairs.")
    alone = [item for item, found in zip(ids, extents, strict=True) if len(found) < 2]
    warn_of(source.name, "paragraphs of one sentence give no pair", alone)
    altlexes = _altlexes(source, {ids[row]: texts[row] for row in paired}, find_altlexes)

    pairs = []
    for _, rows in groupby(range(len(ids)), key=lambda row: docs[row] or row):
        places = [(row, number, *extent) for row in rows for number, extent in enumerate(extents[row])]
        sentences = [" ".join(texts[row][start:end].split()) for row, _, start, end in places]
        for at, (row, number, start, end) in enumerate(places):
            if number:
                before = " ".join(sentences[max(0, at - 1 - _BEFORE) : at - 1])
                after = " ".join(sentences[at + 1 : at + 1 + _AFTER])
                link = _connective(sentences[at]) or _altlex(texts[row], start, end, altlexes[ids[row]])
                pair = f"{ids[row]}:{number}", sentences[at - 1], sentences[at]
                pairs.append((*pair, before, after, *link, docs[row]))
    frame = pd.DataFrame(pairs, columns=_COLUMNS, dtype=str)
    joined = (frame["joined_by"] != "").sum()
    _log.info("%s: %d pairs, of which `joined_by` marks %d", source.name, len(frame), joined)
    return Source(source.name, frame)


def _altlexes(source: Source, texts: dict[str, str], find: FindAltLexes | None) -> dict[str, Sequence[Span]]:
    """The files' own spans, or else those that `find` gives."""
    known: dict[str, Sequence[Span]] = {
        item: [span for marking in markings for span in marking.spans]
        for item, markings in source.markings.items()
    }
    known |= source.true_spans
    if unknown := [item for item in texts if item not in known]:
        found = find([texts[item] for item in unknown]) if find else [()] * len(unknown)
        known |= zip(unknown, found, strict=True)
    return known


def _connective(sentence: str) -> tuple[str, str] | None:
    found = _CONNECTIVE.match(sentence[:200])
    return ("connective", found[found.lastindex or 0]) if found else None


def _altlex(text: str, start: int, end: int, spans: Sequence[Span]) -> tuple[str, str]:
    for span in spans:
        if start <= span.start < end and len(text[start : span.start].split()) < _ALTLEX_WITHIN:
            return "altlex", " ".join(text[span.start : span.end].split())
    return "", ""

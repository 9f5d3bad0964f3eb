"""Running text, cut into paragraphs and sentences."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from sentencex import get_sentence_boundaries

from altlas.corpus._text_files import check_length

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_LONG_BLOCK = 2000
_SENTENCE_END = re.compile(r"""[.!?…。！？]["'”’»)\]]*$""")

Extent = tuple[int, int]


def paragraph_extents(path: Path, text: str, *, cut_long: bool) -> Iterator[Extent]:
    """Cuts at blank lines. With `cut_long`, a long block is also cut where a line ends a sentence."""
    lines = enumerate(_LINE.finditer(text), 1)
    for blank, run in groupby(lines, key=lambda numbered: not numbered[1][1].lstrip("\ufeff").strip()):
        if blank:
            continue
        block = list(run)
        long = cut_long and block[-1][1].end() - block[0][1].start() > _LONG_BLOCK
        first = 0
        for place, (_, line) in enumerate(block):
            if place == len(block) - 1 or (long and _SENTENCE_END.search(line[1].rstrip()[-9:])):
                number, opening = block[first]
                start, end = opening.start() + opening[1].startswith("\ufeff"), line.end(1)
                check_length(text[start:end], path, number)
                yield start, end
                first = place + 1


def sentence_extents(text: str) -> list[Extent]:
    """Without the space around them. Sentences inside one quotation or bracket stay together."""
    found = get_sentence_boundaries("en", text)
    extents = (trimmed(text, sentence["start_index"], sentence["end_index"]) for sentence in found)
    return [(start, end) for start, end in extents if start < end]


def trimmed(text: str, start: int, end: int) -> Extent:
    """Without space at either end. If there is nothing else, `end` is not past `start`."""
    return end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())

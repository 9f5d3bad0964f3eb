"""Draws that a text keeps as its project grows, and the sample that bounds a round's training."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from altlas.corpus.records import Paragraph

_AMPLE_SPANS = 100


def stable_draw(key: str, purpose: str) -> float:
    """A number from 0 to 1 that follows from the key alone, so that a text keeps its side as data grows."""
    digest = hashlib.sha256(f"{purpose} {key}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) / 2**48


def count_within(texts: Iterable[str], characters: float) -> int:
    """How many of the first texts fit in so many characters."""
    count = 0
    for text in texts:
        characters -= len(text)
        if characters < 0:
            break
        count += 1
    return count


def stable_sample(paragraphs: Sequence[Paragraph], characters: int) -> list[Paragraph]:
    """A fair sample of at most so many characters, in the given order.

    More paragraphs push some out of it, and never bring back one that was out.
    """
    order = sorted(range(len(paragraphs)), key=lambda at: _draw(paragraphs[at]))
    kept = order[: count_within((paragraphs[at].text for at in order), characters)]
    return [paragraphs[at] for at in sorted(kept)]


def rare_examples(
    paragraphs: Sequence[Paragraph], sample: Sequence[Paragraph], characters: int
) -> list[Paragraph]:
    """Further paragraphs for the senses that a sample of them has few spans of, the scarcest first."""
    counts = Counter(span.sense for paragraph in sample for span in paragraph.spans)
    taken = {paragraph.id for paragraph in sample}
    wanted = []
    for paragraph in sorted((one for one in paragraphs if one.spans and one.id not in taken), key=_draw):
        if (known := min(counts[span.sense] for span in paragraph.spans)) < _AMPLE_SPANS:
            wanted.append((known, paragraph))
            counts.update(span.sense for span in paragraph.spans)
    ranked = [paragraph for _, paragraph in sorted(wanted, key=lambda pair: pair[0])]
    return ranked[: count_within((paragraph.text for paragraph in ranked), characters)]


def _draw(paragraph: Paragraph) -> float:
    return stable_draw(paragraph.id, "sample")

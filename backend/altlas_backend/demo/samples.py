"""The demo's tasks, with a finished batch of answers from simulated workers."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files

import pandas as pd

from altlas.corpus.records import CrowdTable, Paragraph, Span
from altlas.corpus.senses import Hierarchy
from altlas.corpus.span_votes import SpanTask

_MARKUP = re.compile(r"\[([^][|]+)\|([^][|]+)\]")
_WORD = re.compile(r"\w+")

_OPEN_WITH_SPANS = 50
_OPEN_WITHOUT_SPANS = 10
_ANSWERS_PER_PARAGRAPH = 3
_ANSWERED_PAIRS = 140
_VOTES_PER_PAIR = 5
_RARE_UP_TO = 4
_CUE_FROM = 5


@dataclass(frozen=True)
class _SpanWorker:
    """How often a simulated worker makes each kind of slip."""

    misses: float
    shifts: float
    confuses: float
    marks_connectives: float


@dataclass(frozen=True)
class _RelationWorker:
    """How often a simulated worker guesses, slips to a nearby sense, and takes a second reading."""

    guesses: float
    confuses: float
    reads_second: float
    usual_seconds: float


_SPAN_WORKERS = {
    "simulated-1": _SpanWorker(0.03, 0.05, 0.04, 0.02),
    "simulated-2": _SpanWorker(0.06, 0.08, 0.08, 0.05),
    "simulated-3": _SpanWorker(0.08, 0.35, 0.08, 0.05),
    "simulated-4": _SpanWorker(0.35, 0.10, 0.10, 0.02),
    "simulated-5": _SpanWorker(0.08, 0.10, 0.35, 0.10),
    "simulated-6": _SpanWorker(0.12, 0.15, 0.15, 0.50),
}
_RELATION_WORKERS = {
    "simulated-1": _RelationWorker(0.02, 0.05, 0.20, 31),
    "simulated-2": _RelationWorker(0.03, 0.08, 0.25, 24),
    "simulated-3": _RelationWorker(0.04, 0.10, 0.30, 27),
    "simulated-4": _RelationWorker(0.05, 0.15, 0.30, 19),
    "simulated-5": _RelationWorker(0.08, 0.18, 0.30, 22),
    "simulated-6": _RelationWorker(0.12, 0.25, 0.35, 14),
    "simulated-7": _RelationWorker(0.02, 0.04, 0.95, 35),  # Differs, but consistently.
    "simulated-8": _RelationWorker(0.90, 0.20, 0.30, 4),  # Clicks through.
}

# Explicit connectives, which a worker who skipped the guidelines marks.
_CONNECTIVES = {
    "as a result": "result",
    "because": "reason",
    "so": "result",
    "although": "concession",
    "however": "concession",
    "but": "contrast",
    "for example": "instantiation",
    "moreover": "conjunction",
    "instead": "substitution",
}
_CONNECTIVE = re.compile(rf"\b(?:{'|'.join(_CONNECTIVES)})\b", re.IGNORECASE)


def span_samples(seed: int = 0) -> list[SpanTask]:
    """Answered tasks, then open ones, of which most hold an AltLex."""
    rng = random.Random(seed)
    paragraphs = _paragraphs()
    rng.shuffle(paragraphs)
    # Frequent phrases are all in the batch, so that the cue-rich queue has something to show.
    phrases = {p: p.text[p.spans[0].start : p.spans[0].end] for p in paragraphs if p.spans}
    uses = Counter(phrases.values())
    still_open = {
        *[paragraph for paragraph, phrase in phrases.items() if uses[phrase] < _CUE_FROM][:_OPEN_WITH_SPANS],
        *[paragraph for paragraph in paragraphs if not paragraph.spans][:_OPEN_WITHOUT_SPANS],
    }
    senses = sorted({span.sense for paragraph in paragraphs for span in paragraph.spans})
    tasks = []
    for paragraph in paragraphs:
        names = rng.sample(list(_SPAN_WORKERS), 0 if paragraph in still_open else _ANSWERS_PER_PARAGRAPH)
        answers = {name: _span_answer(paragraph, _SPAN_WORKERS[name], senses, rng) for name in sorted(names)}
        tasks.append(SpanTask(paragraph.id, paragraph.text, answers))
    return sorted(tasks, key=lambda task: not task.answers)


def relation_samples(seed: int = 0) -> CrowdTable:
    """Sentence pairs with `context_before` and `context_after`: those with votes, then open ones."""
    rng = random.Random(seed)
    pairs = _pairs()
    labels = pairs["label"].tolist()
    shuffled = pairs.to_dict("records")
    rng.shuffle(shuffled)
    # Rare labels are all in the batch, so that their queue has something to show.
    rare = [pair for pair in shuffled if labels.count(pair["label"]) <= _RARE_UP_TO]
    common = [pair for pair in shuffled if pair not in rare]
    answered, still_open = rare + common[: _ANSWERED_PAIRS - len(rare)], common[_ANSWERED_PAIRS - len(rare) :]
    rng.shuffle(answered)

    votes = []
    for pair in answered:
        for name in sorted(rng.sample(list(_RELATION_WORKERS), _VOTES_PER_PAIR)):
            worker = _RELATION_WORKERS[name]
            label = _relation_vote(pair["label"], pair["second_reading"], worker, sorted(set(labels)), rng)
            votes.append(
                (pair["item"], name, label, round(worker.usual_seconds * rng.lognormvariate(0, 0.4), 1))
            )
    return CrowdTable(
        pd.DataFrame(
            answered + still_open, columns=["item", "text", "text2", "context_before", "context_after"]
        ),
        pd.DataFrame(votes, columns=["item", "worker", "label", "seconds"]),
    )


def _lines(name: str) -> list[str]:
    text = (files("altlas_backend.demo") / "data" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line.strip()]


def _paragraphs() -> list[Paragraph]:
    paragraphs = []
    for number, line in enumerate(_lines("paragraphs.txt"), 1):
        spans = []
        for mark in _MARKUP.finditer(line):
            start = len(_MARKUP.sub(r"\1", line[: mark.start()]))
            spans.append(Span(start, start + len(mark[1]), mark[2]))
        paragraphs.append(Paragraph(f"paragraph-{number:03}", _MARKUP.sub(r"\1", line), tuple(spans)))
    return paragraphs


def _pairs() -> pd.DataFrame:
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in _lines("pairs.txt"))
    return pd.DataFrame(rows, columns=header).assign(item=[f"pair-{n + 1:03}" for n in range(len(rows))])


def _span_answer(
    paragraph: Paragraph, worker: _SpanWorker, senses: list[str], rng: random.Random
) -> list[Span]:
    drawn = []
    for span in paragraph.spans:
        if rng.random() < worker.misses:
            continue
        start, end = (
            _shifted(span, paragraph.text, rng) if rng.random() < worker.shifts else (span.start, span.end)
        )
        sense = _nearby(span.sense, senses, rng) if rng.random() < worker.confuses else span.sense
        drawn.append(Span(start, end, sense))
    for word in _CONNECTIVE.finditer(paragraph.text):
        free = all(word.end() <= span.start or span.end <= word.start() for span in drawn)
        if free and rng.random() < worker.marks_connectives:
            drawn.append(Span(word.start(), word.end(), _CONNECTIVES[word[0].lower()]))
    return sorted(drawn, key=lambda span: span.start)


def _shifted(span: Span, text: str, rng: random.Random) -> tuple[int, int]:
    """The span with the next word taken in, or its first word left out."""
    extents = [(span.start, word.end()) for word in _WORD.finditer(text, span.end)][:1]
    extents += [(word.start(), span.end) for word in _WORD.finditer(text, span.start, span.end)][1:2]
    return rng.choice(extents or [(span.start, span.end)])


def _relation_vote(
    label: str, second: str, worker: _RelationWorker, labels: list[str], rng: random.Random
) -> str:
    if rng.random() < worker.guesses:
        return rng.choice(labels)
    if second and rng.random() < worker.reads_second:
        return second
    return _nearby(label, labels, rng) if rng.random() < worker.confuses else label


def _nearby(label: str, labels: list[str], rng: random.Random) -> str:
    """Another label of the same top-level class, or any other if it is alone there."""
    pdtb = Hierarchy.pdtb()
    others = [other for other in labels if other != label]
    return rng.choice(
        [other for other in others if pdtb.at_level(other, 1) == pdtb.at_level(label, 1)] or others
    )

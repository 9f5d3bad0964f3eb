"""Several workers' spans on one task as one training example."""

from collections import Counter

from altlas.corpus.records import Paragraph, Span
from altlas.corpus.span_votes import SpanTask, _clusters


def merge_answers(task: SpanTask) -> Paragraph:
    """Keeps each place that at least half of the workers marked, whatever boundaries they drew.

    It gets the most drawn boundaries and the most chosen sense. Its score is the share of the workers.
    """
    spans = []
    for (start, end), marks in _clusters(task).items():
        share = len(marks) / len(task.answers)
        if share >= 0.5:  # Missing a span is a likelier slip than inventing one, so a tie keeps it.
            senses = Counter(sense for mark in marks.values() for sense in mark.senses)
            spans.append(Span(start, end, max(sorted(senses), key=senses.__getitem__), share))
    return Paragraph(task.id, task.text, tuple(spans))

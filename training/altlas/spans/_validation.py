"""How good a model is on paragraphs that it has not seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from altlas.corpus.records import Paragraph
from altlas.encoding.encoder import Encoder
from altlas.spans.matching import Scores, match, score
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

TRUSTED_SPANS = 50
"""Fewer spans than this say little about a model."""


@dataclass(frozen=True)
class Validation:
    scores: Scores
    """Of the shown spans."""
    average_precision: float
    """Of all candidates, whatever the threshold."""

    @property
    def merit(self) -> tuple[float, float]:
        """Exact F1, in which a span with the wrong sense counts half. The ranking settles a tie."""
        return self.scores.f1 * (1 + self.scores.sense_accuracy) / 2, self.average_precision


def count_spans(paragraphs: Iterable[Paragraph]) -> int:
    return sum(len(paragraph.spans) for paragraph in paragraphs)


def validate(
    model: SpanModel,
    paragraphs: Sequence[Paragraph],
    encoder: Encoder,
    settings: SpanSettings,
    labels: Mapping[str, str] | None = None,
) -> Validation:
    """`labels` renames the model's senses; spans of a sense that it lacks are left out."""
    names = {sense: sense for sense in model.senses} if labels is None else labels
    threshold = model.threshold(settings.precision)
    shown, ranked = [], []
    taggings = model.tag([paragraph.text for paragraph in paragraphs], encoder, settings)
    for paragraph, tagging in zip(paragraphs, taggings, strict=True):
        spans = [replace(span, sense=names[span.sense]) for span in tagging.candidates if span.sense in names]
        shown.append([span for span in spans if span.score >= threshold])
        matched = match(paragraph, spans)
        ranked += [(-span.score, index in matched) for index, span in enumerate(spans)]
    right = np.array([is_right for _, is_right in sorted(ranked)])
    precisions = right.cumsum() / np.arange(1, len(right) + 1)
    return Validation(score(paragraphs, shown), float(precisions @ right) / max(count_spans(paragraphs), 1))

"""The paper's self-training: recall phases that label a pool, and then the final phase."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from altlas.corpus.records import Paragraph, Span
from altlas.encoding.encoder import Encoder
from altlas.spans._fitting import Material, Start, fit, stable_draw
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

logger = logging.getLogger(__name__)


def choose_pool(
    unlabelled: Sequence[str], labelled: Sequence[Paragraph], settings: SpanSettings
) -> list[str]:
    """Distinct texts, none of which is trained or validated on."""
    texts = {text for text in unlabelled if text.strip()} - {paragraph.text for paragraph in labelled}
    return sorted(texts, key=lambda text: stable_draw(text, "pool"))[: settings.pool_size]


def confident(
    candidates: Sequence[Span], relation_threshold: float, paragraph_threshold: float
) -> tuple[Span, ...]:
    """The spans to learn from; none if the text has a span that is neither sure nor negligible."""
    spans = tuple(span for span in candidates if span.score >= relation_threshold)
    return spans if all(span.score >= paragraph_threshold for span in spans) else ()


def self_trained(
    material: Material,
    pool: Sequence[str],
    encoder: Encoder,
    settings: SpanSettings,
    start: Start | None = None,
    tick: Callable[[], None] = lambda: None,
) -> tuple[SpanModel, int]:
    """The model, and how many texts of the pool it learned from."""
    recall = settings.model_copy(update={"none_weight": settings.recall_none_weight})
    thresholds = [settings.paragraph_threshold] * (settings.iterations - 1) + [
        settings.final_paragraph_threshold
    ]
    for iteration, threshold in enumerate(thresholds, 1):
        model = fit(material, encoder, recall, start, tick)
        guessed = []
        for text, tagging in zip(pool, model.tag(pool, encoder, settings), strict=True):
            tick()
            if spans := confident(tagging.candidates, settings.relation_threshold, threshold):
                guessed.append(Paragraph("", text, spans))
        logger.info(
            "Self-training %d of %d: %d of %d texts are confident",
            iteration,
            len(thresholds),
            len(guessed),
            len(pool),
        )
        material = replace(material, guessed=guessed)
    return fit(material, encoder, settings, start, tick), len(material.guessed)

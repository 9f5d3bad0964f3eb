"""The paper's self-training: recall phases that label a pool, and then the final phase."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from altlas.corpus.records import Paragraph
from altlas.encoding.encoder import Encoder
from altlas.spans._fitting import Material, Start, fit
from altlas.spans._sampling import count_within, stable_draw
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

logger = logging.getLogger(__name__)


def choose_pool(
    unlabelled: Sequence[str], labelled: Sequence[Paragraph], settings: SpanSettings
) -> list[str]:
    """Distinct texts, none of which is trained or validated on."""
    texts = {text for text in unlabelled if text.strip()} - {paragraph.text for paragraph in labelled}
    return sorted(texts, key=lambda text: stable_draw(text, "pool"))[: settings.pool_size]


def self_trained(
    material: Material,
    pool: Sequence[str],
    encoder: Encoder,
    settings: SpanSettings,
    start: Start | None = None,
    tick: Callable[[], None] = lambda: None,
    characters: float = math.inf,
) -> tuple[SpanModel, int]:
    """The model, and how many texts of the pool it learned from: at most so many characters."""
    guesses = recall_phase(material, pool, encoder, settings, start, tick, characters)
    guessed = confident(guesses, settings.final_paragraph_threshold, characters)
    logger.info("Self-training, final phase: with %d of %d unlabelled texts", len(guessed), len(pool))
    return fit(replace(material, guessed=guessed), encoder, settings, start, tick), len(guessed)


def recall_phase(
    material: Material,
    pool: Sequence[str],
    encoder: Encoder,
    settings: SpanSettings,
    start: Start | None = None,
    tick: Callable[[], None] = lambda: None,
    characters: float = math.inf,
) -> list[Paragraph]:
    """The texts of the pool in which the last iteration finds spans above the relation threshold."""
    recall = settings.model_copy(update={"none_weight": settings.recall_none_weight})
    guesses: list[Paragraph] = []
    for iteration in range(1, settings.iterations + 1):
        logger.info("Self-training, recall phase %d of %d", iteration, settings.iterations)
        guessed = confident(guesses, settings.paragraph_threshold, characters)
        model = fit(replace(material, guessed=guessed), encoder, recall, start, tick)
        guesses = []
        for text, tagging in zip(pool, model.tag(pool, encoder, settings), strict=True):
            tick()
            if spans := tuple(s for s in tagging.candidates if s.score >= settings.relation_threshold):
                guesses.append(Paragraph("", text, spans))
    return guesses


def confident(
    guesses: Sequence[Paragraph], threshold: float, characters: float = math.inf
) -> list[Paragraph]:
    """A text with one doubtful span is left out whole, as its words would be taught either way."""
    sure = [guess for guess in guesses if all(span.score >= threshold for span in guess.spans)]
    return sure[: count_within((guess.text for guess in sure), characters)]

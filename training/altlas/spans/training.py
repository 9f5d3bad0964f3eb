"""Training a span model from scratch."""

import logging
from collections.abc import Collection, Sequence

from altlas.corpus.records import Paragraph
from altlas.encoding.encoder import Encoder
from altlas.encoding.pretrained import count_layers
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.spans._deep_tagger import TRAINED_LAYERS
from altlas.spans._fitting import Material, fit, recalibrated
from altlas.spans._self_training import choose_pool, self_trained
from altlas.spans._validation import TRUSTED_SPANS, count_spans, validate
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

logger = logging.getLogger(__name__)


def paper_encoder(settings: EncoderSettings) -> EncoderSettings:
    """The cut that leaves the paper profile the encoder's last two layers to train."""
    layers = max(count_layers(settings.name) - TRAINED_LAYERS, 1)
    return settings.model_copy(update={"layers": layers, "int8": False})


def train(
    paragraphs: Sequence[Paragraph],
    encoder: Encoder,
    settings: SpanSettings,
    *,
    dev: Sequence[Paragraph] = (),
    unlabelled: Sequence[str] = (),
    negatives: Sequence[Paragraph] = (),
    typical: Collection[str] | None = None,
) -> SpanModel:
    """Trains the taggers and the candidate classifier, with self-training if there is `unlabelled` text.

    The spans of `negatives` are known not to be signals, and of their other words nothing is known.
    Confidence is calibrated out of fold: on the paragraphs whose ids are `typical`, or on all. A `dev` of 50
    spans or more then calibrates it anew, and decides whether the self-trained model is the better one.
    """
    if not count_spans(paragraphs):
        raise InputError("The training paragraphs have no spans, so there is nothing to learn. Mark some.")
    if count_spans(paragraphs) < TRUSTED_SPANS:
        logger.warning("With only %d spans to learn from, expect few to be found.", count_spans(paragraphs))
    texts = {paragraph.text for paragraph in paragraphs}
    unseen = [paragraph for paragraph in dev if paragraph.text not in texts]
    if len(unseen) < len(dev):
        logger.warning("%d dev texts are training texts too, and calibrate nothing.", len(dev) - len(unseen))
    trusted = count_spans(unseen) >= TRUSTED_SPANS

    material = Material(paragraphs, negatives=negatives, typical=typical)
    pool = choose_pool(unlabelled, [*paragraphs, *dev], settings)
    if unlabelled and not pool:
        logger.warning(
            "The unlabelled texts are all empty or labelled already, so there is no self-training."
        )
    models = [fit(material, encoder, settings)] if trusted or not pool else []
    if pool:
        models.append(self_trained(material, pool, encoder, settings)[0])
    if not trusted:
        return models[0]
    models = [recalibrated(model, unseen, encoder) for model in models]
    if not pool:
        return models[0]
    plain, taught = (validate(model, unseen, encoder, settings) for model in models)
    better = taught.merit > plain.merit
    logger.info(
        "Exact F1 on dev is %.3f with self-training and %.3f without. "
        "With senses counted too, the model %s it is the better, and is kept.",
        taught.scores.f1,
        plain.scores.f1,
        "with" if better else "without",
    )
    return models[better]

"""One training of the ensemble, from scratch or from a model.

Each member is kept from a part of the texts. On that part its tagger's false proposals are the mistakes it
will really make, which the classifiers learn from, and its scores can be calibrated.
"""

import copy
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import torch

from altlas.corpus.records import MAX_LABELS, Paragraph
from altlas.encoding.encoder import Encoded, Encoder
from altlas.errors import InputError
from altlas.spans._calibration import Calibration
from altlas.spans._candidates import Floats, propose
from altlas.spans._classifier import NO_SENSE, Classifier, describe
from altlas.spans._deep_tagger import DeepTagger
from altlas.spans._heads import Found, Heads, Member
from altlas.spans._optimising import Recipe
from altlas.spans._sampling import stable_draw
from altlas.spans._sheet import Scaler, Sheet, make_sheet
from altlas.spans._tagger import Tagger
from altlas.spans._targets import Targets
from altlas.spans.matching import match
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

logger = logging.getLogger(__name__)

_SCALER_TEXTS = 500
_DOCUMENTS_TO_SPLIT_BY = 20
_FALSE_PROPOSALS_PER_SPAN = 8
_AMPLE_FALSE_PROPOSALS = 20_000

Mask = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class Material:
    """What a model is trained on."""

    paragraphs: Sequence[Paragraph]
    guessed: Sequence[Paragraph] = ()
    """Labelled by a model. Only the taggers learn from these."""
    negatives: Sequence[Paragraph] = ()
    """Their spans are not signals; of their other words nothing is known."""
    typical: Collection[str] | None = None
    """The ids of the paragraphs to calibrate on, if not all."""


@dataclass(frozen=True)
class Start:
    """A model to go on from, and the label that each of its senses becomes."""

    model: SpanModel
    labels: Mapping[str, str]
    pace: float = 1.0
    """From 0 to 1: how far to move from it. It scales the learning rate, and adds epochs."""


def fit(
    material: Material,
    encoder: Encoder,
    settings: SpanSettings,
    start: Start | None = None,
    tick: Callable[[], None] = lambda: None,
) -> SpanModel:
    """`tick` is called many times a second, and may raise to stop the training."""
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        heads = _initial_heads(material.paragraphs, encoder, settings, start)
        everything = [*material.paragraphs, *material.guessed, *material.negatives]
        sheet = _read(everything, encoder, heads, tick)
        targets = Targets(sheet, [*material.paragraphs, *material.guessed], material.negatives)
        if not targets.senses:
            raise InputError("No span covers a word, so there is nothing to learn. Check the spans' offsets.")
        parts, unseen = _split(material, sheet, targets, settings)
        tagger_recipe, classifier_recipe = _recipes(settings, start)

        probabilities = []
        for number, (member, part, kept_out) in enumerate(zip(heads.members, parts, unseen, strict=True), 1):
            logger.info("Training tagger %d of %d", number, len(heads.members))
            member.tagger.learn(sheet, targets, ~kept_out, tagger_recipe, settings.none_weight, tick)
            probabilities.append(member.tagger.predict(sheet, part))

        logger.info("Training the candidate classifier")
        guessed = np.arange(len(material.guessed)) + len(material.paragraphs)
        extents, labels = _candidates(probabilities, targets, heads.senses, np.isin(sheet.owners, guessed))
        features = describe(sheet, extents)
        weights = (settings.coarse_weight, settings.fine_weight)
        for member, kept_out in zip(heads.members, unseen, strict=True):
            validating = kept_out[extents[:, 0]]
            taught, validation = np.flatnonzero(~validating), np.flatnonzero(validating)
            member.classifier.learn(
                features, labels, taught, validation, heads.senses, weights, classifier_recipe, tick
            )
        del features

    for weight in heads.eval().state_dict().values():
        weight.copy_(weight.half())  # As it will be stored, so that a saved model is the one that was tested.
    calibration = start.model._calibration if start else Calibration()
    found: list[list[Found]] = [[] for _ in everything]
    for member, own, kept_out in zip(heads.members, probabilities, unseen, strict=True):
        for text, spans in enumerate(heads.judge(sheet, [member], [own * kept_out[:, None]])):
            found[text] += spans
    typical = [
        (paragraph, spans)
        for paragraph, spans in zip(material.paragraphs, found, strict=False)
        if material.typical is None or paragraph.id in material.typical
    ]
    return SpanModel._trained_on(encoder, heads, _refitted(calibration, typical))


def recalibrated(model: SpanModel, paragraphs: Sequence[Paragraph], encoder: Encoder) -> SpanModel:
    """The model, calibrated on paragraphs that it was not trained on."""
    found = model._find([paragraph.text for paragraph in paragraphs], encoder)
    calibration = _refitted(model._calibration, list(zip(paragraphs, found, strict=True)))
    return SpanModel._trained_on(encoder, model._heads, calibration)


def _refitted(calibration: Calibration, tagged: list[tuple[Paragraph, list[Found]]]) -> Calibration:
    evidence, right = [], []
    for paragraph, found in tagged:
        matched = match(paragraph, [span for span, _ in found])
        evidence += [span.score for span, _ in found]
        right += [index in matched for index in range(len(found))]
    return calibration.refitted(evidence, right)


def _initial_heads(
    paragraphs: Sequence[Paragraph], encoder: Encoder, settings: SpanSettings, start: Start | None
) -> Heads:
    seen = {span.sense for paragraph in paragraphs for span in paragraph.spans}
    senses = sorted(seen.union(start.labels.values() if start else ()))
    if len(senses) > MAX_LABELS:
        raise InputError(f"The spans have {len(senses):,} different senses, and the limit is {MAX_LABELS}.")
    if start:
        old = start.model._heads
        members = [copy.deepcopy(old.members[index % len(old.members)]) for index in range(settings.taggers)]
        for member in members:
            member.classifier.rename(old.senses, senses, start.labels)
        return Heads(copy.deepcopy(old.scaler), members, senses, settings.tagger_share)
    members = [
        Member(
            DeepTagger.above(encoder) if settings.profile == "paper" else Tagger(encoder.width),
            Classifier(encoder.width, len(senses)),
        )
        for _ in range(settings.taggers)
    ]
    scaler = Scaler(encoder.width)
    sample = paragraphs[:: len(paragraphs) // _SCALER_TEXTS + 1]
    scaler.fit(encoder.tokens([paragraph.text for paragraph in sample], labelled=True))
    return Heads(scaler, members, senses, settings.tagger_share)


def _read(paragraphs: list[Paragraph], encoder: Encoder, heads: Heads, tick: Callable[[], None]) -> Sheet:
    texts = [paragraph.text for paragraph in paragraphs]

    def encoded() -> Iterator[Encoded]:
        for one in encoder.tokens(texts, labelled=True):
            tick()
            yield one

    return make_sheet(texts, encoded(), heads.scaler, heads.deep)


def _split(
    material: Material, sheet: Sheet, targets: Targets, settings: SpanSettings
) -> tuple[list[Mask], list[Mask]]:
    """For each member, the rows that it proposes candidates on, and those of them that it is not taught."""
    count = settings.taggers
    share = min(0.1 if settings.profile == "paper" else 0.2, 1 / count)
    by_document = len({paragraph.doc for paragraph in material.paragraphs}) >= _DOCUMENTS_TO_SPLIT_BY
    by_text = np.full(len(sheet.words) + 1, np.nan)  # Gaps read the last one. No member is kept from guesses.
    labelled = [*enumerate(material.paragraphs)]
    labelled += enumerate(material.negatives, len(material.paragraphs) + len(material.guessed))
    for index, paragraph in labelled:
        by_text[index] = stable_draw((by_document and paragraph.doc) or paragraph.text, "member")
    draws = by_text[sheet.owners]
    starts = [first for first, _ in targets.senses]
    parts, unseen = [], []
    for low in np.arange(count) / count:
        parts.append((low <= draws) & (draws < low + 1 / count))
        kept_out = (low <= draws) & (draws < low + share)
        unseen.append(kept_out & ~kept_out[starts].all())  # A member needs some span to learn from.
    return parts, unseen


def _candidates(
    probabilities: list[Floats], targets: Targets, senses: Sequence[str], guessed: Mask
) -> tuple[npt.NDArray[np.int64], torch.Tensor]:
    """The true spans and false proposals, with their labels."""
    true = {extent: senses.index(sense) for extent, sense in targets.senses.items() if not guessed[extent[0]]}
    false = [
        (first, after)
        for first, after in propose(np.sum(probabilities, axis=0)).tolist()
        if (first, after) not in true and targets.known[first:after].all()
    ]
    quota = min(_FALSE_PROPOSALS_PER_SPAN * len(true), max(_AMPLE_FALSE_PROPOSALS, len(true)))
    false = [false[index] for index in torch.randperm(len(false))[:quota].tolist()]
    labels = torch.tensor([*true.values(), *[NO_SENSE] * len(false)], dtype=torch.int64)
    return np.array([*true, *false], np.int64).reshape(-1, 2), labels


def _recipes(settings: SpanSettings, start: Start | None) -> tuple[Recipe, Recipe]:
    """For the taggers and for the classifiers."""
    if settings.profile == "paper":
        paper = Recipe(
            rate=1e-4, weight_decay=0.01, dropout=0.4, batch=32, epochs=settings.epochs, patience=3
        )
        return paper, paper
    epochs = max(round(settings.epochs * (1 + start.pace) / 4), 1) if start else settings.epochs
    rate = 1e-3 * start.pace if start else 2e-3
    classifier = Recipe(
        rate, 0.05, dropout=0.4, batch=128, epochs=epochs, warm_up=0.05, least_steps=12 * epochs
    )
    return replace(classifier, rate=2 * rate, weight_decay=0.2, batch=64), classifier

"""A project's round: go on from its current model, and promote the result only if it is no worse."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from altlas.corpus.label_mapping import map_labels
from altlas.corpus.records import Paragraph
from altlas.encoding.encoder import Encoder
from altlas.spans._fitting import Material, Start, fit
from altlas.spans._sampling import count_within, rare_examples, stable_draw, stable_sample
from altlas.spans._self_training import choose_pool, self_trained
from altlas.spans._validation import TRUSTED_SPANS, Validation, count_spans, validate
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

_LEAST_TRAINING_SPANS = 10
_LEAST_HELD_OUT_SPANS = 3
_SECONDS_BETWEEN_ASKING = 1.0
_AGREEMENT_TEXTS = 300
_PACE_BY_AGREEMENT = ((0.45, 0.65), (1.0, 0.25))

# What a round reads at most, in characters. So its memory is bounded, and its token vectors stay cached.
_TRAINING_TEXT = 1_400_000
_CURATED_TEXT = 150_000
_RARE_TEXT = 150_000
_HELD_OUT_TEXT = 500_000
_POOL_TEXT = 5_000_000
_GUESSED_TEXT = 600_000


@dataclass(frozen=True)
class Retraining:
    model: SpanModel | None
    """The new model, promoted or not; None if none was trained."""
    promoted: bool
    metrics: dict[str, float]
    """The new model's scores on the held-out tasks, and the current one's with the prefix `current_`."""
    message: str


def retrain(
    paragraphs: Sequence[Paragraph],
    labels: Sequence[str],
    current: SpanModel | None,
    encoder: Encoder,
    settings: SpanSettings,
    *,
    control: Collection[str] = (),
    curated: Collection[str] = (),
) -> Retraining:
    """`control` has the ids of paragraphs that were annotated without pre-labels.

    Those are held out, and once they have 50 spans the gate trusts them alone. Where the project is so
    large that it is sampled, the paragraphs whose ids are `curated` are trained on beside the sample.
    """
    gate = _Gate(paragraphs, labels, current, encoder, settings, control, curated)
    if gate.shortage:
        return Retraining(None, False, {}, gate.shortage)
    model = fit(gate.material, encoder, settings, gate.start())
    taught = count_spans(gate.material.paragraphs)
    sampled = f", a sample of {gate.spans_at_hand}" if taught < gate.spans_at_hand else ""
    return gate.decide(model, f"Trained on {taught} spans{sampled}.", must_gain=False)


def self_train(
    paragraphs: Sequence[Paragraph],
    unlabelled: Sequence[str],
    labels: Sequence[str],
    current: SpanModel | None,
    encoder: Encoder,
    settings: SpanSettings,
    should_stop: Callable[[], bool],
    *,
    control: Collection[str] = (),
    curated: Collection[str] = (),
) -> Retraining:
    """Like `retrain`, but promoted only if better. `should_stop` is asked about once a second."""
    gate = _Gate(paragraphs, labels, current, encoder, settings, control, curated)
    if gate.shortage:
        return Retraining(None, False, {}, gate.shortage)
    pool = choose_pool(unlabelled, paragraphs, settings)
    pool = pool[: count_within(pool, _POOL_TEXT)]
    if not pool:
        return Retraining(None, False, {}, "There is no open task to self-train on. Import more tasks.")
    next_asking = 0.0

    def tick() -> None:
        nonlocal next_asking
        if time.monotonic() >= next_asking:
            if should_stop():
                raise _Stopped
            next_asking = time.monotonic() + _SECONDS_BETWEEN_ASKING

    try:
        model, used = self_trained(gate.material, pool, encoder, settings, gate.start(), tick, _GUESSED_TEXT)
    except _Stopped:
        return Retraining(None, False, {}, "Self-training gave way to other work.")
    return gate.decide(model, f"Self-trained on {used} of {len(pool)} open tasks.", must_gain=True)


class _Stopped(Exception):
    pass


class _Gate:
    def __init__(
        self,
        paragraphs: Sequence[Paragraph],
        labels: Sequence[str],
        current: SpanModel | None,
        encoder: Encoder,
        settings: SpanSettings,
        control: Collection[str],
        curated: Collection[str],
    ) -> None:
        self._encoder, self._settings = encoder, settings
        paragraphs = [
            replace(paragraph, spans=tuple(span for span in paragraph.spans if span.sense in labels))
            for paragraph in paragraphs
        ]
        training, held_out = _hold_out(paragraphs, set(control), settings.held_out)
        self.spans_at_hand = count_spans(training)
        self._held_out = stable_sample(held_out, _HELD_OUT_TEXT)
        self._typical = stable_sample(training, _TRAINING_TEXT)
        typical = {paragraph.id for paragraph in self._typical}
        missed = set(curated) - typical
        chosen = self._typical + stable_sample([one for one in training if one.id in missed], _CURATED_TEXT)
        self.material = Material(chosen + rare_examples(training, chosen, _RARE_TEXT), typical=typical)
        mapped = map_labels(current.senses, labels) if current and current.fits(encoder) else {}
        self._current = Start(current, mapped) if current and mapped else None

        taught, held = count_spans(self.material.paragraphs), count_spans(self._held_out)
        self.shortage = ""
        if taught < _LEAST_TRAINING_SPANS or held < _LEAST_HELD_OUT_SPANS:
            self.shortage = (
                f"Too few spans to train: {taught} to learn from and {held} in the held-out tasks, where "
                f"{_LEAST_TRAINING_SPANS} and {_LEAST_HELD_OUT_SPANS} are needed. Annotate more tasks."
            )

    def start(self) -> Start | None:
        """A model that agrees with the project moves gently, or a few spans would undo what it knows."""
        current = self._current
        if not current or current.model._heads.deep != (self._settings.profile == "paper"):
            return None
        senses = {span.sense for paragraph in self.material.paragraphs for span in paragraph.spans}
        if senses - set(current.labels.values()):
            return current
        sample = self._typical[:: len(self._typical) // _AGREEMENT_TEXTS + 1]
        agreement, _ = validate(current.model, sample, self._encoder, self._settings, current.labels).merit
        return replace(current, pace=float(np.interp(agreement, *_PACE_BY_AGREEMENT)))

    def decide(self, model: SpanModel, done: str, must_gain: bool) -> Retraining:
        for _ in self._encoder.tokens((paragraph.text for paragraph in self._held_out), labelled=True):
            pass  # Tagging alone would leave them among the first that a full cache drops.
        new = validate(model, self._held_out, self._encoder, self._settings)
        metrics = {"training_spans": count_spans(self.material.paragraphs), "held_out_spans": new.scores.gold}
        figures = {name: float(count) for name, count in metrics.items()} | _figures(new, "")
        message = f"{done} On {new.scores.gold} held-out spans it has {_in_words(new)}"
        promoted = new.average_precision > 0
        if self._current:
            old = validate(
                self._current.model, self._held_out, self._encoder, self._settings, self._current.labels
            )
            figures |= _figures(old, "current_")
            message += f", and the current model {_in_words(old)}"
            promoted &= new.merit > old.merit if must_gain else new.merit >= old.merit
        if promoted:
            verdict = "It is promoted."
        elif self._current:
            verdict = "The current model stays."
        else:
            verdict = "It finds none of them, so it is not used. Annotate more tasks."
        return Retraining(model, promoted, figures, f"{message}. {verdict}")


def _hold_out(
    paragraphs: list[Paragraph], control: set[str], share: float
) -> tuple[list[Paragraph], list[Paragraph]]:
    """The paragraphs to train on, and those to validate on."""
    blind = count_spans(paragraph for paragraph in paragraphs if paragraph.id in control)
    if 2 * blind > count_spans(paragraphs):  # Holding out most of the data would starve the model.
        control, blind = set(), 0
    training: list[Paragraph] = []
    held_out: list[Paragraph] = []
    for paragraph in paragraphs:
        drawn = blind < TRUSTED_SPANS and stable_draw(paragraph.doc or paragraph.id, "gate") < share
        (held_out if drawn or paragraph.id in control else training).append(paragraph)
    copies = {paragraph.text for paragraph in held_out}
    return [paragraph for paragraph in training if paragraph.text not in copies], held_out


def _figures(validation: Validation, prefix: str) -> dict[str, float]:
    names = ("f1", "precision", "recall", "sense_accuracy")
    return {prefix + name: round(getattr(validation.scores, name), 4) for name in names}


def _in_words(validation: Validation) -> str:
    return f"exact F1 {validation.scores.f1:.2f} ({validation.scores.sense_accuracy:.0%} of senses right)"

"""A version's pre-labels and priority for a task. The server and the worker both score through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from altlas.corpus.label_mapping import map_labels
from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder
from altlas.review.ordering.ranker import Ranker
from altlas.spans.model import SpanModel
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig
from altlas_backend.label_studio.results import span_result
from altlas_backend.project.blind import is_blind
from altlas_backend.project.parts import load_part
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version
from altlas_backend.settings import Settings


@dataclass(frozen=True)
class Scored:
    task: int
    text: str
    text2: str
    priority: float
    blind: bool
    regions: list[Json]


class Scorer:
    def __init__(
        self, store: Store, version: Version, config: LabelConfig, settings: Settings, encoder: Encoder
    ) -> None:
        self._store, self._config, self._settings, self._encoder = store, config, settings, encoder
        self.version = version
        self.model = span_model(store, version, config, encoder)
        self._labels = map_labels(self.model.senses, config.labels) if self.model else {}
        stored = load_part(store, version.ranker, "ranker")
        self._ranker = stored or Ranker.fit(None, encoder, settings.order, spans=config.spans)

    def score(self, tasks: Sequence[tuple[int, str, str]]) -> list[Scored]:
        """Takes each task's id and two texts."""
        frame = pd.DataFrame(tasks, columns=["item", "text", "text2"]).astype(str)
        taggings = (
            list(self.model.tag(list(frame["text"]), self._encoder, self._settings.spans))
            if self.model
            else None
        )
        priorities = self._ranker.priorities(frame, self._encoder, taggings)
        spans = [tagging.spans for tagging in taggings] if taggings else [()] * len(tasks)
        share = self._settings.rounds.blind_share
        return [
            Scored(
                task,
                text,
                text2,
                float(priority),
                is_blind(self._store.key, task, share),
                self._regions(found, text),
            )
            for (task, text, text2), priority, found in zip(tasks, priorities, spans, strict=True)
        ]

    def prediction(self, scored: Scored, priority: float) -> Json:
        """The lowest score is served first. Confidence is the score of each region."""
        result = [] if scored.blind else scored.regions
        return {"model_version": self.version.name, "score": round(1 - priority, 7), "result": result}

    def remember_withheld(self, scored: Sequence[Scored]) -> None:
        """Anchoring is measured against what blind tasks would have shown."""
        if self.model and (withheld := {str(task.task): task.regions for task in scored if task.blind}):
            self._store.write({"withheld": withheld})

    def _regions(self, spans: Sequence[Span], text: str) -> list[Json]:
        named = [
            replace(span, sense=self._labels[span.sense]) for span in spans if span.sense in self._labels
        ]
        return span_result(named, self._config, text, scored=True)


def span_model(store: Store, version: Version, config: LabelConfig, encoder: Encoder) -> SpanModel | None:
    """The project's own model, else the starter heads, if either suits the encoder and the labels."""
    if not config.spans:
        return None
    own: SpanModel | None = load_part(store, version.model, "model")
    for model in (own, _starter()):
        if model and model.fits(encoder) and map_labels(model.senses, config.labels):
            return model
    return None


_starter = cache(SpanModel.starter)

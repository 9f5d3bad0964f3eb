"""A version's pre-labels and priority for a task. The server and the worker both score through here."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import pandas as pd

from altlas.corpus.label_mapping import map_labels
from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.review.ordering.ranker import Ranker
from altlas.spans.model import SpanModel
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig
from altlas_backend.label_studio.results import span_result
from altlas_backend.project.blind import is_blind
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version, part_folder
from altlas_backend.settings import Settings

_log = logging.getLogger(__name__)

_Part = TypeVar("_Part")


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
        stored = _stored(_load_ranker, store, version.ranker, "ranker")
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
    for model in (_stored(_load_model, store, version.model, "model"), _load_model(None)):
        if model and model.fits(encoder) and map_labels(model.senses, config.labels):
            return model
    return None


def _stored(load: Callable[[Path], _Part], store: Store, number: int | None, part: str) -> _Part | None:
    """None also if it is damaged, so that predictions go on."""
    try:
        return None if number is None else load(part_folder(store, number, part))
    except InputError as error:
        _log.warning("Project %d goes on without its %s until the next one: %s", store.project, part, error)
        return None


# A version's folder never changes, so its path can key a cache.
@lru_cache(maxsize=8)
def _load_model(folder: Path | None) -> SpanModel:
    return SpanModel.load(folder) if folder else SpanModel.starter()


_load_ranker = lru_cache(maxsize=8)(Ranker.load)

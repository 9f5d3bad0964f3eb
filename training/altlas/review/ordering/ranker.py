"""What a round learns about which tasks are worth labelling next."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from altlas.cartography.ballots import Array, index_votes
from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.review.ordering._easy_cues import easy_cues, pair_ease, span_ease
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._strategies import cartography, disagreement, random, rare_label, uncertainty
from altlas.review.ordering._tasks import Lesson, Tasks, Weights
from altlas.review.ordering.settings import OrderSettings, StrategyName
from altlas.spans.model import Tagging

_FORMAT = 1
_DESCRIPTION = "ranker.json"
_WEIGHTS = "ranker.safetensors"
_SLICE = 1024

_SPAN_DEFAULT: StrategyName = "uncertainty"
_RELATION_DEFAULT: StrategyName = "uncertainty"

_FULL_PARAGRAPH = 1200  # Characters. Longer texts are not preferred further.
_LENGTH_SHARE = 0.2  # A young model misses most spans, and a long paragraph has more for it to miss.
_SHUFFLE_SHARE = 0.1


class _Strategy(Protocol):
    def learn(self, examples: Examples) -> Weights: ...

    def score(self, lesson: Lesson, tasks: Tasks) -> Array | None:
        """In 0..1 and from each task alone, or None if the strategy has nothing to go on yet."""


_STRATEGIES: dict[StrategyName, _Strategy] = {
    "random": random,
    "uncertainty": uncertainty,
    "disagreement": disagreement,
    "cartography": cartography,
    "rare-label": rare_label,
}


class _Versioned(BaseModel):
    format: int = _FORMAT


class _Description(_Versioned):
    strategy: StrategyName
    seed: int
    spans: bool
    encoder: str
    labels: tuple[str, ...]
    cues: dict[str, float]


class Ranker:
    """Comes from `fit` or `load`, and never changes."""

    def __init__(self, described: _Description, weights: Weights) -> None:
        self._described = described
        self._weights = weights

    @classmethod
    def fit(
        cls,
        table: CrowdTable | None,
        encoder: Encoder,
        settings: OrderSettings,
        *,
        spans: bool,
        cues: pd.DataFrame | None = None,
    ) -> Self:
        """Works from the first task on, with no table or no votes. `cues` is `Analysis.cues`."""
        strategy = settings.strategy or (_SPAN_DEFAULT if spans else _RELATION_DEFAULT)
        labels, weights = [], {}
        if table is not None and not table.votes.empty:
            ballots = index_votes(table)
            labels = ballots.labels
            weights = _STRATEGIES[strategy].learn(Examples(ballots, encoder, settings.seed))
        described = _Description(
            strategy=strategy,
            seed=settings.seed,
            spans=spans,
            encoder=encoder.fingerprint,
            labels=tuple(labels),
            cues=easy_cues(cues),
        )
        return cls(described, weights)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        try:
            content = Path(folder, _DESCRIPTION).read_bytes()
            if _Versioned.model_validate_json(content).format > _FORMAT:
                raise InputError(f"The task order in {folder} is from a newer altlas. Upgrade altlas.")
            weights = load(Path(folder, _WEIGHTS).read_bytes())
            if not all(np.isfinite(array).all() for array in weights.values()):
                raise SafetensorError("some weights are not numbers")
            return cls(_Description.model_validate_json(content), weights)
        except (ValidationError, SafetensorError, FileNotFoundError) as error:
            raise InputError(
                f"The task order in {folder} is missing or damaged ({str(error).splitlines()[0]}). "
                "Run `altlas sync` to make a new one."
            ) from error

    def save(self, folder: Path | str) -> None:
        """Writes two files into the folder, and leaves any others there alone."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, _WEIGHTS).write_bytes(save(self._weights))
        Path(folder, _DESCRIPTION).write_bytes(self._described.model_dump_json().encode())

    @property
    def strategy(self) -> StrategyName:
        return self._described.strategy

    def priorities(
        self, tasks: pd.DataFrame, encoder: Encoder, taggings: Sequence[Tagging] | None = None
    ) -> npt.NDArray[np.float64]:
        """In 0..1, higher first. Each depends on its own task only, so slices of a pool are comparable.

        `tasks` has `item`, `text` and `text2`. `taggings` come from a span project's model, if it has one.
        """
        if taggings is not None and len(taggings) != len(tasks):
            raise ValueError(f"There are {len(tasks)} tasks and {len(taggings)} taggings.")
        described = self._described
        # Weights mean nothing on another encoder's vectors, so the order starts over until the next round.
        weights = self._weights if encoder.fingerprint == described.encoder else {}
        lesson = Lesson(described.seed, described.labels, weights)
        priorities = np.empty(len(tasks))
        for first in range(0, len(tasks), _SLICE):
            rows = slice(first, first + _SLICE)
            if described.spans:
                part = Tasks(tasks.iloc[rows], encoder, None if taggings is None else taggings[rows])
                priorities[rows] = self._span_worth(lesson, part) * (1 - span_ease(described.cues, part))
            else:
                part = Tasks(tasks.iloc[rows], encoder, None)
                priorities[rows] = self._pair_worth(lesson, part) * (1 - pair_ease(described.cues, part))
        priorities[[not (text + text2).strip() for text, text2 in tasks[["text", "text2"]].to_numpy()]] = 0
        return priorities.clip(0, 1)

    def _pair_worth(self, lesson: Lesson, tasks: Tasks) -> Array:
        scores = _STRATEGIES[self.strategy].score(lesson, tasks)
        return tasks.draws(lesson.seed) if scores is None else scores

    def _span_worth(self, lesson: Lesson, tasks: Tasks) -> Array:
        draws = tasks.draws(lesson.seed)
        if self.strategy == "random":
            return draws
        length = np.minimum(tasks.frame["text"].str.len().to_numpy() / _FULL_PARAGRAPH, 1)
        opening: Array = (1 - _SHUFFLE_SHARE) * length + _SHUFFLE_SHARE * draws
        if tasks.taggings is None:
            return opening
        scores = _STRATEGIES[self.strategy].score(lesson, tasks)
        if scores is None:
            scores = uncertainty.span_scores(tasks.taggings)
        return (1 - _LENGTH_SHARE) * scores + _LENGTH_SHARE * opening

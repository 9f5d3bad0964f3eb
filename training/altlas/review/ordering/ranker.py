"""What a round learns about which tasks are worth labelling next."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.review.ordering.settings import OrderSettings

_FORMAT = 1


@dataclass(frozen=True)
class Ranker:
    strategy: str
    _seed: int
    _weights: dict[str, npt.NDArray[np.float32]]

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
        strategy, weights = settings.strategy or "uncertainty", {}
        if table is not None and not spans and strategy != "random" and table.votes["label"].nunique() > 1:
            labels = table.votes.groupby("item")["label"].agg(lambda votes: votes.mode()[0])
            if labels.nunique() > 1:
                features = _features(table.items.set_index("item").loc[labels.index], encoder)
                mean, scale = features.mean(0), features.std(0) + 1e-3
                model = LogisticRegression(C=0.003, max_iter=200).fit((features - mean) / scale, labels)
                rows = np.c_[model.coef_ / scale, model.intercept_ - model.coef_ @ (mean / scale)]
                rows = np.r_[0 * rows, rows] if len(rows) == 1 else rows
                weights["head"] = np.ascontiguousarray(rows, np.float32)
        return cls(strategy, settings.seed, weights)

    def priorities(
        self, tasks: pd.DataFrame, encoder: Encoder, taggings: Sequence[Any] | None = None
    ) -> npt.NDArray[np.float64]:
        """In 0..1, higher first. Each depends on its own task only."""
        if self.strategy != "random" and taggings is not None:
            return np.array([tagging.uncertainty for tagging in taggings], np.float64)
        if "head" in self._weights:
            head = self._weights["head"]
            shares = np.sort(softmax(_features(tasks, encoder) @ head[:, :-1].T + head[:, -1], axis=1))
            return np.asarray(1 - shares[:, -1] + shares[:, -2], np.float64).clip(0, 1)
        digests = [hashlib.sha256(f"{self._seed} {item}".encode()).digest() for item in tasks["item"]]
        return np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file(self._weights, folder / "ranker.safetensors")
        described = {"format": _FORMAT, "strategy": self.strategy, "seed": self._seed}
        (folder / "ranker.json").write_text(json.dumps(described), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        described = json.loads((folder / "ranker.json").read_text(encoding="utf-8"))
        if described["format"] > _FORMAT:
            raise InputError(f"The task order in {folder} is from a newer altlas. Upgrade altlas.")
        return cls(described["strategy"], described["seed"], load_file(folder / "ranker.safetensors"))


def _features(items: pd.DataFrame, encoder: Encoder) -> npt.NDArray[np.float32]:
    first, second = encoder.pooled(items["text"]), encoder.pooled(items["text2"])
    return np.concatenate([first[:, 0], second[:, 0], second[:, 1]], axis=1)

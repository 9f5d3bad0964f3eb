"""Learning curves of the task orders, against a plain shuffle.

python benchmarks/order_curves.py DATA altlex|discogem|crowdtruth RESULTS

Each point is kept in the folder RESULTS, so a run can be stopped and resumed, or split by --seeds.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler

from altlas.cartography.ballots import index_votes
from altlas.cartography.cues import audit_cues
from altlas.cartography.features import item_features
from altlas.cartography.wording import cue_candidates
from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.paragraph_files import read_paragraphs
from altlas.corpus.records import CrowdTable
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.encoding.encoder import Encoder
from altlas.review.ordering.duplicates import DuplicateSpacer
from altlas.review.ordering.ranker import Ranker
from altlas.review.ordering.settings import OrderSettings, StrategyName
from altlas.spans.matching import score
from altlas.spans.model import SpanModel, Tagging
from altlas.spans.settings import SpanSettings
from altlas.spans.training import train
from altlas_backend.settings import load_settings

SHUFFLE = "shuffle"

Rows = tuple[int, ...]


class RememberingEncoder(Encoder):
    """Holds pooled vectors in memory, since each step reads the whole pool again."""

    _held: dict[str, np.ndarray] = {}  # noqa: RUF012

    def pooled(self, texts: Iterable[str]) -> np.ndarray:
        texts = list(texts)
        new = list(set(texts) - self._held.keys())
        self._held |= zip(new, super().pooled(new), strict=True)
        return np.array([self._held[text] for text in texts]).reshape(-1, 2, self.width)


class Spans:
    """The pool is the whole articles of train; the measure is exact F1 on dev. There are no starter heads."""

    spans = True
    steps = (150, 300, 500)
    baseline_steps = (*steps, 1000)

    def __init__(self, folder: Path, encoder: Encoder, seed: int) -> None:
        lines = map(json.loads, (folder / "train.jsonl").read_bytes().splitlines())
        whole = {line["id"] for line in lines if line["sample"] == "whole"}
        self.paragraphs = [p for p in read_paragraphs(folder / "train.jsonl", labelled=True) if p.id in whole]
        self.dev = read_paragraphs(folder / "dev.jsonl", labelled=True)
        self.pool = pd.DataFrame(
            [(p.id, p.text, "") for p in self.paragraphs], columns=["item", "text", "text2"]
        )
        self.encoder, self.settings = encoder, SpanSettings(taggers=2, epochs=5, seed=seed)
        # All strategies share their first step.
        self.model, self.taggings, self.measure = map(cache, (self.model, self.taggings, self.measure))

    def table(self, labelled: Rows) -> CrowdTable:
        chosen = (self.paragraphs[row] for row in labelled)
        return span_table(SpanTask(p.id, p.text, {"labeller": p.spans}) for p in chosen)

    def model(self, labelled: Rows) -> SpanModel:
        return train([self.paragraphs[row] for row in labelled], self.encoder, self.settings)

    def taggings(self, labelled: Rows) -> Sequence[Tagging] | None:
        texts = self.pool["text"].drop(list(labelled))
        return list(self.model(labelled).tag(texts, self.encoder, self.settings)) if labelled else None

    def measure(self, labelled: Rows) -> dict[str, float]:
        taggings = self.model(labelled).tag([p.text for p in self.dev], self.encoder, self.settings)
        return {
            "F1": score(self.dev, [tagging.spans for tagging in taggings]).f1,
            "spans": sum(len(self.paragraphs[row].spans) for row in labelled),
            "words": sum(len(self.paragraphs[row].text.split()) for row in labelled),
        }


class Relations:
    """An item's label is its majority. The measure is a classifier's macro-F1 on 30% of the texts."""

    spans = False
    steps = baseline_steps = (200, 450, 700, 1000)

    def __init__(self, folder: Path, encoder: Encoder, seed: int) -> None:
        ballots = index_votes(read_crowd(folder / "items.csv", folder / "votes.csv"))
        features, labels = item_features(ballots, encoder), np.array(ballots.labels)[ballots.majority]
        text = ballots.items["text"].str.casefold().factorize()[0]
        held = (np.random.default_rng(seed).random(text.max() + 1) < 0.3)[text]
        self.pool = ballots.items[~held].reset_index(drop=True)
        self.features, self.labels = features[~held].astype(np.float32), labels[~held]
        self.held_features, self.held_labels = features[held].astype(np.float32), labels[held]
        self.measure = cache(self.measure)

    def table(self, labelled: Rows) -> CrowdTable:
        items = self.pool.iloc[list(labelled)]
        return CrowdTable(items, items[["item"]].assign(worker="", label=self.labels[list(labelled)]))

    def taggings(self, labelled: Rows) -> None:
        return None

    def measure(self, labelled: Rows) -> dict[str, float]:
        features, labels = self.features[list(labelled)], self.labels[list(labelled)]
        _, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
        weights, scaler = np.log1p(len(labels) / counts[label]), StandardScaler().fit(features)
        model = LogisticRegression(C=20 / features.shape[1], tol=1e-3)
        model.fit(scaler.transform(features), labels, sample_weight=weights / weights.mean())
        predicted = model.predict(scaler.transform(self.held_features))
        return {"macro-F1": f1_score(self.held_labels, predicted, average="macro")}


def next_in_order(job: Spans | Relations, labelled: Rows, encoder: Encoder, settings: OrderSettings) -> Rows:
    """The open tasks as a round would serve them."""
    table, cues = job.table(labelled), None
    if labelled:
        ballots = index_votes(table)
        cues = audit_cues(ballots, cue_candidates(ballots), settings.seed).cues
    tasks, texts = job.pool.drop(list(labelled)), job.pool["text"] + " " + job.pool["text2"]
    ranker = Ranker.fit(table, encoder, settings, spans=job.spans, cues=cues)
    taggings = None if settings.strategy == "random" else job.taggings(labelled)
    spacer = DuplicateSpacer()
    spacer.space(texts[list(labelled)], np.zeros(len(labelled)))
    spaced = spacer.space(texts[tasks.index], ranker.priorities(tasks, encoder, taggings))
    return tuple(tasks.index[np.argsort(-spaced, kind="stable")].tolist())


def extend_curve(job: Spans | Relations, order: str, encoder: Encoder, seed: int, path: Path) -> None:
    """Keeps the points so far in `path`, with the order that the last round gave."""
    steps = job.baseline_steps if order == SHUFFLE else job.steps
    settings = None if order == SHUFFLE else OrderSettings(strategy=order, seed=seed)
    if path.exists():
        points, served = json.loads(path.read_text())
    elif settings:
        points, served = [], next_in_order(job, (), encoder, settings)
    else:
        points, served = [], np.random.default_rng([seed, 1]).permutation(len(job.pool)).tolist()
    for size in steps[len(points) :]:
        labelled = tuple(served[:size])
        points.append({"order": order, "seed": seed, "labelled": size, **job.measure(labelled)})
        if settings and size < steps[-1]:
            served = labelled + next_in_order(job, labelled, encoder, settings)
        path.write_text(json.dumps([points, served]))


def report(points: pd.DataFrame) -> None:
    print("Seeds:", points.groupby("order")["seed"].nunique().to_dict())
    for measure in points.columns.drop(["order", "seed", "labelled"]):
        values = points.groupby(["order", "labelled"])[measure]
        cells = values.agg(lambda seeds: f"{seeds.mean():.3f} ± {seeds.sem():.3f}")
        print(f"\n{measure}: mean ± standard error\n{cells.unstack(fill_value='').to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("dataset")
    parser.add_argument("results", type=Path)
    parser.add_argument("--orders", nargs="*", default=[SHUFFLE, *get_args(StrategyName)])
    parser.add_argument("--seeds", nargs="*", type=int, default=range(5))
    arguments = parser.parse_args()
    folder, results = arguments.data / arguments.dataset, arguments.results / arguments.dataset
    results.mkdir(parents=True, exist_ok=True)
    settings = load_settings()
    encoder = RememberingEncoder(settings.encoder, settings.cache)
    for seed in arguments.seeds:
        job = (Spans if (folder / "train.jsonl").exists() else Relations)(folder, encoder, seed)
        for order in arguments.orders:
            extend_curve(job, order, encoder, seed, results / f"{order}-{seed}.json")
    report(
        pd.DataFrame(point for path in results.glob("*.json") for point in json.loads(path.read_text())[0])
    )


if __name__ == "__main__":
    main()

"""The paper's comparisons, by paired cross-validation over the documents of altlex/train.

python benchmarks/span_comparisons.py DATA WORK STUDY... [--paragraphs N] [--seeds N] [--jobs N]

Each finished run is kept in WORK, so a stopped benchmark goes on where it was.
"""

import argparse
import json
import re
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from altlas.corpus.paragraph_files import read_paragraphs
from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder
from altlas.spans._fitting import Material, fit
from altlas.spans._heads import Heads
from altlas.spans._sampling import stable_draw, stable_sample
from altlas.spans._self_training import choose_pool, confident, recall_phase
from altlas.spans.matching import PARTIAL, match
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings
from altlas.spans.training import paper_encoder
from altlas_backend.settings import load_settings

FOLDS = 3


@cache
def encoder_for(profile, threads):
    settings = load_settings()
    own = settings.encoder.model_copy(update={"threads": threads})
    return Encoder(paper_encoder(own) if profile == "paper" else own, settings.cache)


@dataclass
class Run:
    """One fold under one seed. A study yields each variant's name and, for each test text, its spans."""

    options: argparse.Namespace
    seed: int
    training: list
    test: list

    def settings(self, **changes):
        return SpanSettings(**{**load_settings().spans.model_dump(), "seed": self.seed, **changes})

    def encoder(self, profile="fast"):
        return encoder_for(profile, 1 if self.options.jobs > 1 else 0)

    def fit(self, guessed=(), **changes):
        settings = self.settings(**changes)
        return fit(Material(self.training, guessed), self.encoder(settings.profile), settings)

    def tagged(self, model, profile="fast"):
        taggings = model.tag([one.text for one in self.test], self.encoder(profile), self.settings())
        return [[(span, span in tagging.spans) for span in tagging.candidates] for tagging in taggings]

    def uncalibrated(self, model, members, tagger_share):
        """Taggers alone (share 1) or the classifier alone (share 0), showing spans of even odds or more."""
        whole = model._heads
        heads = Heads(whole.scaler, whole.members[:members], whole.senses, tagger_share)
        part = SpanModel(heads, model._calibration, model._trunk)
        found = part._find([one.text for one in self.test], self.encoder())
        return [[(span, span.score > 0) for span, _ in spans] for spans in found]


def parts(run):
    model = run.fit()
    yield "ensemble with the filter", run.tagged(model)
    yield "ensemble", run.uncalibrated(model, None, 1.0)
    yield "one tagger", run.uncalibrated(model, 1, 1.0)
    yield "phrase list", phrase_list(run)


def phrase_list(run):
    """The training phrases that are signals at least half the time."""
    marked = Counter(one.text[s.start : s.end].lower() for one in run.training for s in one.spans)
    phrases = "|".join(map(re.escape, sorted(marked, key=len, reverse=True)))
    pattern = re.compile(rf"\b(?:{phrases})\b", re.IGNORECASE)
    seen = Counter(hit[0].lower() for one in run.training for hit in pattern.finditer(one.text))

    def found(hit):
        share = marked[hit[0].lower()] / max(seen[hit[0].lower()], 1)
        return Span(*hit.span(), "", share), share >= 0.5

    return [[found(hit) for hit in pattern.finditer(one.text)] for one in run.test]


def classifier(run):
    weights = {"coarse and fine": (0.75, 0.25), "coarse": (1, 0), "fine": (0, 1), "binary": (0, 0)}
    for name, (coarse, fine) in weights.items():
        model = run.fit(coarse_weight=coarse, fine_weight=fine, taggers=1)
        yield name, run.uncalibrated(model, 1, 0.0)


def none_weight(run):
    for weight in (1.0, 0.5, 0.1, 0.01, 0.001):
        yield f"none weight {weight}", run.uncalibrated(run.fit(none_weight=weight, taggers=1), 1, 1.0)


def self_training(run):
    yield "no self-training", run.tagged(run.fit())
    texts = [one.text for one in read_paragraphs(run.options.data / "altlex/pool.jsonl", labelled=False)]
    for size in run.options.pools:
        settings = run.settings(pool_size=size)
        pool = choose_pool(texts, [*run.training, *run.test], settings)
        guesses = recall_phase(Material(run.training), pool, run.encoder(), settings)
        for threshold in run.options.thresholds:
            yield f"pool {size}, threshold {threshold}", run.tagged(run.fit(confident(guesses, threshold)))


def profiles(run):
    for profile in ("fast", "paper"):
        started = time.perf_counter()
        model = run.fit(profile=profile)
        print(f"{profile}: trained in {time.perf_counter() - started:.0f} s", flush=True)
        yield profile, run.tagged(model, profile)


def sampling(run):
    """A large project's sample, with the limit scaled down to the labelled text that there is."""
    characters = sum(len(one.text) for one in run.training)
    for name, share in {"all": 1, "a half": 1 / 2, "a quarter": 1 / 4}.items():
        sampled = replace(run, training=stable_sample(run.training, int(share * characters)))
        yield name, run.tagged(sampled.fit())


STUDIES = {
    study.__name__: study for study in (parts, classifier, none_weight, self_training, profiles, sampling)
}


def outcomes(options, study, seed, fold):
    """For each variant and test text: its document, its gold count, and a row for each candidate."""
    scale = [options.paragraphs, *(options.pools + options.thresholds if study == "self_training" else ())]
    path = options.work / f"{study}-{'-'.join(map(str, scale))}-seed{seed}-fold{fold}.json"
    if not path.exists():
        paragraphs = read_paragraphs(options.data / "altlex/train.jsonl", labelled=True)
        paragraphs = sorted(paragraphs, key=lambda one: stable_draw(one.id, "scale"))[: options.paragraphs]
        run = Run(options, seed, [], [])
        for one in paragraphs:
            (run.test if int(FOLDS * stable_draw(one.doc, "fold")) == fold else run.training).append(one)
        results = {
            name: [judged(one, spans) for one, spans in zip(run.test, tagged, strict=True)]
            for name, tagged in STUDIES[study](run)
        }
        path.write_text(json.dumps(results))
    return json.loads(path.read_text())


def judged(paragraph, candidates):
    spans = [span for span, _ in candidates]
    exact, partial = match(paragraph, spans), match(paragraph, spans, PARTIAL)
    rows = [[span.score, shown, i in exact, i in partial] for i, (span, shown) in enumerate(candidates)]
    return paragraph.doc, len(paragraph.spans), rows


class Figures:
    """One variant under one seed, over all folds. `weights` count each document, for the bootstrap."""

    def __init__(self, texts):
        documents, of_text = np.unique([doc for doc, _, _ in texts], return_inverse=True)
        self.documents = len(documents)
        self.gold = np.bincount(of_text, [gold for _, gold, _ in texts])
        rows = [[*row, doc] for doc, (_, _, own) in zip(of_text, texts, strict=True) for row in own]
        rows = np.array(sorted(rows, key=lambda row: -row[0]), float).reshape(-1, 5)
        _, self.shown, self.exact, self.partial, self.doc = rows.T

    def average_precision(self, weights):
        counted = weights[self.doc.astype(int)]
        precisions = (counted * self.exact).cumsum() / counted.cumsum().clip(min=1)
        return (precisions * counted * self.exact).sum() / (weights @ self.gold)

    def row(self):
        gold, shown, right = self.gold.sum(), self.shown.sum(), self.shown @ self.exact
        best = (2 * self.exact.cumsum() / (np.arange(1, len(self.exact) + 1) + gold)).max(initial=0)
        f1s = [2 * matched / (shown + gold) for matched in (right, self.shown @ self.partial)]
        return [
            right / max(shown, 1),
            right / gold,
            *f1s,
            best,
            self.average_precision(np.ones(self.documents)),
        ]


def report(study, by_seed):
    variants = {
        name: [Figures([text for fold in folds for text in fold[name]]) for folds in by_seed]
        for name in by_seed[0][0]
    }
    first = next(iter(variants.values()))
    draws = np.random.default_rng(0).poisson(size=(300, first[0].documents))

    def bootstrap(seeds):
        return np.array([np.mean([one.average_precision(draw) for one in seeds]) for draw in draws])

    print(f"\n{study}: {first[0].gold.sum():.0f} test spans, {len(by_seed)} seeds\n")
    print(
        "| | precision | recall | exact F1 | partial F1 | best exact F1 | AP | AP less the first row's, 95% |"
    )
    print("|---" * 8 + "|")
    reference = bootstrap(first)
    for name, seeds in variants.items():
        cells = [f"{value:.3f}" for value in np.mean([one.row() for one in seeds], axis=0)]
        low, high = np.quantile(bootstrap(seeds) - reference, [0.025, 0.975])
        print(f"| {name} | {' | '.join(cells)} | {'' if seeds is first else f'{low:+.3f} to {high:+.3f}'} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--paragraphs", type=int, default=4452)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--folds", type=int, default=FOLDS, choices=range(1, FOLDS + 1), help="how many to run"
    )
    parser.add_argument("--pools", type=int, nargs="+", default=[2000, 6000, 19061])
    parser.add_argument("--thresholds", type=float, nargs="+", default=[0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
    parser.add_argument("--jobs", type=int, default=1, help="processes, with one thread each")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        runs = {
            study: [
                [pool.submit(outcomes, options, study, seed, fold) for fold in range(options.folds)]
                for seed in range(options.seeds)
            ]
            for study in options.studies
        }
        for study, by_seed in runs.items():
            report(study, [[run.result() for run in folds] for folds in by_seed])


if __name__ == "__main__":
    main()

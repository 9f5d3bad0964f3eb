"""CPU time and memory of what the library does in a round, on a simulated project of any size.

The encoder is a stand-in of RoBERTa's width that costs next to nothing. Each task has ten simulated workers.
"""

import argparse
import re
import tempfile
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import torch

from altlas.cartography.ballots import Array
from altlas.cartography.settings import MapSettings
from altlas.corpus.records import CrowdTable, Span
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.encoding._cache import Cache
from altlas.encoding.encoder import Encoded, Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.report.output import write_analysis
from altlas.review.analysis import analyse
from altlas.review.ordering.duplicates import DuplicateSpacer
from altlas.review.ordering.overlap import votes_wanted
from altlas.review.ordering.ranker import Ranker
from altlas.review.ordering.settings import OrderSettings
from altlas.spans.merging import merge_answers
from altlas.spans.project import retrain
from altlas.spans.settings import SpanSettings

VOTES = 10
LABELS = [f"sense {number}" for number in range(15)]
SHARES = 1 / np.arange(1, 16) / (1 / np.arange(1, 16)).sum()
WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice(list("etaoinshrdlu"), (30_000, 4))]


class StandIn(Encoder):
    """A fixed vector for each word."""

    def __init__(self, cache: Path) -> None:
        self.settings, self.width, self.fingerprint = EncoderSettings(), 768, "stand-in"
        self.texts_read: set[str] = set()
        self._cache, self._key_prefix = Cache(cache, 6 * 10**9), ""
        self._table = np.random.default_rng(0).normal(size=(4096, self.width)).astype(np.float32)
        self._halves = self._table.astype(np.float16)

    def tokens(self, texts: Iterable[str], keep: bool = True, *, labelled: bool = False) -> Iterator[Encoded]:
        for text in texts:
            self.texts_read.add(text)
            offsets = np.array([word.span() for word in re.finditer(r"\S+", text)], np.int32)
            vectors = self._halves[self._rows(text)]
            yield Encoded(offsets, vectors, vectors, vectors[:2])

    def pooled(self, texts: Iterable[str]) -> Array:
        vectors = (self._table[self._rows(text)] for text in texts)
        return np.array([(own.mean(0), own[:3].mean(0)) for own in vectors]).reshape(-1, 2, self.width)

    def _rows(self, text: str) -> list[int]:
        return [zlib.crc32(word.encode()) % len(self._table) for word in text.split()] or [0]


def sentence(random: np.random.Generator, length: int) -> list[str]:
    """Words of about Zipf's distribution."""
    return [WORDS[int(rank) - 1] for rank in len(WORDS) ** random.random(length)]


def crowds(random: np.random.Generator, tasks: int) -> Iterator[list[tuple[str, float]]]:
    """Each task's workers, with how often each is careful. A worker does 200 tasks on average."""
    workers = [(f"w{number}", care) for number, care in enumerate(random.beta(5, 2, tasks // 20))]
    for _ in range(tasks):
        yield [workers[number] for number in random.choice(len(workers), VOTES, replace=False)]


def relation_project(tasks: int) -> CrowdTable:
    random = np.random.default_rng(0)
    items, votes = [], []
    for task, crowd in enumerate(crowds(random, tasks)):
        label, *guesses = random.choice(len(LABELS), VOTES + 1, p=SHARES)
        cue = [f"cue{label}"] if random.random() < 0.3 else []
        items.append((str(task), " ".join(sentence(random, 25)), " ".join(cue + sentence(random, 25))))
        for (worker, care), guess in zip(crowd, guesses, strict=True):
            votes.append((str(task), worker, LABELS[label if random.random() < care else guess]))
    return CrowdTable(
        pd.DataFrame(items, columns=["item", "text", "text2"]),
        pd.DataFrame(votes, columns=["item", "worker", "label"]),
    )


def span_project(tasks: int) -> list[SpanTask]:
    """Paragraphs of 80 words with 0.6 signals on average. Careless workers miss them, or mark other words."""
    random = np.random.default_rng(0)
    made = []
    for task, crowd in enumerate(crowds(random, tasks)):
        words, signals = sentence(random, 80), []
        for place in random.choice(80, random.poisson(0.6), replace=False).tolist():
            label = random.choice(len(LABELS), p=SHARES)
            words[place] = f"S{label:02d}{random.integers(10)}"
            signals.append(Span(5 * place, 5 * place + 4, LABELS[label]))
        answers = {}
        for worker, care in crowd:
            stray = 5 * int(random.integers(80))
            careless = [Span(stray, stray + 4, LABELS[stray % 7])] if random.random() < 0.3 else []
            answers[worker] = signals if random.random() < care else careless
        made.append(SpanTask(str(task), " ".join(words), answers))
    return made


class Meter:
    """Memory is what the process holds beyond its libraries and the project's tasks."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._base = self._peak = self._process.memory_info().rss
        self.seconds = 0.0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            self._peak = max(self._peak, self._process.memory_info().rss)
            time.sleep(0.02)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        started, self._peak = time.process_time(), self._process.memory_info().rss
        yield
        seconds = time.process_time() - started
        self.seconds += seconds
        print(f"{name:16}{seconds:8.1f} s{(self._peak - self._base) / 1e9:7.2f} GB", flush=True)


def run(tasks: int, spans: bool, folder: Path) -> None:
    encoder, order = StandIn(folder), OrderSettings(adaptive_overlap=True)
    project = span_project(tasks) if spans else relation_project(tasks)
    meter = Meter()
    if isinstance(project, CrowdTable):
        table = project
    else:
        with meter.step("span_table"):
            table = span_table(project)
        with meter.step("merge_answers"):
            paragraphs = [merge_answers(task) for task in project]
        with meter.step("retrain"):
            outcome = retrain(paragraphs, LABELS, None, encoder, SpanSettings())
        print(f"  It read the token vectors of {len(encoder.texts_read):,} texts. {outcome.message}")
    with meter.step("analyse"):
        analysis = analyse(table, encoder, MapSettings())
    with meter.step("write_analysis"):
        write_analysis(analysis, folder / "map")
    with meter.step("Ranker"):
        ranker = Ranker.fit(table, encoder, order, spans=spans, cues=analysis.cues)
        pool = table.items.drop_duplicates("text")
        priorities = ranker.priorities(pool, encoder)
    with meter.step("DuplicateSpacer"):
        DuplicateSpacer().space(pool["text"] + " " + pool["text2"], priorities)
    with meter.step("votes_wanted"):
        votes_wanted(table, order, VOTES)
    print(f"{'all':16}{meter.seconds:8.1f} s for {len(table.items):,} items and {len(table.votes):,} votes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=int)
    parser.add_argument("--spans", action="store_true", help="a span project in place of a relation project")
    given = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        run(given.tasks, given.spans, Path(folder))


if __name__ == "__main__":
    main()

"""Simulated crowds whose truth is known."""

import numpy as np
import pandas as pd

from altlas.corpus.records import CrowdTable, Span
from altlas.corpus.span_votes import SpanTask, span_table

LABELS = ["conjunction", "contrast", "precedence", "result"]
_FILLER = "the people said rain river rose fell prices city road closed school plan failed work home week day"
FILLER = _FILLER.split()


def table_of(votes, texts=None):
    """`votes` are (item, worker, label); `texts` maps an item to its two texts."""
    votes = pd.DataFrame(votes, columns=["item", "worker", "label"])
    rows = [(item, *(texts or {}).get(item, (f"Text of {item}.", ""))) for item in votes["item"].unique()]
    return CrowdTable(pd.DataFrame(rows, columns=["item", "text", "text2"]), votes)


def careful(accuracy):
    return lambda truth, random: truth if random.random() < accuracy else random.choice(LABELS)


def simulate(items=300, votes=3, workers=None, cues=None, seed=0):
    """A table and each item's true label. A cue opens the second text of 70% of its label's items."""
    random = np.random.default_rng(seed)
    workers = workers or {f"w{number}": careful(0.8) for number in range(8)}
    cues = {"precedence": "After"} if cues is None else cues
    truth = pd.Series(random.choice(LABELS, items, p=[0.4, 0.2, 0.2, 0.2]), [f"i{n}" for n in range(items)])
    texts, rows = {}, []
    for item, label in truth.items():
        first, second = (list(random.choice(FILLER, 6)) for _ in range(2))
        if label in cues and random.random() < 0.7:
            second[0] = cues[label]
        texts[item] = " ".join(first), " ".join(second)
        for worker in random.choice(list(workers), votes, replace=False):
            rows.append((item, str(worker), str(workers[worker](label, random))))
    return table_of(rows, texts), truth


def simulate_spans(tasks=80):
    """ "led to" always means result; "since" depends on the words around it. Worker c misses some spans."""
    random = np.random.default_rng(0)
    made = []
    for number in range(tasks):
        before, after = (" ".join(random.choice(FILLER, 5)) for _ in range(2))
        phrase = "led to" if number % 3 == 0 else "since"
        sense = "result" if phrase == "led to" else ("reason", "succession")[number % 2]
        span = Span(len(before) + 1, len(before) + 1 + len(phrase), sense)
        answers = {"a": [span], "b": [span], "c": [span] if number % 4 else []}
        made.append(SpanTask(f"t{number}", f"{before} {phrase} {after}", answers))
    return span_table(made)

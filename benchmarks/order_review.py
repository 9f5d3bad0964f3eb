"""The errors fixed by reviewing a tenth of the items, from the low-confidence queue or at random.

python benchmarks/order_review.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from altlas.cartography.settings import MapSettings
from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from altlas.review.analysis import analyse
from altlas_backend.settings import load_settings


def review(table: CrowdTable, gold: pd.Series, encoder: Encoder, seed: int, rounds: int) -> dict[str, float]:
    """The curator takes each verdict from gold, and every round learns from the verdicts so far."""
    tenth = len(gold) // 10
    analysis = analyse(table, encoder, settings := MapSettings(seed=seed, queue_length=tenth))
    wrong = analysis.items.set_index("item")["label"].ne(gold)
    at_once = wrong[analysis.queues["low-confidence"]["item"]].sum()
    verdicts: dict[str, list[str]] = {}
    for sitting in np.array_split(np.arange(tenth), rounds):
        if verdicts:
            analysis = analyse(table, encoder, settings, gold=verdicts)
        verdicts |= {item: [gold[item]] for item in analysis.queues["low-confidence"]["item"][: len(sitting)]}
    at_random, in_rounds = wrong.mean() * tenth, wrong[list(verdicts)].sum()
    return {
        "reviewed": len(verdicts),
        "random (expected)": at_random,
        "at once": at_once,
        "at once / random": at_once / at_random,
        "in rounds": in_rounds,
        "in rounds / random": in_rounds / at_random,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dataset", default="crowdtruth")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    folder, settings = arguments.data / arguments.dataset, load_settings()
    table = read_crowd(folder / "items.csv", folder / "three-votes" / "votes.csv")
    gold = pd.read_csv(folder / "three-votes" / "gold.csv", dtype=str).set_index("item")["label"]
    encoder = Encoder(settings.encoder, settings.cache)
    rows = [review(table, gold, encoder, seed, arguments.rounds) for seed in range(arguments.seeds)]
    print(pd.DataFrame(rows).agg(["mean", "std"]).T.round(2).to_string())


if __name__ == "__main__":
    main()

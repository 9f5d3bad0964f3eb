"""Adaptive overlap against five fixed votes, by replaying real votes in a random order.

python benchmarks/order_overlap.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from altlas.cartography.ballots import index_votes
from altlas.cartography.consensus import find_consensus
from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.review.ordering.overlap import first_overlap, votes_wanted
from altlas.review.ordering.settings import OrderSettings

FULL_OVERLAP = 5
REPLAYED = 8
GOLD_VOTES = 4
BATCHES = 4


def load(folder: Path, seed: int) -> tuple[CrowdTable, pd.Series]:
    """Votes with their `turn`, and gold: the experts', or else the plurality of the votes not replayed."""
    table = read_crowd(folder / "items.csv", folder / "votes.csv")
    votes = table.votes[~table.votes["label"].str.contains(LABEL_SEPARATOR)].sample(frac=1, random_state=seed)
    votes = votes.assign(turn=votes.groupby("item").cumcount())
    if (folder / "gold.csv").exists():
        gold = pd.read_csv(folder / "gold.csv", dtype=str).set_index("item")["label"]
    else:
        rest = votes[votes["turn"] >= REPLAYED]
        counts = pd.crosstab(rest["item"], rest["label"])
        untied = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) == 1
        gold = counts.idxmax(axis=1)[untied & (counts.sum(axis=1) >= GOLD_VOTES)]
    return CrowdTable(table.items, votes[votes["turn"] < REPLAYED]), gold.sample(frac=1, random_state=seed)


def collected(table: CrowdTable, overlap: pd.Series) -> CrowdTable:
    return CrowdTable(table.items, table.votes[table.votes["turn"] < table.votes["item"].map(overlap)])


def replay(table: CrowdTable, tasks: pd.Index, settings: OrderSettings) -> CrowdTable:
    """Tasks arrive in batches. Each round asks again, until one asks for nothing."""
    overlap = pd.Series(dtype=int)
    for batch in np.array_split(tasks.to_numpy(), BATCHES):
        overlap = pd.concat([overlap, pd.Series(first_overlap(settings, FULL_OVERLAP), batch)])
        overlap = votes_wanted(collected(table, overlap), settings, FULL_OVERLAP)
    while (wanted := votes_wanted(collected(table, overlap), settings, FULL_OVERLAP)).sum() > overlap.sum():
        overlap = wanted
    return collected(table, overlap)


def score(table: CrowdTable, gold: pd.Series) -> dict[str, float]:
    """A tie counts as a draw among its labels."""
    ballots = index_votes(table)
    right = np.array(ballots.labels) == gold[ballots.items["item"]].to_numpy()[:, None]
    leading = ballots.counts == ballots.counts.max(axis=1, keepdims=True)
    likeliest = find_consensus(ballots).posterior.argmax(axis=1)
    return {
        "share of votes": ballots.totals.mean() / FULL_OVERLAP,
        "majority": ((leading & right).sum(axis=1) / leading.sum(axis=1)).mean(),
        "error model": right[np.arange(len(right)), likeliest].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--datasets", nargs="+", default=["rte", "crowdtruth"])
    parser.add_argument("--budgets", nargs="+", type=float, default=[OrderSettings().vote_budget, 0.8])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    rows = {}
    for name in arguments.datasets:
        for seed in range(arguments.seeds):
            table, gold = load(arguments.data / name, seed)
            for votes in (3, 4, FULL_OVERLAP):
                rows[name, f"{votes} fixed", seed] = score(
                    collected(table, pd.Series(votes, gold.index)), gold
                )
            for budget in arguments.budgets:
                settings = OrderSettings(adaptive_overlap=True, max_votes=REPLAYED, vote_budget=budget)
                rows[name, f"adaptive {budget}", seed] = score(replay(table, gold.index, settings), gold)
    print(pd.DataFrame(rows).T.groupby(level=[0, 1]).agg(["mean", "std"]).round(3).to_string())


if __name__ == "__main__":
    main()

"""Examples of rare labels, which a filter on confidence would throw away."""

import pandas as pd

from altlas.review.evidence import Evidence, in_turns, sentences


def rare_label_queue(evidence: Evidence) -> pd.DataFrame:
    """The labels take turns, each with its best-supported item that the model finds hard."""
    rare = evidence.open_items[evidence.rare[evidence.open_items.index]]
    merit = (1 - rare["error_score"]) * (1 - rare["confidence"].fillna(0) / 2)
    scores = evidence.best(in_turns(merit, evidence.ballots.majority), at_least=rare["label"].nunique())
    return evidence.queue(scores, [_reason(evidence, row) for row in scores.index])


def _reason(evidence: Evidence, row: int) -> str:
    label = evidence.ballots.majority[row]
    examples, count = evidence.ballots.label_items[label], len(evidence.items)
    extent = (
        f"this is its only item in {count:,}" if examples == 1 else f"{examples} of {count:,} items have it"
    )
    return sentences(
        f"{evidence.name(label)} is rare: {extent}.",
        evidence.votes(row),
        evidence.confidence(row),
        "Rarity lowers confidence by itself; if the label fits, this is a valuable example.",
    )

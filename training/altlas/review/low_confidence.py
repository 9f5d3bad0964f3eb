"""Items whose label the evidence is most likely to overturn."""

import pandas as pd

from altlas.review.evidence import Evidence, percent, sentences

_MIN_ERROR = 0.25
_RELIABILITY_GAP = 0.1


def low_confidence_queue(evidence: Evidence) -> pd.DataFrame:
    items = evidence.open_items
    if evidence.settings.rank_by == "confidence":
        scores = evidence.best((1 - items["confidence"]).dropna())
    else:
        scores = evidence.best(items["error_score"][items["error_score"] >= _MIN_ERROR])
    return evidence.queue(scores, [_reason(evidence, row) for row in scores.index])


def _reason(evidence: Evidence, row: int) -> str:
    ballots, posterior = evidence.ballots, evidence.consensus.posterior[row]
    label, likeliest = int(ballots.majority[row]), int(posterior.argmax())
    if likeliest == label:
        verdict = f"{evidence.name(label)} is still the likeliest label ({percent(posterior[label])})."
    else:
        grounds = _grounds(evidence, row, label, likeliest)
        verdict = f"{evidence.name(likeliest)} is likelier ({percent(posterior[likeliest])}){grounds}."
    # Under a tie, the item's label is an accident of the alphabet, and so is its confidence.
    if ballots.tied[row]:
        return sentences(evidence.votes(row), verdict)
    rarity = "That label is rare, which by itself lowers confidence." if evidence.rare[row] else ""
    return sentences(evidence.votes(row), verdict, evidence.confidence(row), rarity)


def _grounds(evidence: Evidence, row: int, label: int, likeliest: int) -> str:
    ballots, consensus = evidence.ballots, evidence.consensus
    grounds = []
    entries = evidence.entries_of(row)
    entries = entries[ballots.named[entries]]
    reliability = consensus.reliability[ballots.worker[entries], 0]
    backing, opposing = (reliability[ballots.label[entries] == side] for side in (likeliest, label))
    if len(backing) and len(opposing) and backing.mean() > opposing.mean() + _RELIABILITY_GAP:
        grounds.append(
            f"its {'voter has' if len(backing) == 1 else 'voters have'} the better record "
            f"(reliability {backing.mean():.2f}, against {opposing.mean():.2f} for `{ballots.labels[label]}`)"
        )
    prior = consensus.text_prior
    if prior[row, likeliest] > 2 * prior[row, label]:
        grounds.append("similar items get it more often")
    return f": {', and '.join(grounds)}" if grounds else ""

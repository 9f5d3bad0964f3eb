"""The few plain sentences that open the report. Each says only what the statistics support."""

from altlas.review.analysis import Analysis
from altlas.review.evidence import percent, sentences, some_of


def findings(analysis: Analysis) -> list[tuple[str, str]]:
    """Each finding's headline and detail."""
    found = (find(analysis) for find in (_errors, _confidence, _cues, _agreement, _workers))
    return [finding for finding in found if finding]


def _errors(analysis: Analysis) -> tuple[str, str] | None:
    scores, stats = analysis.items["error_score"], analysis.stats
    if scores.isna().all():
        return None
    queued = len(analysis.queues["low-confidence"])
    ties = f"No label has a majority on {stats['ties']:,} of the items." if stats["ties"] else ""
    start = f"Start with the low-confidence queue, which holds {queued:,}." if queued else ""
    return (
        f"Review is likely to change {(scores > 0.5).sum():,} of {len(scores):,} labels.",
        sentences("This weighs the votes, the workers' records and the texts.", ties, start),
    )


def _confidence(analysis: Analysis) -> tuple[str, str] | None:
    model = analysis.stats["majority_model"]
    causes = {
        cause: model[key]["odds_ratio"]
        for cause, key in (("a rare label", "rare_label_odds"), ("low agreement", "low_agreement_odds"))
        if model[key].get("interval", [0])[0] > 1
    }
    if not causes:
        return None
    odds = " and ".join(f"{ratio:.1f} times the odds of {cause}" for cause, ratio in causes.items())
    return (
        "Low confidence is not the same as error.",
        f"The quarter of items that the model finds hardest has {odds}. Dropping them would lose valid data.",
    )


def _cues(analysis: Analysis) -> tuple[str, str] | None:
    if analysis.cues.empty:
        return None
    top = analysis.cues.iloc[0]
    rich = (analysis.items["cue"] != "").mean()
    return (
        f"A lexical cue points to the label of {percent(rich)} of the items.",
        f"The strongest cue: where {top['wording']}, {percent(top['share'])} of {top['items']:,} items are "
        f"labelled `{top['label']}`. A model can learn such cues in place of the task.",
    )


def _agreement(analysis: Analysis) -> tuple[str, str] | None:
    alpha = analysis.stats["agreement"].get("alpha")
    if alpha is None:
        return None
    # Krippendorff's own thresholds.
    degree = "high" if alpha >= 0.8 else "moderate" if alpha >= 0.667 else "low"
    unanimous = (analysis.items["agreement"][analysis.items["votes"] > 1] == 1).mean()
    return (
        f"Agreement is {degree}: Krippendorff's alpha is {alpha:.2f}.",
        f"Of the items with several votes, {percent(unanimous)} are unanimous.",
    )


def _workers(analysis: Analysis) -> tuple[str, str] | None:
    workers = analysis.workers.sort_values("votes", ascending=False)
    names = {pattern: list(group) for pattern, group in workers["worker"].groupby(workers["pattern"])}
    meanings = {
        "random": "No better than chance",
        "one answer": "Nearly always one answer",
        "noisy": "Often off, with no pattern",
        "differs consistently": "With a consistent reading of their own",
    }
    details = [
        f"{meaning}: {some_of(names[name], 2)}." for name, meaning in meanings.items() if name in names
    ]
    if not details:
        return None
    judged = (workers["pattern"] != "too few votes").sum()
    apart = judged - len(names.get("typical", ()))
    return f"Workers who stand apart: {apart} of the {judged} with enough votes.", sentences(*details)

"""Items whose label can be read off a few words."""

import pandas as pd

from altlas.review.evidence import Evidence, in_turns, percent, sentences


def cue_rich_queue(evidence: Evidence) -> pd.DataFrame:
    """The cues take turns, each with the item that the model learns most easily."""
    audit = evidence.audit
    rich = evidence.open_items[((audit.item_cue >= 0) & ~evidence.ballots.tied)[evidence.open_items.index]]
    strength = audit.cues["weight"].to_numpy(dtype=float)
    merit = (1 + rich["confidence"]) / 2 * strength[audit.item_cue[rich.index]] / strength.max(initial=1e-9)
    scores = evidence.best(in_turns(merit, audit.item_cue))
    queue = evidence.queue(scores, [_reason(evidence, row) for row in scores.index])
    return queue.assign(cue=audit.cues["cue"].to_numpy()[audit.item_cue[scores.index]])


def _reason(evidence: Evidence, row: int) -> str:
    cue = evidence.audit.cues.iloc[evidence.audit.item_cue[row]]
    return sentences(
        f"Where {cue['wording']}, as here, {cue['with_label']} of {cue['items']} items are labelled "
        f"`{cue['label']}` ({percent(cue['share'])}, against "
        f"{percent(evidence.items['label_frequency'][row])} of all items).",
        evidence.votes(row),
        evidence.confidence(row),
        "Check that the label fits this context."
        if evidence.ballots.of_spans
        else "Check that the label rests on more than this wording.",
    )

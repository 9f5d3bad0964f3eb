"""Items whose label can be read off a few words."""

import pandas as pd

from altlas.cartography.wording import BOUNDARY
from altlas.review.evidence import Evidence, in_turns, percent, sentences


def cue_rich_queue(evidence: Evidence) -> pd.DataFrame:
    """The cues take turns, each with the item that the model learns most easily."""
    audit = evidence.audit
    rich = evidence.open_items[((audit.item_cue >= 0) & ~evidence.ballots.tied)[evidence.open_items.index]]
    merit = (
        rich["confidence"].fillna(1) * audit.cues["npmi"].to_numpy(dtype=float)[audit.item_cue[rich.index]]
    )
    scores = evidence.best(in_turns(merit, audit.item_cue))
    queue = evidence.queue(scores, [_reason(evidence, row) for row in scores.index])
    return queue.assign(cue=audit.cues["cue"].to_numpy()[audit.item_cue[scores.index]])


def _reason(evidence: Evidence, row: int) -> str:
    cue = evidence.audit.cues.iloc[evidence.audit.item_cue[row]]
    if evidence.ballots.of_spans:
        place, advice = f"The phrase is “{cue['cue']}”", "Check that it has this sense in this context."
    else:
        place, advice = _place(cue["cue"]), "Check that the label rests on more than this wording."
    return sentences(
        f"{place}: {cue['with_label']} of {cue['items']} such items ({percent(cue['share'])}) are labelled "
        f"`{cue['label']}`, against {percent(evidence.items['label_frequency'][row])} of all.",
        evidence.votes(row),
        evidence.confidence(row),
        advice,
    )


def _place(cue: str) -> str:
    first, _, second = cue.partition(" ")
    if cue == BOUNDARY:
        return "The item has a second text"
    if first == BOUNDARY:
        return f"The second text starts with “{second}”"
    if second == BOUNDARY:
        return f"The first text ends with “{first}”"
    return f"The text has “{cue}”"

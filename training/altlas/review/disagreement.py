"""The queue of every item on which workers differ."""

import pandas as pd


def disagreement_queue(items: pd.DataFrame) -> pd.DataFrame:
    """Takes `Analysis.items`. The least agreement comes first."""
    split = items[items["agreement"] < 1 - 1e-6].sort_values(["agreement", "item"])
    reasons = [
        f"Workers differ{', with no majority' if agreement <= 0.5 else ''}: "
        f"no label has more than {round(agreement * votes, 1):g} of the {votes:g} votes."
        for agreement, votes in zip(split["agreement"], split["votes"], strict=True)
    ]
    return pd.DataFrame({"item": split["item"], "score": 1 - split["agreement"], "reason": reasons})

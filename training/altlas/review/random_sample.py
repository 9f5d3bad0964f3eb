"""The queue of a random sample, whose yield estimates the error rate of all labels."""

import pandas as pd


def random_queue(items: pd.DataFrame, length: int, seed: int) -> pd.DataFrame:
    """Takes `Analysis.items`. An item's draw depends on its id alone, so the sample is stable over rounds."""
    draws = pd.util.hash_array(items["item"].to_numpy(object), hash_key=f"{seed:016d}") / 2**64
    queue = pd.DataFrame(
        {"item": items["item"], "score": draws, "reason": "Drawn at random: nothing is suspected."}
    )
    return queue.nlargest(length, "score")

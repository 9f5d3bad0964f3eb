"""How far the `fast` profile agrees with `paper`, on the shortest items of crowdtruth/three-votes."""

import logging

import pandas as pd
from map_common import arguments, crowd, default_encoder, only, show

from altlas.cartography.settings import MapSettings
from altlas.review.analysis import Analysis, analyse


def agreement(one: Analysis, other: Analysis) -> dict[str, float]:
    row = {
        f"Spearman, {measure} of {name}": getattr(one, name)[measure].corr(
            getattr(other, name)[measure], "spearman"
        )
        for name in ("items", "votes")
        for measure in ("confidence", "variability")
    }
    chosen = {name: (queue["item"], other.queues[name]["item"]) for name, queue in one.queues.items()}
    chosen["hardest quarter"] = tuple(
        analysis.items.nsmallest(len(one.items) // 4, "confidence")["item"] for analysis in (one, other)
    )
    return row | {
        f"overlap, {name} ({len(own)})": own.isin(theirs).mean() for name, (own, theirs) in chosen.items()
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--items", type=int, default=144)
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("altlas").setLevel(logging.INFO)
    table, encoder = crowd(given.data / "crowdtruth", "three-votes/votes.csv"), default_encoder()
    texts = table.items[table.items["item"].isin(table.votes["item"])].set_index("item")["text"]
    table = only(table, texts.str.len().nsmallest(given.items).index.to_series())
    fast, reseeded, paper = (
        analyse(table, encoder, settings)
        for settings in (MapSettings(), MapSettings(seed=1), MapSettings(profile="paper"))
    )
    columns = {"paper": agreement(fast, paper), "fast, another seed": agreement(fast, reseeded)}
    show(f"The fast profile on {given.items} items, against:", pd.DataFrame(columns))
    show("The paper profile's measures", paper.items[["confidence", "variability"]].describe())


if __name__ == "__main__":
    main()

"""The kinds of queue, as curators see them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueueKind:
    title: str
    colour: str
    purpose: str
    on_request: bool = False


QUEUES = {
    "low-confidence": QueueKind(
        "Low confidence",
        "#F4AA2A",
        "Items whose label the votes and the models support least. Check these first.",
    ),
    "rare-label": QueueKind(
        "Rare labels",
        "#9F6CC6",
        "Items with a label that few others have. Rare is not wrong: these are worth keeping.",
    ),
    "cue-rich": QueueKind(
        "Cue-rich",
        "#34988D",
        "Items where a few words give the label away. Check that the whole text supports it.",
    ),
    "ambiguous": QueueKind(
        "Ambiguous",
        "#617ADA",
        "Items that workers or the model read in more than one way. Both readings may hold.",
    ),
    "disagreement": QueueKind(
        "Disagreements", "#CC6FBE", "Every item on which workers differ.", on_request=True
    ),
    "random": QueueKind(
        "Random sample",
        "#8A8A8A",
        "A random sample, which shows the quality of the labels as a whole.",
        on_request=True,
    ),
}

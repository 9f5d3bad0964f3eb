"""Both data maps."""

import logging

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.dynamics import MEASURES, record_dynamics
from altlas.cartography.fine_tuning import FineTunedTrunk
from altlas.cartography.models import AnnotatorModel, FrozenTrunk, MajorityModel, Trunk
from altlas.cartography.settings import MapSettings

_log = logging.getLogger(__name__)


def draw_maps(
    ballots: Ballots, features: Array, encoder_name: str, settings: MapSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measures of each item under the majority model, and of each entry under the annotator model.

    They are missing where a model would have one label to choose from.
    """
    slow = settings.profile == "paper"

    def trunk() -> Trunk:
        return FineTunedTrunk(ballots, encoder_name) if slow else FrozenTrunk(features)

    by_item = pd.DataFrame(np.nan, index=ballots.items.index, columns=MEASURES)
    by_entry = pd.DataFrame(np.nan, index=range(len(ballots.item)), columns=MEASURES)
    if np.count_nonzero(ballots.label_items) > 1:
        _log.info("Training the majority-label model")
        by_item = record_dynamics(
            lambda: MajorityModel(trunk(), ballots), settings.majority_epochs, settings.seed, slow
        )
    if np.count_nonzero(ballots.label_votes) > 1:
        _log.info("Training the annotator model")
        by_entry = record_dynamics(
            lambda: AnnotatorModel(trunk(), ballots, settings.seed),
            settings.annotator_epochs,
            settings.seed,
            slow,
        )
    return by_item, by_entry

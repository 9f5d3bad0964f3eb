"""The `fast` profile's whole analysis of crowdtruth, against the `paper` profile's training alone.

A few steps of each `paper` model are timed, and scaled up to all its epochs.
"""

import resource
import time

import torch
from map_common import arguments, crowd, default_encoder

from altlas.cartography.ballots import index_votes
from altlas.cartography.dynamics import label_probabilities, make_optimiser, train_step
from altlas.cartography.features import item_features
from altlas.cartography.fine_tuning import FineTunedTrunk
from altlas.cartography.models import AnnotatorModel, Classifier, MajorityModel
from altlas.cartography.settings import MapSettings
from altlas.review.analysis import analyse

STEPS = 3


def epoch_seconds(model: Classifier) -> float:
    count, optimiser = len(model.targets), make_optimiser(model)
    warm_up, *batches = torch.randperm(count).split(model.trunk.batch_size(count))[: STEPS + 1]
    train_step(model, optimiser, warm_up)
    started = time.perf_counter()
    for examples in batches:
        train_step(model, optimiser, examples)
        label_probabilities(model, examples)
    return (time.perf_counter() - started) * count / sum(map(len, batches))


def main() -> None:
    table = crowd(arguments(__doc__).parse_args().data / "crowdtruth")
    encoder, settings, ballots = default_encoder(), MapSettings(), index_votes(table)
    item_features(ballots, encoder)  # Fills the cache.
    started = time.perf_counter()
    analyse(table, encoder, settings)
    fast = time.perf_counter() - started
    print(
        f"fast: {fast:.1f} s, peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )

    torch.manual_seed(0)
    trunk = FineTunedTrunk(ballots, encoder.settings.name)
    paper = settings.majority_epochs * epoch_seconds(MajorityModel(trunk, ballots))
    paper += settings.annotator_epochs * epoch_seconds(AnnotatorModel(trunk, ballots, settings.seed))
    print(f"paper: {paper / 3600:.1f} hours, {paper / fast:,.0f} times as long")


if __name__ == "__main__":
    main()

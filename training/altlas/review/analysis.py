"""From a crowd table to data maps, error scores and review queues."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from altlas.cartography.balancing import balance
from altlas.cartography.ballots import Ballots, index_votes
from altlas.cartography.consensus import Consensus, find_consensus
from altlas.cartography.cues import audit_cues
from altlas.cartography.dynamics import regions
from altlas.cartography.features import item_features
from altlas.cartography.maps import draw_maps
from altlas.cartography.settings import MapSettings
from altlas.cartography.text_evidence import text_evidence
from altlas.cartography.wording import cue_candidates
from altlas.cartography.workers import describe_workers
from altlas.corpus.records import CrowdTable
from altlas.corpus.senses import Hierarchy
from altlas.encoding.encoder import Encoder
from altlas.review.ambiguous import ambiguous_queue
from altlas.review.cue_rich import cue_rich_queue
from altlas.review.evidence import Evidence
from altlas.review.low_confidence import low_confidence_queue
from altlas.review.rare_label import rare_label_queue
from altlas.review.span_agreement import span_agreement
from altlas.review.summary import as_json, summarise

__all__ = ["Analysis", "analyse"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """Each frame is the file of the same name that `altlas map` writes."""

    items: pd.DataFrame
    votes: pd.DataFrame
    workers: pd.DataFrame
    cues: pd.DataFrame
    stats: dict[str, Any]
    queues: dict[str, pd.DataFrame]
    texts: pd.DataFrame
    """The input's row for each row of `items`."""


def analyse(
    table: CrowdTable,
    encoder: Encoder,
    settings: MapSettings,
    hierarchy: Hierarchy | None = None,
    *,
    gold: Mapping[str, Collection[str]] | None = None,
) -> Analysis:
    """Maps the items that have votes.

    `hierarchy` (PDTB-3 by default) matters only with `settings.level`. `gold` gives the labels known to
    be right for some items: they are no votes, but they teach the models, and their items are in no queue.
    """
    ballots = index_votes(table, settings.level, hierarchy, gold)
    _log.info("Mapping %d items with %d votes", len(ballots.items), ballots.totals.sum())
    ngrams = cue_candidates(ballots)  # First, so that its passing vocabulary is not held beside the features.
    features = item_features(ballots, encoder)
    by_item, by_entry = draw_maps(ballots, features, encoder.settings.name, settings)

    _log.info("Weighing the votes and looking for cues")
    from_texts = text_evidence(ballots, find_consensus(ballots).posterior, features, ngrams, settings.seed)
    del features
    consensus = find_consensus(ballots, from_texts)
    audit = audit_cues(ballots, ngrams, settings.seed)

    cue_names = np.append(audit.cues["cue"].to_numpy(), "")
    items = _item_table(ballots, by_item, consensus).assign(cue=cue_names[audit.item_cue])
    items = items.join(balance(ballots, audit, settings.seed))
    votes = _vote_table(ballots, by_entry, consensus)
    workers = describe_workers(ballots, consensus, audit)
    evidence = Evidence(items, ballots, consensus, audit, settings)
    doubted = low_confidence_queue(evidence)
    queues = {
        "low-confidence": doubted,
        "rare-label": rare_label_queue(evidence),
        "cue-rich": cue_rich_queue(evidence),
        "ambiguous": ambiguous_queue(evidence, taken=doubted["item"]),
    }
    stats = summarise(evidence, votes, ngrams, encoder.settings.name)
    if ballots.of_spans:
        stats["span_agreement"], by_worker = span_agreement(ballots)
        workers = workers.join(by_worker, on="worker")
    return Analysis(items, votes, workers, audit.cues, as_json(stats), queues, ballots.items)


def _item_table(ballots: Ballots, dynamics: pd.DataFrame, consensus: Consensus) -> pd.DataFrame:
    labels, rows = np.array(ballots.labels, dtype=object), np.arange(len(ballots.items))
    holds = np.where(ballots.gold[rows, ballots.majority], 1, consensus.posterior[rows, ballots.majority])
    return pd.DataFrame(
        {
            "item": ballots.items["item"],
            "label": labels[ballots.majority],
            "votes": ballots.totals,
            "agreement": ballots.agreement,
            "label_frequency": ballots.label_items[ballots.majority] / len(rows),
            **dynamics,
            "region": regions(dynamics),
            "error_score": 1 - holds if len(labels) > 1 else np.nan,
            "suggested_label": labels[
                np.where(holds == 1, ballots.majority, consensus.posterior.argmax(axis=1))
            ],
        }
    )


def _vote_table(ballots: Ballots, dynamics: pd.DataFrame, consensus: Consensus) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": ballots.items["item"].to_numpy()[ballots.item],
            "worker": np.array(ballots.workers, dtype=object)[ballots.worker],
            "label": np.array(ballots.labels, dtype=object)[ballots.label],
            **dynamics,
            "error_score": consensus.vote_error if len(ballots.labels) > 1 else np.nan,
            "weight": ballots.weight,
        }
    )

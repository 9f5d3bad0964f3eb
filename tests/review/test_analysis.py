import json

import pandas as pd
import pytest

from altlas.cartography.settings import MapSettings
from altlas.corpus.records import CrowdTable
from altlas.review.analysis import analyse
from tests.cartography.crowds import careful, simulate, simulate_spans, table_of

QUICK = MapSettings(majority_epochs=4, annotator_epochs=2)


@pytest.fixture(scope="module")
def table():
    """A simulated crowd with a guesser, one item of a lone label, and eight of a rare one."""
    workers = {f"w{number}": careful(0.85) for number in range(6)} | {"guesser": careful(0)}
    table, _ = simulate(300, workers=workers)
    table.votes.loc[:2, "label"] = "exception"
    table.votes.loc[3:26, "label"] = "manner"
    return table


@pytest.fixture(scope="module")
def analysis(table, tiny_encoder):
    return analyse(table, tiny_encoder, QUICK)


def entries(analysis, name):
    return analysis.queues[name].merge(analysis.items, on="item", suffixes=("", "_of_item"))


def test_queues_are_short_and_best_first(analysis):
    assert list(analysis.queues) == ["low-confidence", "rare-label", "cue-rich", "ambiguous"]
    for queue in analysis.queues.values():
        assert 0 < len(queue) <= 300 // 8
        assert queue["item"].is_unique
        assert queue["score"].is_monotonic_decreasing
        assert queue["score"].between(0, 1).all()
        assert not queue["reason"].str.contains(r"wrong|error|mistake|\bnan\b").any()


def test_a_tie_says_no_majority_in_every_queue(analysis):
    queued = pd.concat(entries(analysis, name) for name in analysis.queues)
    tied = queued["agreement"] < 0.5
    assert tied.any()
    assert (queued["reason"].str.contains("no majority") == tied).all()


def test_rare_labels_take_turns_and_are_not_doubted(analysis):
    rare = entries(analysis, "rare-label")
    assert set(rare["label"][:2]) == {"exception", "manner"}
    assert rare.set_index("item")["reason"]["i0"].startswith(
        "`exception` is rare: this is its only item in 300. All 3 votes are for `exception`."
    )
    assert not rare["item"].isin(analysis.queues["low-confidence"]["item"]).any()


def test_cue_rich_entries_have_their_cue(analysis, table):
    rich = entries(analysis, "cue-rich").merge(table.items, on="item")
    assert set(rich["label"]) == {"precedence"}
    assert rich["text2"].str.startswith("After").all()
    assert rich["reason"][0].startswith("Where the second text starts with “after”")


def test_contested_items_are_not_also_doubted(analysis):
    ambiguous = entries(analysis, "ambiguous")
    assert (ambiguous["agreement"] < 1).all()
    assert not ambiguous["item"].isin(analysis.queues["low-confidence"]["item"]).any()


def test_a_seed_gives_the_same_analysis(analysis, table, tiny_encoder):
    again = analyse(table, tiny_encoder, QUICK)
    pd.testing.assert_frame_equal(again.items, analysis.items)
    assert json.dumps(again.stats, allow_nan=False) == json.dumps(analysis.stats)


def test_ranking_by_raw_confidence(table, tiny_encoder):
    analysis = analyse(
        table, tiny_encoder, QUICK.model_copy(update={"rank_by": "confidence", "queue_length": 5})
    )
    assert list(analysis.queues["low-confidence"]["item"]) == list(
        analysis.items.nsmallest(5, "confidence")["item"]
    )


def test_gold_settles_items_and_takes_them_out_of_the_queues(analysis, table, tiny_encoder):
    labels = analysis.items.set_index("item")["label"]
    gold = {queue["item"][0]: [labels[queue["item"][0]], "result"] for queue in analysis.queues.values()}
    gold["i299"] = ["nobody's choice"]
    settled = analyse(table, tiny_encoder, QUICK, gold=gold)
    items = settled.items.set_index("item")
    assert not pd.concat(settled.queues.values())["item"].isin(gold).any()
    assert items["error_score"][list(gold)].tolist() == [0] * (len(gold) - 1) + [1]
    assert items["suggested_label"]["i299"] == "nobody's choice"
    assert items["label"].equals(labels)
    assert settled.workers["gold_votes"].sum() == 3 * len(gold)


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_span_tables(tiny_encoder, profile):
    analysis = analyse(simulate_spans(40), tiny_encoder, QUICK.model_copy(update={"profile": profile}))
    assert set(analysis.queues["cue-rich"]["cue"]) == {"led to"}
    assert analysis.items["confidence"].between(0, 1).all()
    assert analysis.votes["confidence"].between(0, 1).all()
    # c finds 30 of the 40 spans that a and b find: 2 * 100 matches among 220 spans, over the three pairs.
    assert analysis.stats["span_agreement"]["exact_f1"] == pytest.approx(200 / 220, abs=1e-5)


def test_one_label_gives_no_numbers(tiny_encoder):
    analysis = analyse(table_of([(f"i{n}", w, "a") for n in range(40) for w in "xy"]), tiny_encoder, QUICK)
    assert analysis.items[["confidence", "variability", "error_score"]].isna().all(axis=None)
    assert analysis.workers["reliability"].isna().all()
    assert all(queue.empty for queue in analysis.queues.values())
    assert "one label" in analysis.stats["notes"][0]
    assert "not_computed" in analysis.stats["agreement"]


def test_full_agreement_doubts_nothing(tiny_encoder):
    table, _ = simulate(60, workers={name: careful(1) for name in "abc"})
    analysis = analyse(table, tiny_encoder, QUICK)
    assert analysis.queues["low-confidence"].empty
    assert analysis.queues["ambiguous"].empty
    assert analysis.stats["agreement"]["alpha"] == 1
    assert analysis.stats["majority_model"]["low_agreement_odds"] == {
        "not_computed": "no example has low agreement"
    }


def test_without_worker_ids_the_notes_say_what_is_left_out(table, tiny_encoder):
    analysis = analyse(CrowdTable(table.items, table.votes.assign(worker="")), tiny_encoder, QUICK)
    assert analysis.workers.empty
    assert "annotator and annotation embeddings" in analysis.stats["notes"][0]
    assert analysis.votes["error_score"].notna().all()

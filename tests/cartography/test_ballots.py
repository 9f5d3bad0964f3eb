import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.cartography import ballots as module
from altlas.cartography.agreement import krippendorff_alpha
from altlas.cartography.ballots import index_votes, is_rare
from altlas.corpus.records import CrowdTable
from altlas.corpus.senses import Hierarchy
from altlas.errors import InputError
from tests.cartography.crowds import table_of


def test_a_vote_is_shared_among_its_labels_and_ties_go_by_the_alphabet():
    ballots = index_votes(table_of([("x", worker, "Z; b;c") for worker in "123"] + [("x", "4", "Z;b;b")]))
    assert ballots.labels == ["b", "c", "Z"]
    assert ballots.counts.tolist() == [[1.5, 1, 1.5]]
    assert (ballots.totals[0], ballots.majority[0], ballots.tied[0]) == (4, 0, True)


def test_items_without_votes_are_left_out():
    table = table_of([("x", "", "a"), ("y", "", "b"), ("z", "", " ; ")])
    assert list(index_votes(CrowdTable(table.items, table.votes[1:])).items["item"]) == ["y"]
    with pytest.raises(InputError, match="no votes"):
        index_votes(CrowdTable(table.items, table.votes[2:]))


@pytest.mark.parametrize(
    ("level", "counts"),
    [
        (1, {"contingency": 2, "other": 1}),
        (2, {"cause": 2, "other": 1}),
        (3, {"other": 1, "reason": 0.5, "result": 1.5}),
    ],
)
def test_votes_are_counted_at_the_level(level, counts):
    votes = [("x", "", "reason;RESULT"), ("x", "", "Contingency.Cause.Result"), ("x", "", "other")]
    ballots = index_votes(table_of(votes), level)
    assert dict(zip(ballots.labels, ballots.counts[0], strict=True)) == counts
    assert ballots.outside_hierarchy == ["other"]


def test_gold_follows_a_hierarchy_of_ones_own_and_is_no_vote():
    hierarchy = Hierarchy.from_paths([("animal", "cat"), ("plant", "fern")])
    ballots = index_votes(table_of([("x", "", "cat")]), 1, hierarchy, {"x": ["fern"], "gone": ["cat"]})
    assert ballots.labels == ["animal", "plant"]
    assert (ballots.counts.tolist(), ballots.gold.tolist()) == ([[1, 0]], [[False, True]])


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="501 labels"):
        index_votes(table_of([("x", "", f"label {n}") for n in range(501)]))
    monkeypatch.setattr(module, "MAX_CELLS", 3)
    with pytest.raises(InputError, match="past the limit"):
        index_votes(table_of([("x", "", "a"), ("x", "", "b")]))


def test_a_lone_example_is_rare_in_a_small_project():
    assert is_rare(np.array([6, 3, 1]), 0.05).tolist() == [False, False, True]


@given(
    st.lists(
        st.tuples(st.sampled_from("wxyz"), st.just(""), st.sampled_from(["a", "b", "a;b", "a;b;c"])),
        min_size=1,
    )
)
def test_every_vote_counts_once(votes):
    ballots = index_votes(table_of(votes))
    assert ballots.totals.sum() == len(votes) == pytest.approx(ballots.weight.sum())
    assert ((ballots.agreement > 0) & (ballots.agreement <= 1)).all()


def test_alpha_equals_that_of_the_coincidence_matrix():
    # Coincidences: aa 3, ab 1, ba 1, bb 2. Alpha is 1 - (7 - 1) * 2 / (2 * 4 * 3).
    answers = {"x": "aaa", "y": "ab", "z": "bb", "alone": "b"}
    ballots = index_votes(table_of([(item, "", label) for item in answers for label in answers[item]]))
    assert krippendorff_alpha(ballots) == {"alpha": pytest.approx(0.5), "items": 3, "interval": None}

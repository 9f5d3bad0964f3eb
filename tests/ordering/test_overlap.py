import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import CrowdTable, Span
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.review.ordering.overlap import first_overlap, votes_wanted
from altlas.review.ordering.settings import OrderSettings

ADAPTIVE = OrderSettings(adaptive_overlap=True)


def crowd(**labels):
    """Each letter is a vote, by the worker of its place. A space is no vote."""
    votes = [
        (item, f"w{place}", label)
        for item, row in labels.items()
        for place, label in enumerate(row)
        if label != " "
    ]
    items = pd.DataFrame({"item": list(labels), "text": "text", "text2": ""})
    return CrowdTable(items, pd.DataFrame(votes, columns=["item", "worker", "label"]))


def test_off_by_default_every_task_gets_the_full_overlap():
    assert votes_wanted(crowd(x="aa", y="ababab"), OrderSettings(), 5).to_dict() == {"x": 5, "y": 6}
    assert first_overlap(OrderSettings(), 5) == 5


def test_tasks_start_low_but_never_above_the_projects_overlap():
    assert [first_overlap(ADAPTIVE, full) for full in (1, 2, 5)] == [1, 2, 2]


def test_a_settled_task_stops_and_an_open_one_goes_on():
    wanted = votes_wanted(crowd(sure="aaa", also="bbbb", tie="ab", lone="a", new=""), ADAPTIVE, 9)
    assert wanted.to_dict() == {"sure": 3, "also": 4, "tie": 3, "lone": 2}


def test_a_tie_gets_its_vote_whatever_the_budget_up_to_the_most():
    settings = OrderSettings(adaptive_overlap=True, vote_budget=0.1, max_votes=4)
    assert votes_wanted(crowd(x="ab", y="abab", z="aab"), settings, 3).to_dict() == {"x": 3, "y": 4, "z": 3}


def test_a_short_budget_goes_to_the_majority_of_unreliable_workers():
    history = {f"i{n}": "ab"[n % 2] * 3 + "ab"[n // 2 % 2] + "ab"[n // 4 % 2] for n in range(40)}
    table = crowd(**history, careful="aa", careless="   aa")
    budget = (len(table.votes) + 2.5) / (5 * len(table.items))
    settings = OrderSettings(adaptive_overlap=True, vote_budget=budget, settled_at=0.999, max_votes=5)
    assert votes_wanted(table, settings, 5)[["careful", "careless"]].tolist() == [2, 3]


def test_a_span_task_is_open_while_any_of_its_items_is():
    both, one = Span(0, 4, "result"), Span(10, 14, "reason")
    tasks = [
        SpanTask("open", "x" * 20, {"a": [both, one], "b": [both]}),
        SpanTask("settled", "x" * 20, {"a": [both, one], "b": [both, one], "c": [both, one]}),
    ]
    assert votes_wanted(span_table(tasks), ADAPTIVE, 3).to_dict() == {"open": 3, "settled": 3}


def test_no_votes_and_one_label():
    assert votes_wanted(span_table([]), ADAPTIVE, 5).empty
    assert votes_wanted(crowd(x="aa", y="a"), ADAPTIVE, 5).to_dict() == {"x": 2, "y": 2}


@given(st.lists(st.text("abc", min_size=1, max_size=10), min_size=1, max_size=12), st.integers(1, 10))
def test_no_vote_is_taken_back_and_none_is_asked_past_the_most(rows, full_overlap):
    table = crowd(**{f"i{number}": row for number, row in enumerate(rows)})
    for row, wanted in zip(rows, votes_wanted(table, ADAPTIVE, full_overlap), strict=True):
        assert len(row) <= wanted <= min(len(row) + 1, max(len(row), ADAPTIVE.max_votes))

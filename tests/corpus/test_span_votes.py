from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.csv_output import write_csv
from altlas.corpus.records import Span
from altlas.corpus.span_votes import SpanTask, span_table

TEXT = " forty characters, with a leading space."


def table_of(**answers):
    spans = {worker: [Span(*span) for span in drawn] for worker, drawn in answers.items()}
    return span_table([SpanTask("007", TEXT, spans)])


def labels(table):
    return {item: list(votes["label"]) for item, votes in table.votes.groupby("item")}


def test_overlapping_spans_are_one_item_with_the_commonest_boundaries():
    table = table_of(a=[(0, 10, "result")], b=[(0, 10, "reason")], c=[(5, 8, "result")], d=[])
    assert table.items.to_dict("records") == [
        {"item": "007:0-10", "text": TEXT, "text2": "", "task": "007", "start": 0, "end": 10}
    ]
    assert labels(table) == {"007:0-10": ["result", "reason", "result", "none"]}
    assert table.votes["start"].fillna(-1).tolist() == [0, 0, 5, -1]


def test_without_a_majority_the_middle_boundaries_win():
    table = table_of(a=[(5, 8, "x")], b=[(0, 11, "x")], c=[(0, 14, "x")])
    assert list(table.items["item"]) == ["007:0-11"]


def test_a_long_span_does_not_fuse_two_signals():
    table = table_of(a=[(0, 5, "x"), (20, 25, "y")], b=[(0, 30, "z")])
    assert labels(table) == {"007:0-5": ["x", "z"], "007:20-25": ["y", "z"]}


def test_grazing_a_neighbour_is_no_vote_on_it():
    both = [(0, 10, "x"), (12, 22, "y")]
    table = table_of(a=both, b=both, c=[(0, 14, "x")])
    assert labels(table) == {"007:0-10": ["x", "x", "x"], "007:12-22": ["y", "y", "none"]}


def test_a_signal_marked_in_pieces_gets_one_vote():
    table = table_of(a=[(0, 15, "x")], b=[(0, 15, "x")], c=[(0, 10, "y"), (11, 15, "z")])
    assert labels(table) == {"007:0-15": ["x", "x", "y"]}


def test_two_labels_on_one_span_are_one_vote():
    assert labels(table_of(a=[(0, 5, "y"), (0, 5, "x"), (0, 5, "x")])) == {"007:0-5": ["x;y"]}


def test_a_span_past_the_text_is_left_out_and_listed(caplog):
    table = table_of(a=[(30, 99, "x")])
    assert table.items.empty
    assert list(table.votes) == ["item", "worker", "label", "start", "end"]
    assert "007: left out 30-99" in caplog.text


def test_a_written_table_reads_back(tmp_path):
    table = table_of(a=[(0, 5, "x")], b=[])
    write_csv(table.items, tmp_path / "items.csv")
    write_csv(table.votes, tmp_path / "votes.csv")
    read = read_crowd(tmp_path / "items.csv", tmp_path / "votes.csv")
    assert read.items.equals(table.items)
    assert read.votes.equals(table.votes)


spans = st.tuples(st.integers(0, 25), st.integers(1, 15), st.sampled_from("xy")).map(
    lambda drawn: (drawn[0], drawn[0] + drawn[1], drawn[2])
)


@given(st.dictionaries(st.sampled_from("abcde"), st.lists(spans, max_size=4), min_size=2))
def test_items_are_apart_cover_every_span_and_have_one_vote_a_worker(answers):
    table = table_of(**answers)
    places = list(zip(table.items["start"], table.items["end"], strict=True))
    drawn = {span[:2] for own in answers.values() for span in own}
    assert set(places) <= drawn
    assert all(one[1] <= other[0] for one, other in pairwise(places))
    assert all(any(start < place[1] and place[0] < end for place in places) for start, end in drawn)
    assert list(table.votes["worker"]) == list(answers) * len(places)
    assert set(table.votes.dropna()["worker"]) == {worker for worker, own in answers.items() if own}

    backwards = table_of(**{worker: own[::-1] for worker, own in reversed(answers.items())})
    assert sorted(backwards.votes.to_csv(index=False).split()) == sorted(
        table.votes.to_csv(index=False).split()
    )

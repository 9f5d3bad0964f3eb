from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import Span
from altlas.corpus.span_votes import SpanTask
from altlas.spans.merging import merge_answers

TEXT = "It rained. This means that we stay, leaving the road."


def merged(*answers):
    return merge_answers(SpanTask("7", TEXT, {f"w{n}": spans for n, spans in enumerate(answers)})).spans


def test_boundary_disagreement_is_still_agreement_on_a_signal():
    answers = [[Span(11, 21, "result")], [Span(11, 26, "result")], [Span(16, 21, "reason")], []]
    assert merged(*answers) == (Span(11, 21, "result", 0.75),)


def test_a_minority_is_dropped_and_a_tie_is_kept():
    span = Span(36, 43, "result")
    assert merged([span], [], []) == ()
    assert merged([span], []) == (Span(36, 43, "result", 0.5),)
    assert merged([], []) == merged() == ()


def test_a_label_stays_as_it_is_spelled():
    for label in ("none", "cause; effect"):
        assert merged([Span(36, 43, label)]) == (Span(36, 43, label),)


spans = st.builds(
    lambda a, n, s: Span(a, a + n, s), st.integers(0, 40), st.integers(1, 12), st.sampled_from("ab")
)


@given(st.lists(st.lists(spans, max_size=3), max_size=4))
def test_merged_spans_were_drawn_do_not_overlap_and_ignore_the_order_of_workers(answers):
    result = merged(*answers)
    assert result == merged(*reversed(answers))
    assert {(s.start, s.end) for s in result} <= {(s.start, s.end) for answer in answers for s in answer}
    assert all(left.end <= right.start for left, right in pairwise(result))

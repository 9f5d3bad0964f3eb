import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import Span
from altlas_backend.curation.form import ReviewForm
from altlas_backend.curation.records import Entry, Place, in_force, verdict_on
from altlas_backend.label_studio.results import label_result, span_result
from altlas_backend.project.snapshot import Task

TEXT = "It rained. This means we stay. Later on we left."
PLACE = Place(task=1, start=11, end=21)
SAME, OTHER, LONGER = Span(11, 21, "a"), Span(11, 21, "b"), Span(11, 24, "a")


def decide(decision, counts, answer, place=PLACE, at="1"):
    form = ReviewForm(["a", "b", "c"], spans=bool(place.end))
    given = span_result(answer, form.config, TEXT) if place.end else label_result(answer, form.config)
    result = [{"from_name": "verdict", "value": {"choices": [decision]}}, *given]
    entry = Entry(place=place, counts=counts, suggested="a", reason="")
    return form.verdict(entry, "ambiguous", TEXT, {"result": result, "completed_by": 1, "updated_at": at})


@pytest.mark.parametrize(
    ("decision", "counts", "answer", "labels", "corrected"),
    [
        ("keep", {"a": 2, "b": 1}, ["b"], ("a",), False),
        ("keep", {"a": 1, "b": 1}, ["b"], ("b",), True),
        ("correct", {"a": 2, "b": 1}, ["c"], ("c",), True),
        ("correct", {"a": 2, "b": 1}, ["a"], ("a",), False),
        ("both readings hold", {"a": 3, "b": 2, "c": 1}, ["a"], ("a", "b"), False),
        ("both readings hold", {"a": 3, "b": 2}, ["c"], ("a", "c"), False),
        ("exclude", {"a": 1}, ["a"], (), False),
    ],
)
def test_what_a_verdict_on_a_relation_means(decision, counts, answer, labels, corrected):
    verdict = decide(decision, counts, answer, Place(task=1))
    assert (verdict.labels, verdict.spans, verdict.corrected) == (labels, (), corrected)


@pytest.mark.parametrize(
    ("decision", "counts", "answer", "labels", "spans", "corrected"),
    [
        ("keep", {"a": 2, "none": 1}, [], ("a",), (SAME,), False),
        ("keep", {"a": 1, "none": 2}, [SAME], ("none",), (), False),
        ("keep", {"a": 3}, [SAME, Span(31, 39, "c")], ("a",), (SAME, Span(31, 39, "c")), False),
        ("keep", {"a": 1, "b": 1}, [LONGER], ("a",), (LONGER,), True),
        ("correct", {"a": 3}, [], ("none",), (), True),
        ("correct", {"a": 3}, [LONGER], ("a",), (LONGER,), True),
        ("both readings hold", {"a": 2, "b": 1}, [SAME], ("a", "b"), (SAME, OTHER), False),
        ("both readings hold", {"a": 1, "none": 2}, [], ("a", "none"), (SAME,), False),
    ],
)
def test_what_a_verdict_on_a_span_means(decision, counts, answer, labels, spans, corrected):
    verdict = decide(decision, counts, answer)
    assert (verdict.labels, verdict.spans, verdict.corrected) == (labels, spans, corrected)


def test_a_correction_without_a_label_decides_nothing():
    assert decide("correct", {"a": 1}, [], Place(task=1)) is None


def test_a_verdict_follows_its_item_when_the_boundaries_move():
    first = decide("keep", {"a": 2}, [], at="1")
    second = decide("exclude", {"a": 2}, [], Place(task=1, start=16, end=24), at="2")
    assert in_force([second, first]) == {1: [second]}
    assert verdict_on(Place(task=1, start=11, end=15), in_force([first])) == first
    assert verdict_on(Place(task=1, start=21, end=24), in_force([first])) is None


def test_only_new_votes_can_contradict_a_verdict():
    verdict = decide("correct", {"a": 5}, [OTHER])
    assert [verdict.contradicted(now) for now in ({"a": 5}, {"a": 4}, {"a": 6, "b": 1}, {"a": 6})] == [
        False
    ] * 3 + [True]


@given(
    st.text("<>&\"'/ script", min_size=1),
    st.sampled_from(["", "script", "sep script", "script sep"]),
    st.booleans(),
)
def test_text_stays_text_in_a_review_task(text, cue, spans):
    entry = Entry(place=Place(task=1, end=spans), counts={"a": 1}, suggested="a", reason="", cue=cue)
    task = Task(1, {}, text, text, 1, False, 1)
    data = ReviewForm(["a"], spans=spans).data(entry, task, {"context_before": text}, {"link": text})
    tags = re.sub(
        r'</?(p|mark)( style="[^"<>]*")?>|<a href="[^"<>]*" target="_blank">|</a>',
        "",
        data["evidence"] + data["links"],
    )
    assert not set(tags) & set('<>"')

import re
from itertools import pairwise

import pytest

from altlas.corpus.senses import Hierarchy
from altlas.corpus.span_votes import span_table
from altlas_backend.demo import samples
from altlas_backend.demo.samples import relation_samples, span_samples


def test_paragraph_markup_gives_well_formed_spans():
    paragraphs = samples._paragraphs()
    assert len({paragraph.text for paragraph in paragraphs}) == len(paragraphs) > 150
    for paragraph in paragraphs:
        assert not re.search(r"[][|]", paragraph.text)
        for span in paragraph.spans:
            assert re.fullmatch(r"\w+( \w+){0,7}", paragraph.text[span.start : span.end])
            assert Hierarchy.pdtb().path(span.sense)


def test_offsets_count_code_points_after_emoji():
    paragraph = next(paragraph for paragraph in samples._paragraphs() if "🎉" in paragraph.text)
    assert [paragraph.text[span.start : span.end] for span in paragraph.spans] == ["That is why"]


def test_pairs_are_complete_and_their_labels_are_senses():
    pairs = samples._pairs()
    assert not pairs.isna().any(axis=None)
    assert (pairs[["label", "text", "text2"]] != "").all(axis=None)
    assert not pairs.duplicated(["text", "text2"]).any()
    assert all(Hierarchy.pdtb().path(label) for label in pairs["label"])
    assert set(pairs["second_reading"]) <= {"", *pairs["label"]}
    assert (pairs["label"] != pairs["second_reading"]).all()


@pytest.mark.parametrize("seed", range(5))
def test_span_batch_has_three_sound_answers_a_task(seed):
    tasks = span_samples(seed)
    assert {len(task.answers) for task in tasks} == {0, 3}
    assert {name for task in tasks for name in task.answers} == {f"simulated-{n}" for n in range(1, 7)}
    for task in tasks:
        for spans in task.answers.values():
            assert all(0 <= span.start < span.end <= len(task.text) for span in spans)
            assert all(one.end <= other.start for one, other in pairwise(spans))


def test_most_open_paragraphs_hold_a_signal():
    marked = {paragraph.id for paragraph in samples._paragraphs() if paragraph.spans}
    still_open = [task.id in marked for task in span_samples() if not task.answers]
    assert (len(still_open), sum(still_open)) == (60, 50)


def test_span_workers_miss_shift_and_confuse():
    votes = span_table(span_samples()).votes
    drawn = votes[votes["label"] != "none"].groupby("item")
    assert (votes["label"] == "none").sum() > 10
    assert (drawn["end"].nunique() > 1).sum() > 5
    assert (drawn["label"].nunique() > 1).sum() > 5


def test_relation_batch_has_five_votes_a_pair_and_hides_the_labels():
    table = relation_samples()
    assert list(table.items) == ["item", "text", "text2", "context_before", "context_after"]
    assert table.votes.groupby("item")["worker"].nunique().tolist() == [5] * 140
    assert len(table.items) > 180
    assert (table.votes["seconds"] > 0).all()


def test_one_relation_worker_guesses_and_one_prefers_second_readings():
    votes = relation_samples().votes.merge(samples._pairs(), on="item", suffixes=("", "_intended"))
    second = votes["label"] == votes["second_reading"]
    plausible = (second | (votes["label"] == votes["label_intended"])).groupby(votes["worker"]).mean()
    assert plausible["simulated-8"] < 0.3 < 0.6 < plausible.drop("simulated-8").min()
    assert second[votes["second_reading"] != ""].groupby(votes["worker"]).mean()["simulated-7"] > 0.8


def test_samples_follow_their_seed():
    assert span_samples() == span_samples() != span_samples(1)
    assert relation_samples().votes.equals(relation_samples().votes)
    assert not relation_samples().votes.equals(relation_samples(1).votes)


def test_the_span_batch_repeats_phrases_for_the_cue_audit():
    items = span_table(span_samples()).items
    phrases = items.apply(lambda item: item["text"][item["start"] : item["end"]], axis=1)
    assert (phrases.value_counts() >= 5).sum() >= 2

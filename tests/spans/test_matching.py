import pytest

from altlas.corpus.records import Paragraph, Span
from altlas.errors import InputError
from altlas.spans.matching import EXACT, PARTIAL, aligned, score

TEXT = "a b c d e f g h"


def words(first, after, sense="result"):
    return Span(2 * first, 2 * after - 1, sense)


@pytest.mark.parametrize(
    ("gold", "predicted", "exact", "partial"),
    [
        ((0, 3), (0, 3), 1, 1),
        ((0, 3), (0, 2), 0, 1),  # The paper's example.
        ((0, 6), (1, 6), 1, 1),
        ((0, 5), (0, 4), 0, 1),
        ((0, 2), (0, 1), 0, 0),
        ((0, 2), (4, 6), 0, 0),
    ],
)
def test_spans_match_by_word_overlap(gold, predicted, exact, partial):
    paragraphs = [Paragraph("1", TEXT, (words(*gold),))]
    found = [score(paragraphs, [[words(*predicted)]], overlap).matched for overlap in (EXACT, PARTIAL)]
    assert found == [exact, partial]


def test_a_gold_span_is_matched_once():
    gold = [Paragraph("1", TEXT, (words(0, 3), words(5, 6)))]
    scores = score(gold, [[words(0, 2, "reason"), words(0, 3), words(7, 8)]], PARTIAL)
    assert (scores.precision, scores.recall, scores.f1, scores.sense_accuracy) == (1 / 3, 0.5, 0.4, 1)


@pytest.mark.parametrize(
    ("text", "gold", "predicted", "matched"),
    [
        ("After that, we left", (0, 10), (0, 11), 1),
        ("rain—causing—floods", (5, 12), (0, 4), 0),
        ("因此我们离开了", (0, 2), (4, 6), 0),
        ("a , b", (2, 3), (2, 3), 1),
    ],
)
def test_punctuation_parts_words_and_does_not_count(text, gold, predicted, matched):
    assert score([Paragraph("1", text, (Span(*gold, ""),))], [[Span(*predicted, "")]]).matched == matched


def test_predictions_are_found_by_id(caplog):
    one, two = Paragraph("1", TEXT, (words(0, 1),)), Paragraph("2", TEXT, (words(1, 2),))
    assert aligned([one, two], [two, Paragraph("3", "")]) == [(), two.spans]
    assert "1 gold paragraphs have no prediction" in caplog.text
    with pytest.raises(InputError, match="share no id"):
        aligned([one], [two])
    with pytest.raises(InputError, match="another text"):
        aligned([one], [Paragraph("1", "other")])

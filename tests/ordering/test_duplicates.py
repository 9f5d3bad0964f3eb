from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.review.ordering.duplicates import DuplicateSpacer

TEXTS = [
    "The river rose after three days of rain, which is why the council closed the bridge to all traffic.",
    "Prices fell by 4 per cent in March. That led to a wave of cancelled orders among the smaller farms.",
    "She missed the last train home. Two hours later, a neighbour found her asleep in the waiting room.",
    "大雨のため川が増水し、市は橋を通行止めにした。住民は朝まで学校の体育館で過ごした。",
]


def variants(text):
    return [text, text.upper(), f"{text} (AP)", text.replace("the ", "a ", 1).replace("4", "17")]


def test_near_duplicates_are_never_served_in_a_row():
    texts = [variant for text in TEXTS for variant in variants(text)]
    spaced = DuplicateSpacer().space(texts, np.linspace(1, 0, len(texts)))
    kinds = np.argsort(-spaced) // 4
    assert kinds.tolist() == [0, 1, 2, 3] * 4


def test_the_best_of_a_kind_is_its_first():
    spaced = DuplicateSpacer().space([TEXTS[0], TEXTS[0], TEXTS[1]], [0.8, 0.9, 0.0])
    assert np.argsort(-spaced).tolist() == [1, 2, 0]


def test_a_later_slice_remembers_the_earlier_ones():
    spacer = DuplicateSpacer()
    first = spacer.space(TEXTS[:1], [0.0])
    copy, new = spacer.space([TEXTS[0] + " Really.", TEXTS[1]], [1.0, 0.5])
    assert copy < first[0] < new


def test_a_single_task_is_comparable_with_the_pool():
    assert DuplicateSpacer().space(TEXTS[2:3], [0.3]) == DuplicateSpacer().space(TEXTS, [0.9, 0, 0.3, 1])[2]


def test_pairs_that_share_one_sentence_are_not_duplicates():
    pairs = [" ".join(pair) for pair in pairwise(TEXTS[:3])]
    assert DuplicateSpacer().space(pairs, [0, 0]).tolist() == [0.5, 0.5]


def test_thousands_of_copies_keep_distinct_places():
    spaced = DuplicateSpacer().space(["same"] * 3000, np.ones(3000))
    assert (np.diff(spaced) < 0).all()


def test_the_longest_text_is_compared_whole():
    rng = np.random.default_rng(0)
    opening, one, other = (
        "".join(rng.choice(list("abcdefghijklmnop"), size)) for size in (9000, 99000, 99000)
    )
    texts = [opening + one, opening + other, (opening + one) * 2]
    spaced = DuplicateSpacer().space([text[:MAX_TEXT_LENGTH] for text in texts], [0, 0, 0])
    assert (spaced >= 0.5).tolist() == [True, True, False]


def test_a_priority_is_needed_for_each_text():
    with pytest.raises(ValueError, match="shorter"):
        DuplicateSpacer().space(TEXTS, [0.5])


@given(st.lists(st.tuples(st.text(st.characters(exclude_categories=())), st.floats(0, 1))))
def test_any_text_stays_in_range_and_its_copy_follows_it(tasks):
    texts, priorities = [text for text, _ in tasks], [priority for _, priority in tasks]
    spacer = DuplicateSpacer()
    firsts, copies = spacer.space(texts, priorities), spacer.space(texts, priorities)
    assert ((copies > 0) & (copies < 0.5) & (copies < firsts) & (firsts <= 1)).all()

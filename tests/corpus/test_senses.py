import csv

import pytest

from altlas.corpus.senses import Hierarchy
from altlas.errors import InputError

PDTB = Hierarchy.pdtb()


@pytest.mark.parametrize(
    ("label", "path"),
    [
        ("Contingency.Cause.Result", "contingency.cause.result"),
        (" result ", "contingency.cause.result"),
        ("Contingency > Cause > Result", "contingency.cause.result"),
        ("CONTINGENCY.CAUSE", "contingency.cause"),
        ("Temporal", "temporal"),
        ("Arg2-as-detail", "expansion.level-of-detail.arg2-as-detail"),
        ("arg2_as_detail", "expansion.level-of-detail.arg2-as-detail"),
        ("Level-of-detail", "expansion.level-of-detail"),
        ("detail", "expansion.level-of-detail"),
        ("NoRel", "norel"),
        ("expansion.conjunction.conjunction", "expansion.conjunction"),
        ("Contingency.Cause+Belief.Reason+Belief", "contingency.cause+belief.reason+belief"),
        ("Contingency.Cause.Reason+Belief", "contingency.cause+belief.reason+belief"),
        ("Condition + SpeechAct", "contingency.condition+speechact"),
        ("contingency.condition.arg1-as-negcond", "contingency.negative-condition.arg1-as-negcond"),
    ],
)
def test_usual_spellings(label, path):
    assert PDTB.path(label) == tuple(path.split("."))


@pytest.mark.parametrize("label", ["", "PER", "differentcon", "Temporal.Cause", "none"])
def test_unknown_labels_stay_themselves(label):
    assert PDTB.path(label) is None
    assert PDTB.at_level(label, 1) == label


def test_levels():
    assert PDTB.depth == 3
    assert [PDTB.at_level("RESULT", level) for level in (1, 2, 3)] == ["contingency", "cause", "result"]
    assert PDTB.at_level("Contingency.Cause", 2) == "cause"
    assert PDTB.at_level("Contingency.Cause", 3) == "Contingency.Cause"
    assert PDTB.at_level("Expansion.Conjunction", 3) == "conjunction"
    with pytest.raises(InputError, match="no level 0"):
        PDTB.at_level("result", 0)


def test_senses_of_public_corpora_resolve(shared_data):
    own = Hierarchy.from_file(shared_data / "discogem" / "senses.csv")
    for top, middle, leaf in list(csv.reader((shared_data / "discogem/senses.csv").read_text().splitlines()))[
        1:
    ]:
        assert PDTB.path(leaf) == PDTB.path(f"{top}.{middle}.{leaf}")
        assert PDTB.at_level(leaf, 1) == top
        assert [own.at_level(leaf, level) for level in (1, 2, 3)] == [top, middle, leaf]
    rows = csv.DictReader((shared_data / "ted-mdb/expected-spans.csv").read_text().splitlines())
    assert not {row["sense"] for row in rows if row["sense"] and not PDTB.path(row["sense"])}


def test_a_name_under_two_parents_needs_its_path():
    own = Hierarchy.from_paths([("Bird", "Owl"), ("Bird", "Other"), ("Fish", "Other")])
    assert own.depth == 2
    assert own.path("owl") == own.path("Bird.Owl") == ("Bird", "Owl")
    assert own.path("Other") is None
    assert own.at_level("fish.other", 2) == "Fish.Other"
    assert own.at_level("fish.other", 1) == "Fish"


def test_a_child_named_like_its_parent_differs_from_its_siblings():
    own = Hierarchy.from_paths([("Contrast", "Contrast"), ("Contrast", "Concession")])
    assert own.at_level("Contrast.Contrast", 2) == "Contrast.Contrast"
    assert own.at_level("Contrast.Contrast", 1) == own.at_level("Concession", 1) == "Contrast"


def test_punctuation_can_tell_names_apart():
    own = Hierarchy.from_paths([("code", "C"), ("code", "C++"), ("release", "1.2"), ("month", "12")])
    assert [own.at_level(label, 2) for label in ("c", "c++")] == ["C", "C++"]
    assert [own.at_level(label, 1) for label in ("1.2", "12")] == ["release", "month"]


def test_from_file(tmp_path):
    path = tmp_path / "senses.csv"
    path.write_text("My senses\nLevel 1;Level 2;Level 3\nanimal;bird;owl\nAnimal;fish;\nrock;rock;rock\n")
    own = Hierarchy.from_file(path)
    assert [own.path(label) for label in ("owl", "fish", "rock")] == [
        ("animal", "bird", "owl"),
        ("animal", "fish"),
        ("rock",),
    ]


def test_a_gap_in_a_path_is_refused(tmp_path):
    path = tmp_path / "senses.csv"
    path.write_text("level1,level2\nbird,owl\n,wren\n")
    with pytest.raises(InputError, match="line 3: `level1` is empty"):
        Hierarchy.from_file(path)


def test_depth_is_limited():
    with pytest.raises(InputError, match="over 10 levels"):
        Hierarchy.from_paths([list("abcdefghijk")])

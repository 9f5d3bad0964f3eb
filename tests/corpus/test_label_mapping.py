import pytest

from altlas.corpus.label_mapping import map_labels

STARTER = [
    *("result", "reason", "purpose", "condition", "precedence", "succession", "synchronous", "contrast"),
    *(
        "concession",
        "similarity",
        "conjunction",
        "instantiation",
        "detail",
        "manner",
        "substitution",
        "exception",
    ),
]


@pytest.mark.parametrize(
    ("sense", "labels", "label"),
    [
        ("result", ["Contingency", "Contingency.Cause", "RESULT"], "RESULT"),
        ("result", ["Contingency", "Contingency.Cause.Result"], "Contingency.Cause.Result"),
        ("result", ["Contingency", "Contingency.Cause+Belief", "Contingency.Cause"], "Contingency.Cause"),
        ("result", ["Temporal", "Contingency"], "Contingency"),
        ("result", ["reason"], None),
        ("detail", ["Expansion.Level-of-detail"], "Expansion.Level-of-detail"),
        ("detail", ["arg1-as-detail", "arg2-as-detail"], "arg2-as-detail"),
        ("detail", ["arg1-as-detail"], None),
        ("cause", ["reason", "result"], None),
        ("side effect", ["Side_Effect"], "Side_Effect"),
        ("A+", ["A-"], None),
    ],
)
def test_nearest_label(sense, labels, label):
    assert map_labels([sense], labels).get(sense) == label


def test_every_starter_sense_has_a_top_level_class():
    mapping = map_labels(STARTER, ["Temporal", "Contingency", "Comparison", "Expansion"])
    assert list(mapping) == STARTER


@pytest.mark.parametrize("label", ["AltLex", "alt-lex", "signal", "Discourse marker", "DISCOURSE_MARKERS"])
def test_a_generic_label_takes_every_sense(label):
    assert map_labels(STARTER, [label]) == dict.fromkeys(STARTER, label)


def test_altlex_is_preferred_to_connective():
    assert set(map_labels(STARTER, ["Connective", "AltLex"]).values()) == {"AltLex"}


@pytest.mark.parametrize("labels", [[], ["PER"], ["PER", "LOC"], ["PER", "LOC", "MISC"], ["PER", "Other"]])
def test_unrelated_labels_take_none(labels):
    assert map_labels(STARTER, labels) == {}


@pytest.mark.parametrize("rest", ["AltLex", "other"])
def test_the_rest_go_to_a_catch_all(rest):
    assert map_labels(["result", "manner"], [rest, "Cause"]) == {"result": "Cause", "manner": rest}

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.label_mapping import map_labels
from altlas.corpus.records import Span
from altlas.corpus.senses import Hierarchy
from altlas.errors import InputError
from altlas_backend.label_studio.config import parse_config
from altlas_backend.label_studio.results import label_result, read_labels, read_spans, span_result
from altlas_backend.label_studio.templates import SHIPPED, fitted_config, named_config

TEXT = '<Text name="t" value="$body"/>'
LABELS = '<Labels name="l" toName="t"><Label value="AltLex" alias="A"/></Labels>'
CHOICES = '<Choices name="c" toName="t"><Choice value="x"/><Choice value="y"/></Choices>'
JSON = st.recursive(
    st.none() | st.integers(-5, 50) | st.sampled_from(["l", "c", "A", "x", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["from_name", "value", "start", "end", "labels", "choices"]), inner)
    ),
)


def parse(*tags):
    return parse_config(f"<View>{''.join(tags)}</View>")


def test_names_keys_and_aliases_come_from_the_config():
    config = parse(CHOICES, LABELS, TEXT)
    assert (config.spans, config.control, config.target, config.text_keys) == (True, "l", "t", ("body",))
    (region,) = span_result([Span(0, 2, "AltLex")], config, "So it is.")
    assert (region["from_name"], region["to_name"], region["value"]["labels"]) == ("l", "t", ["A"])


def test_context_is_not_an_argument_and_a_flag_is_not_the_answer():
    flag = '<Choices name="flag" toName="t"><Choice value="bad"/></Choices>'
    config = parse(
        '<Text name="k" value="$Context1"/>', TEXT, '<Text name="u" value="$arg.two"/>', flag, CHOICES
    )
    assert (config.control, config.context_keys) == ("c", ("Context1",))
    assert config.texts({"body": "One.", "arg": {"two": 2}}) == ("One.", "2")


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (['<HyperText name="t" value="$t"/>', LABELS], "<HyperText> is not supported"),
        (
            ['<Paragraphs name="t" value="$t"/><ParagraphLabels name="l" toName="t"/>'],
            "<ParagraphLabels> is not",
        ),
        ([TEXT], "no control"),
        ([LABELS], 'points to "t"'),
        (['<Text name="t" value="$t" valueType="url"/>', LABELS], "not an address"),
        (['<Text name="t" value="Read: $t"/>', LABELS], "one field of the task"),
        ([TEXT, '<Labels name="l" toName="t" value="$labels"/>'], "lists no labels"),
        ([TEXT, CHOICES.replace('"x"', '"a;b"')], "Rename it"),
        ([TEXT, '<Text name="u" value="$u"/><Text name="v" value="$v"/>', CHOICES], "two at most"),
        ([TEXT, CHOICES.replace('name="c"', 'name="connective"')], "no sense for 'x', 'y'"),
        (
            [
                TEXT,
                '<Choices name="c" toName="t">',
                *(f'<Choice value="{n}"/>' for n in range(501)),
                "</Choices>",
            ],
            "limit",
        ),
        (
            [
                TEXT,
                '<Taxonomy name="c" toName="t">',
                '<Choice value="a">' * 2000,
                "</Choice>" * 2000,
                "</Taxonomy>",
            ],
            "nested",
        ),
        (["<View>"], "not valid XML"),
    ],
)
def test_an_unsupported_config_is_refused_by_name(tags, cause):
    with pytest.raises(InputError, match=cause):
        parse(*tags)


def test_shipped_configs_name_known_senses():
    spans, senses, connectives = (parse_config(named_config(name)) for name in SHIPPED)
    assert all(Hierarchy.pdtb().path(label) for label in (*spans.labels, *senses.labels))
    assert connectives.labels == senses.labels
    assert map_labels(spans.labels, spans.labels) == {label: label for label in spans.labels}
    assert senses.text_keys == ("text", "text2")
    assert read_labels(label_result(["result"], connectives), connectives) == (["result"], [])


def test_the_connective_table_can_be_replaced(tmp_path):
    (tmp_path / "own.csv").write_text("Connective;Sense\r\nX;cause\r\n\r\ny;cause\r\n")
    xml = "<View>" + TEXT + CHOICES.replace('"c"', '"connective"') + "</View>"
    assert parse_config(xml, tmp_path / "own.csv").labels == ["cause"]


@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters=";"), min_size=1),
        min_size=1,
        unique=True,
    )
)
def test_any_labels_survive_a_fitted_config(labels):
    config = parse_config(fitted_config(labels, spans=False, pair=True, multiple=True, context=[]))
    assert read_labels(label_result(labels, config), config) == (sorted(labels), [])


@given(st.text(), st.text(st.characters(categories=["L", "So"]), min_size=1), st.text())
def test_offsets_are_code_points_in_both_directions(before, phrase, after):
    config, marked = parse(LABELS, TEXT), Span(len(before), len(before + phrase), "AltLex")
    text, _ = config.texts({"body": before + phrase + after})
    result = span_result([marked], config, text)
    assert result[0]["value"]["text"] == phrase
    assert read_spans(result, config, text) == ([marked], [])


@given(JSON, JSON)
def test_any_stored_result_is_read_without_a_crash(result, value):
    for stored in (result, [{"from_name": "l", "value": value}, {"from_name": "c", "value": value}]):
        spans, _ = read_spans(stored, parse(LABELS, TEXT), "Twenty characters ok")
        assert all(0 <= span.start < span.end <= 20 for span in spans)
        assert set(read_labels(stored, parse(CHOICES, TEXT))[0]) <= {"x", "y"}


@given(
    st.sampled_from(SHIPPED), st.integers(0, 3000), st.integers(0, 200), st.text('<>"$/= ,Text', max_size=9)
)
def test_a_damaged_config_is_refused_or_usable(name, at, length, inserted):
    xml = named_config(name)
    with contextlib.suppress(InputError):
        config = parse_config(xml[:at] + inserted + xml[at + length :])
        assert config.labels and 1 <= len(config.text_keys) <= 2

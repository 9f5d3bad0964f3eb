import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.paragraph_files import paragraph_json, read_paragraphs
from altlas.corpus.records import MAX_TEXT_LENGTH, Paragraph, Span
from altlas.errors import InputError


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paragraphs")

    def read(content, name="in.jsonl", labelled=True):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paragraphs(folder / name, labelled=labelled)

    return read


def line(*spans, text="🎉  So\r\nthat is why", **fields):
    return json.dumps({"id": "007", "text": text, "spans": list(spans), **fields}) + "\n"


def test_offsets_count_code_points_of_the_text_as_it_is(read):
    content = line({"start": 7, "end": 18, "text": "that is why", "sense": "result"}, doc=3)
    assert read(content) == [Paragraph("007", "🎉  So\r\nthat is why", (Span(7, 18, "result"),), "3")]


def test_a_file_as_people_save_it(read):
    clean = line({"start": 3, "end": 5, "sense": "result"}) + line(
        {"start": 3, "end": 5, "sense": "result"}, id="8"
    )
    saved = (
        line({"Start": "3", "End": 5.0, "Sense": " Result"})
        + "\n \n"
        + clean.splitlines()[1].replace('"8"', "8")
    )
    assert read("\ufeff" + saved.replace("\n", "\r\n").replace('"text"', '"Text"'), "in.txt") == read(clean)


def test_misplaced_spans_are_left_out_and_listed(read, caplog):
    spans = [{"start": 3, "end": 5}, {"start": 7, "end": 99}, {"start": 8, "end": 12, "text": "that"}]
    assert read(line(*spans))[0].spans == (Span(3, 5, "AltLex"),)
    assert "line 1, 7-99 is no span" in caplog.text
    assert "line 1, 8-12 is 'hat ' and not 'that'" in caplog.text


def test_unlabelled_reading_needs_only_texts(read):
    assert read('{"text": "a", "spans": 1}\n{"text": ""}', labelled=False) == [
        Paragraph("1", "a"),
        Paragraph("2", ""),
    ]
    assert read("", labelled=False) == []


def test_plain_text_is_cut_at_blank_lines_and_not_normalised(read):
    paragraphs = read("\ufeff\r\n One  line.\r\nTwo. \r\n \t\r\n\r\n{Three}", "in.txt", labelled=False)
    assert paragraphs == [Paragraph("1", " One  line.\r\nTwo. "), Paragraph("2", "{Three}")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (line() + "{oops", "line 2: not JSON"),
        (line() + line(), "line 2: the id '007' is on line 1 too"),
        ("[" + line().strip() + "]", "line 1: not a JSON object"),
        ('{"text": "a"}', '"spans" must be a list'),
        ('{"spans": []}', 'no "text"'),
        ('{"text": "a", "Text": "b"}', "stands twice"),
        (line(text=["a"]), '"text" must be a string'),
        (line(text="\ud83c"), "surrogate"),
        (line({"start": 0}), 'a number as its "end"'),
        (line({"start": True, "end": 2}), 'a number as its "start"'),
        (line({"start": 0.5, "end": 2}), "whole numbers"),
        (line({"start": 0, "end": 2, "label": "x"}), 'another key than "sense"'),
        (line(text="a" * (MAX_TEXT_LENGTH + 1)), "the limit is 200,000"),
        ('{"a":' * 60 + "1" + "}" * 60, "nested over 50"),
        ("[" * 100_000, "nested over 50"),
        (b"\n\ncaf\xe9", "line 3: this is not UTF-8"),
        (line().encode("utf-16-le"), "not UTF-8"),
        ("\n", "is empty"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_files_name_their_fault(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_wrong_kind_of_file_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="is not JSON Lines"):
        read("Plain text.", "in.txt")
    with pytest.raises(InputError, match="is a table"):
        read("item,text\n1,a", "in.csv", labelled=False)
    with pytest.raises(InputError, match="No such file"):
        read_paragraphs(tmp_path / "missing.txt", labelled=False)


@given(
    st.text(st.characters(codec="utf-8") | st.sampled_from("\r\n\u2028\x85\ufeff🎉"), min_size=1), st.data()
)
def test_what_is_written_reads_back(read, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    span = Span(start, data.draw(st.integers(start + 1, len(text))), "result", 0.25)
    paragraph = Paragraph("007", text, (span,), "doc")
    assert len(paragraph_json(paragraph).splitlines()) == 1
    assert read(paragraph_json(paragraph)) == [paragraph]


values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 5) | st.floats() | st.text(max_size=3), st.lists, max_leaves=3
)


@given(
    st.lists(
        st.fixed_dictionaries({"start": values, "end": values}, optional={"text": values, "score": values})
    )
)
def test_any_spans_give_a_message_or_fit_their_text(read, spans):
    with suppress(InputError):
        assert all(0 <= span.start < span.end <= 3 for span in read(line(*spans, text="abc"))[0].spans)

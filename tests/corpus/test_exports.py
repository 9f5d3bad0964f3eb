import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from altlas.corpus.records import Paragraph, Span
from altlas.corpus.sources import Marking, read_source
from altlas.errors import InputError
from altlas.spans.merging import merge_answers

TEXT = "🎉 It poured.\r\nThis means mud."
SIGNAL = Span(14, 24, "result")


def span(start=14, end=24, label="result", text=TEXT, **fields):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    return {"from_name": "label", "to_name": "shown", "type": "labels", "value": value | fields}


def choice(*labels, control="sense", kind="choices"):
    return {"from_name": control, "to_name": "b", "type": kind, "value": {kind: list(labels)}}


def answer(worker, *regions, **fields):
    return {"completed_by": worker, "result": list(regions), "ground_truth": False} | fields


def task(number, *answers, **data):
    return {"id": number, "data": data or {"title": "A wet day", "body": TEXT}, "annotations": list(answers)}


def pair(number, *answers):
    return task(number, *answers, text="It poured.", text2="We left.")


SPANS = [
    task(
        7, answer(1, span(), lead_time=2.5), answer(2, span(14, 25)), answer(3), answer(4, was_cancelled=True)
    ),
    task(8, answer(1)),
    task(9, answer(1, was_cancelled=True)),
    task(10, answer(1, span()), answer(5, span(label="reason"), ground_truth=True)),
]
RELATIONS = [
    pair(1, answer(1, choice("NA")), answer({"id": 2, "email": "b@example.com"}, choice("result", "NA"))),
    pair(2, answer(1, choice("Result ")), answer(2, choice("x"), was_cancelled=True), answer(3)),
    pair(3, answer(1, choice("result")), answer(9, choice("reason"), ground_truth=True)),
    pair(4),
]


def rows(frame, *names):
    return list(frame[list(names)].itertuples(index=False, name=None))


def test_span_votes_leave_out_skips_and_ground_truth(write):
    source = read_source([write("export.json", SPANS)])
    table = source.table()
    assert rows(table.votes.fillna({"seconds": 0}), "item", "worker", "label", "seconds") == [
        ("7:14-24", "1", "result", 2.5),
        ("7:14-24", "2", "result", 0),
        ("7:14-24", "3", "none", 0),
        ("10:14-24", "1", "result", 0),
    ]
    assert rows(table.items, "text", "title") == [(TEXT, "A wet day")] * 2
    assert source.gold() == {"10:14-24": ("reason",)}


def test_an_empty_answer_is_a_negative_example_and_a_skip_is_not(write, caplog):
    assert read_source([write("export.json", SPANS)]).paragraphs(merge_answers) == [
        Paragraph("7", TEXT, (Span(14, 24, "result", 2 / 3),)),
        Paragraph("8", TEXT),
        Paragraph("10", TEXT, (Span(14, 24, "reason"),)),
    ]
    assert "nobody annotated (1)" in caplog.text


def test_an_answer_whose_spans_do_not_fit_is_no_negative_example(write, caplog):
    tasks = [
        task(1, answer(1, span())),
        task(2, answer(1, span(14, 99))),
        task(3, answer(1, span(text=" " + TEXT))),
    ]
    assert read_source([write("e.json", tasks)]).paragraphs(merge_answers) == [
        Paragraph("1", TEXT, (SIGNAL,))
    ]
    assert "do not fit their text (2): task 2, 14-99; task 3" in caplog.text


def test_a_quote_with_the_editors_line_break_fits(write):
    region = span(5, 18)
    region["value"]["text"] = "poured.\\nThis"
    source = read_source([write("e.json", [task(1, answer(1, region))])])
    assert source.markings["1"][0].spans == (Span(5, 18, "result"),)


def test_numbers_may_be_text_or_have_a_point(write):
    region = span()
    region["value"] |= {"start": "14", "end": 24.0}
    source = read_source([write("e.json", [task(7.0, answer(1.0, region, lead_time="2.5"))])])
    assert source.markings == {"7": [Marking("1", (SIGNAL,), 2.5)]}


def test_a_renamed_control_makes_no_negative_examples(write):
    tasks = [task(1, answer(1, span()), answer(2, span() | {"from_name": "signal"}))]
    assert read_source([write("e.json", tasks)]).table().votes["label"].tolist() == ["result"] * 2


def test_a_paragraph_with_a_field_called_data_is_no_task(write):
    assert read_source([write("p.jsonl", '{"data": {"a": 1}, "text": "b"}')]).items["text"].tolist() == ["b"]


def test_relation_votes(write, caplog):
    source = read_source([write("export.json", RELATIONS)])
    assert rows(source.table().votes, "item", "worker", "label") == [
        ("1", "1", "NA"),
        ("1", "b@example.com", "NA;result"),
        ("2", "1", "result"),
        ("3", "1", "result"),
    ]
    assert source.items["item"].tolist() == ["1", "2", "3", "4"]
    assert source.gold() == {"3": ("reason",)}
    assert "without a label (1): task 2" in caplog.text


def test_several_ground_truths_are_votes_and_a_verdict_is_not(write):
    imported = [answer(worker, choice("a"), ground_truth=True) for worker in (1, 2)]
    verdict = answer(3, choice("b"), ground_truth=True, import_id=-2023)
    source = read_source([write("e.json", [pair(1, verdict, *imported)])])
    assert source.table().votes["label"].tolist() == ["a", "a"]
    assert source.gold() == {"1": ("b",)}


def test_the_largest_control_is_read_unless_another_is_named(write, caplog):
    flag = choice("unsure", control="flag")
    paths = (["Contingency", "Cause"], ["Temporal"])
    path = write("e.json", [pair(1, *(answer(1, flag, choice(p, kind="taxonomy")) for p in paths))])
    assert read_source([path]).table().votes["label"].tolist() == ["Contingency.Cause", "Temporal"]
    assert "not those to `flag`" in caplog.text
    assert read_source([path], columns=[("label", "Flag")]).table().votes["label"].tolist() == ["unsure"] * 2


def test_connectives_become_senses(write):
    path = write("e.json", [pair(1, answer(1, choice("As a result", control="connective")))])
    assert read_source([path], connectives={"as a result": "result"}).table().votes["label"][0] == "result"


@pytest.mark.parametrize(
    ("data", "columns", "texts"),
    [
        ({"Arg2": "b b", "context": "c c", "Arg1": "a a"}, [], ("a a", "b b")),
        ({"hypothesis": "b b", "premise": "a a"}, [], ("a a", "b b")),
        ({"text": "a b", "arg1": "a", "arg2": "b"}, [], ("a", "b")),
        ({"genre": "news", "post": {"body": "a a"}, "context_before": "c c"}, [], ("a a", "")),
        ({"text": "cut \ud83c"}, [], ("cut \ufffd", "")),
        ({"p": "b b", "q": "a a", "text": "c"}, [("text", "q"), ("text2", "p")], ("a a", "b b")),
    ],
)
def test_the_texts_are_found_without_a_config(write, data, columns, texts):
    source = read_source([write("e.json", [task(1, answer(1, choice("x")), **data)])], columns=columns)
    assert rows(source.items, "text", "text2") == [texts]


def test_loaded_items_keep_their_ids(write):
    tasks = [task(1, item="007", text="a"), task(2, item="7", text="b")]
    assert read_source([write("e.json", tasks)]).items["item"].tolist() == ["007", "7"]


def test_two_exports_of_one_project_double_no_vote(write):
    early, late = write("a.json", [pair(1, answer(1, choice("x")))]), write("b.json", RELATIONS)
    assert read_source([early, late]).table().votes.equals(read_source([late]).table().votes)


def test_tasks_may_stand_one_a_line(write):
    lines = write("e.jsonl", "\ufeff" + "\r\n".join(map(json.dumps, RELATIONS)))
    assert read_source([lines]).table().votes.equals(read_source([write("e.json", RELATIONS)]).table().votes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{"text": "a", "label": "x", "annotator": 1}], "not JSON-MIN"),
        ("[]", "no tasks"),
        ('[\n{"data": {"text": "a"}},\n{"data": ', "line 3: not JSON"),
        ('[{"data":' + "[" * 100_000, "nested too deeply"),
        ([task(1, p="a a", q="b b")], "--column text=NAME"),
        ([task(1, answer(1, {"value": {"hypertextlabels": ["x"]}}))], "task 1: .*<HyperText>"),
        ([task(1, answer(1, {"value": {"paragraphlabels": ["x"]}}))], "<Paragraphs>"),
        ([pair(1, answer(1, choice("a;b")))], "joins labels"),
        ([pair(1, answer(1, choice("a"), ground_truth=True))], "Every answer is ground truth"),
        ([task(1, answer(1), text="a")], "Nobody marked a span"),
        ([pair(1), task(1, text="other")], "other data"),
        ([{"data": {"text": "a"}, "annotations": [3]}], "list of objects"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(write, content, message):
    with pytest.raises(InputError, match=message):
        read_source([write("e.json", content)]).table()


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


JUNK = [None, True, -1, 10**400, 2.5, "", " ", "\ud83c", "7", "²", "labels", [], [[]], [None], {}, {"a": {}}]


@settings(max_examples=150)
@given(st.sampled_from([SPANS, RELATIONS]), st.randoms(use_true_random=True))
def test_damaged_exports_are_read_or_refused(tmp_path_factory, tasks, random):
    tasks = deepcopy(tasks)
    for holder, key in random.sample(list(places(tasks)), 3):
        holder[key] = deepcopy(random.choice(JUNK))
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(tasks))
    with suppress(InputError):
        source = read_source([path])
        table = source.table()
        assert table.items["item"].is_unique
        assert set(table.votes["item"]) <= set(table.items["item"])
        for paragraph in source.paragraphs(merge_answers):
            assert all(0 <= one.start < one.end <= len(paragraph.text) for one in paragraph.spans)

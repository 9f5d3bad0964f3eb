import csv
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.sources import read_source
from altlas.errors import InputError
from altlas.spans.merging import merge_answers

TEXT = (
    ".START\n\nIt poured 🎉. This means mud.\nBut we went.\n\nNothing here.\n\n"
    "The reason we slid was ice, and that is why we fell.\n"
)
RESULT = "Contingency.Cause.Result"


def relation(kind, *pieces, sense=RESULT, note="", shift=0):
    fields = [""] * 34
    signal = ";".join(f"{TEXT.index(p) + shift}..{TEXT.index(p) + len(p) + shift}" for p in pieces)
    fields[0], fields[1], fields[8], fields[14], fields[27] = kind, signal, sense, "8..17", note
    return "|".join(fields) + "\n"


def annotations(shift=0):
    return (
        relation("AltLex", "This means", shift=shift)
        + relation("Explicit", "But", sense="Comparison.Contrast", shift=shift)
        + relation("AltLex", "Nothing", note="Rejected", shift=shift)
        + relation("Implicit")
        + relation("AltLex", "The reason", "was", shift=shift)
        + relation("AltLexC", "that is", "why", shift=shift)
    )


def signals(*paths, **options):
    paragraphs = read_source(paths, **options).paragraphs(merge_answers)
    return [[(p.text[span.start : span.end], span.sense) for span in p.spans] for p in paragraphs]


EXPECTED = [[("This means", RESULT)], [], [("that is why", RESULT)]]


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_bom_and_a_crlf_count_as_one_character(write, caplog, bom, line_end):
    text = write("text.txt", bom + TEXT.replace("\n", line_end))
    pipes = write("notes.txt", bom + annotations(len(bom)).replace("\n", line_end * 2))
    assert signals(text, pipes) == EXPECTED
    assert "discontinuous signals (1): line 9, 'The reason ... was'" in caplog.text


def test_explicit_connectives_on_request(write):
    found = signals(write("t", TEXT), write("a", annotations()), explicit=True)
    assert found[0] == [("This means", RESULT), ("But", "Comparison.Contrast")]


def test_folders_pair_by_name_and_files_by_order(write, tmp_path, caplog):
    for name in ("one", "two"):
        write(f"corpus/raw/{name}", TEXT)
        write(f"corpus/gold/{name}", annotations())
    write("corpus/raw/unread", "Nobody annotated this.")
    assert signals(tmp_path / "corpus") == EXPECTED * 2
    assert "nobody annotated (1)" in caplog.text
    files = [write("a.txt", TEXT), write("x", annotations()), write("b.txt", TEXT), write("y.pipe", "")]
    assert signals(*files) == [*EXPECTED, [], [], []]
    assert read_source(files).items["item"][[0, 3]].tolist() == ["a:1", "b:1"]


def test_one_text_may_have_several_annotation_files(write):
    first, *rest = annotations().splitlines(keepends=True)
    assert signals(write("t", TEXT), write("a", first), write("b", "".join([first, *rest]))) == EXPECTED


@pytest.mark.parametrize(
    ("text", "pipes", "message"),
    [
        (TEXT[:30], annotations(), "line 1: a span ends at 31"),
        (TEXT, annotations(1), "line 1: .*inside a word.*BOM"),
        (TEXT, annotations() + "AltLex|1..2\n", "line 7: .*34 fields"),
        (TEXT, annotations().replace("8..17", "8-17"), "line 1: '8-17' is no span"),
        (TEXT, annotations().replace("Implicit", "Implied"), "line 4: 'Implied'"),
    ],
    ids=["short", "shifted", "fields", "span", "type"],
)
def test_faults_are_named(write, text, pipes, message):
    with pytest.raises(InputError, match=message):
        signals(write("t", text), write("a", pipes))


def test_annotations_need_their_text(write):
    with pytest.raises(InputError, match="TEXT ANNOTATIONS"):
        signals(write("a", annotations()))


@given(st.lists(st.tuples(st.integers(0, 400), st.text("|;.019 \n\r²", max_size=3)), max_size=4))
def test_damaged_annotations_are_read_or_refused(tmp_path_factory, edits):
    pipes = annotations()
    for place, junk in edits:
        pipes = pipes[:place] + junk + pipes[place + len(junk) :]
    paths = [tmp_path_factory.getbasetemp() / name for name in ("damaged.txt", "damaged.pipe")]
    for path, content in zip(paths, (TEXT, pipes), strict=True):
        path.write_bytes(content.encode())
    with suppress(InputError):
        assert all(words == words.strip() != "" for own in signals(*paths) for words, _ in own)


@pytest.mark.parametrize("types", [{"AltLex"}, {"AltLex", "Explicit"}], ids=["altlex", "all"])
def test_ted_mdb_gives_its_expected_spans(shared_data, types):
    folder = shared_data / "ted-mdb"
    with (folder / "expected-spans.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["type"] in types and row["rejected"] == "0"]
    expected = {}
    for row in rows:
        if ";" not in row["span"]:
            place = row["file"].removesuffix(".txt"), int(row["span"].split("..")[0]), row["span"]
            expected.setdefault(place, (place[0], row["text"].strip(), row["sense"]))
    source = read_source(sorted(folder.glob("*/raw")) + sorted(folder.glob("*/ann")), explicit=len(types) > 1)
    found = [
        (p.doc, p.text[s.start : s.end], s.sense) for p in source.paragraphs(merge_answers) for s in p.spans
    ]
    assert len(found) > 40
    assert sorted(found, key=lambda signal: signal[0]) == [expected[place] for place in sorted(expected)]


@pytest.mark.parametrize("separator", [",", ";", "\t", '"|"'])
def test_annotations_that_a_spreadsheet_saved_do_not_pass_for_a_text(write, separator):
    saved = '"' * separator.startswith('"') + annotations().replace("|", separator)
    with pytest.raises(InputError, match=r'line 1: PDTB-3 fields need "\|"'):
        read_source([write("talk.txt", TEXT), write("relations.txt", saved)])

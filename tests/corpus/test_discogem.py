from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.sources import read_source
from altlas.errors import InputError

FIRST, SECOND = "Dr. Fox woke. It poured.", "We left. Nobody minded."
TEXTS = {
    "text": "It poured.",
    "text2": "We left.",
    "context_before": "Dr. Fox woke.",
    "context_after": "Nobody minded.",
}
MAJORITY = f"\ufeffGenre,Itemid,SemClass,Arg1_RawText,Arg2_RawText\nnovel,a, Result, {FIRST},{SECOND}\n"
SPLITS = "itemid,split,10fold_split\r\na,dev,3\r\n"
WIDE = (
    "itemid\tobservations_qa\tmajority_softlabel_qa\targ1\targ2\tsent1\tsent2\n"
    f"a\t3\treason:0; result:0.667; norel:0.333\t{FIRST}\t{SECOND}\tIt poured.\tWe left.\n"
)
ANSWERS = "instance_id\tprolific_id\tlevel-3\n\ufeffa\tw1\tRESULT\na\tw2\tExpansion.Conjunction\na\tw3\t\n"
FULL = (
    "workerid,itemid,arg1,arg2,lev3_conn1,lev3_conn2\n"
    f'w1,a,{FIRST},{SECOND},reason,result\nw2,a,{FIRST},{SECOND},NA,"reason, result"\n'
    f"w3,a,{FIRST},{SECOND},NA,NA\n"
)
RELABELLED = (
    "itemid,arg1_context_en,arg2_context_en,WAWA_free,WAWA_forced,WAWA_dist_forced\n"
    f"a,{FIRST},{SECOND},reason,result,{{'result': 1.0}}\n"
)
HALVES = (
    "itemid_forced,workerid_forced,lev3_forced,itemid_free,workerid_free,lev3_free_step2\n"
    "a,w1,result,a,w7,\"['reason', 'result']\"\na,w2,precedence,,,\nNA,NA,NA,a,w8,reason\n"
)


@pytest.fixture
def read(write):
    def read(*tables, **options):
        return read_source([write(f"{n}.csv", table) for n, table in enumerate(tables)], **options)

    return read


@pytest.mark.parametrize(
    ("tables", "label", "votes"),
    [
        ([MAJORITY], None, [("", "result")]),
        ([WIDE], None, [("", "result"), ("", "result"), ("", "norel")]),
        ([WIDE, ANSWERS], None, [("w1", "result"), ("w2", "conjunction"), ("w3", "norel")]),
        ([FULL], None, [("w1", "result"), ("w2", "reason;result")]),
        ([RELABELLED], None, [("", "result")]),
        ([RELABELLED], "WAWA_free", [("", "reason")]),
        ([RELABELLED, HALVES], None, [("w1", "result"), ("w2", "precedence")]),
        ([RELABELLED, HALVES], "lev3_free_step2", [("w7", "reason;result"), ("w8", "reason")]),
    ],
)
def test_each_layout_gives_the_sentences_and_the_votes(read, tables, label, votes):
    table = read(*tables, SPLITS, columns=[("label", label)] if label else []).table()
    [item] = table.items.to_dict("records")
    assert item.items() >= (TEXTS | {"item": "a", "split": "dev"}).items()
    assert list(zip(table.votes["worker"], table.votes["label"], strict=True)) == votes


@pytest.mark.parametrize("sentences", ["\t", "We left.\tIt poured."])
def test_empty_or_shifted_sentences_are_cut_anew(read, sentences):
    [item] = read(WIDE.replace("It poured.\tWe left.\n", f"{sentences}\n")).items.to_dict("records")
    assert item.items() >= TEXTS.items()


def test_escaped_quotes_are_quotes(read):
    assert read(WIDE.replace("We left.", '\\"Go\\" it was.')).items["text2"][0] == '"Go" it was.'


def test_votes_without_texts_are_kept_with_a_warning(read, caplog):
    assert len(read(ANSWERS).table().votes) == 3
    assert "items without a text" in caplog.text


@pytest.mark.parametrize(
    ("table", "label", "message"),
    [
        (WIDE.replace("\t3\t", "\tmany\t"), None, "line 2: `observations` is 'many'"),
        (WIDE.replace("0.667", "0.2"), None, "add up to 0.53"),
        (WIDE.replace("result:", "result "), None, "not a sense with its share"),
        (MAJORITY + "novel,a,reason,x,y\n", None, "line 3: .*other labels"),
        (ANSWERS + "\tw4\tRESULT\n", None, "line 5: `instance_id` is empty"),
        (RELABELLED, "WAWA_dist_forced", "weights"),
        ("level3\tlevel2\tlevel1\nresult\tcause\tcontingency\n", None, "is a sense hierarchy"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_faults_are_named(read, table, label, message):
    with pytest.raises(InputError, match=message):
        read(table, columns=[("label", label)] if label else [])


@given(
    st.sampled_from([MAJORITY, WIDE, ANSWERS, FULL, RELABELLED, HALVES]),
    st.lists(st.tuples(st.integers(1, 120), st.text(',\t;:"\n9-e[ ', max_size=3)), max_size=3),
)
def test_damaged_tables_are_read_or_refused(tmp_path_factory, table, edits):
    for place, junk in edits:
        table = table[:-place] + junk + table[-place:]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(table.encode())
    with suppress(InputError):
        crowd = read_source([path]).table()
        assert crowd.items["item"].is_unique
        assert set(crowd.votes["item"]) <= set(crowd.items["item"])
        assert "" not in set(crowd.votes["label"])


@pytest.mark.parametrize("genre", ["europarl", "wikipedia"])
def test_the_published_tables_give_the_published_items_and_votes(shared_data, genre):
    folder = shared_data / "discogem"
    known = read_crowd(folder / "distributions/items.csv", folder / "distributions/votes.csv")
    table = read_source([folder / f"native/{genre}_qa_wide.tsv"]).table()
    texts = ["item", "text", "text2"]
    assert len(table.items[texts].merge(known.items[texts])) == 30
    votes = known.votes[known.votes["item"].isin(table.items["item"])]
    assert Counter(table.votes["item"] + table.votes["label"]) == Counter(votes["item"] + votes["label"])

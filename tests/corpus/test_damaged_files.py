"""Whatever a file holds, reading and using it gives a result or an InputError."""

import json
import random
import re
from contextlib import suppress

import pytest

from altlas.corpus.paragraph_files import read_paragraphs
from altlas.corpus.senses import Hierarchy
from altlas.corpus.sources import read_source
from altlas.errors import InputError
from altlas.spans.merging import merge_answers

TEXT = "It rained. This means mud."
SPAN = {"start": 11, "end": 21, "text": "This means"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def export(data, *values):
    results = [[{"from_name": "label", "to_name": "text", "value": value}] for value in values]
    annotations = [
        {"completed_by": {"id": number}, "lead_time": 2.5, "ground_truth": number == 2, "result": result}
        for number, result in enumerate(results)
    ]
    return json.dumps([{"id": number, "data": data, "annotations": annotations} for number in (1, 2)])


SAMPLES = {
    "items and votes": {
        "items.csv": f'item,text,text2,genre\n007,"{TEXT}",So it goes.,news\nb,Sun,,novel\n',
        "votes.tsv": "item\tworker\tlabel\tseconds\n007\tw\tresult;NA\t1,5\nb\t\treason\t\n",
    },
    "a row per vote": {"all.csv": f"item;text;worker;label\na;{TEXT};v;yes\na;{TEXT};w;no\n"},
    "spans as items": {
        "items.csv": f"item,text,task,start,end,doc\na,{TEXT},t,11,21,d\nb,{TEXT},t,0,2,d\n",
        "votes.csv": "item,worker,label,start,end\na,v,result,11,15\na,w,none,,\nb,w,reason,0,2\n",
    },
    "tables as JSON": {
        "items.jsonl": lines({"item": 1, "text": TEXT, "more": {"a": [1]}}),
        "votes.jsonl": lines({"item": 1, "label": ["a", "b"], "seconds": 3}, {"item": "1", "label": "a"}),
    },
    "span lines": {
        "spans.jsonl": lines(
            {"id": "1", "doc": "d", "text": TEXT, "spans": [SPAN | {"sense": "result", "score": 0.5}]},
            {"id": "2", "text": "Sun.", "spans": []},
        )
    },
    "span export": {"export.json": export({"text": TEXT}, *[SPAN | {"labels": ["result"]}] * 3)},
    "pair export": {
        "export.json": export(
            {"arg1": TEXT, "arg2": "So.", "meta": {"item": 1}},
            {"choices": ["a"]},
            {"taxonomy": [["a", "b"]]},
            {"choices": ["b"]},
        )
    },
    "pdtb": {"talk.txt": f"{TEXT}\n\nSun.\n", "talk.pipe": "AltLex|11..15;16..21|||||||Result" + "|" * 25},
    "discogem shares": {
        "wide.csv": "itemid,arg1,arg2,sent1,sent2,observations,majority_softlabel\n"
        f"a,{TEXT},So. Yes.,This means mud.,So.,10,result:0.7; reason:0.3\n",
        "splits.csv": "itemid,split,10fold_split\na,train,1\n",
    },
    "discogem halves": {
        "votes.csv": "itemid_forced,workerid_forced,lev3_forced,itemid_free\na,w,result,a\nNA,NA,NA,a\n",
        "items.csv": f"itemid,arg1_context_en,arg2_context_en,WAWA_forced\na,{TEXT},So.,reason\n",
    },
    "plain text": {"story.txt": f'{TEXT} However, "Dr. No" left.\r\n\r\nSun. And heat.\n'},
    "hierarchy": {"senses.csv": "level1,level2,level3\nanimal,bird,owl\nanimal,fish,\nplant,plant,plant\n"},
}
PIECES = [
    *",;|\"'\t\r\n\0 :.[]{}\\-=²٣ß😀\ufeff\u2028\x1c",
    *(
        "",
        "\n\n",
        "NA",
        "null",
        "true",
        "nan",
        "1e999",
        "-1",
        "0",
        "9" * 30,
        "9" * 5000,
        "[]",
        "{}",
        "\\ud83d",
    ),
    *("item", "text", "text2", "label", "worker", "seconds", "task", "start", "end", "doc", "spans", "id"),
]


def damaged(text, draw):
    tokens = re.findall(r'"[^"\n]*"|\w+|\W' if draw.random() < 0.5 else r"\w+|\W", text)
    for _ in range(draw.choice([1, 1, 2, 4])):
        at, new = draw.randrange(len(tokens) + 1), draw.choice(draw.choice([PIECES, tokens or PIECES]))
        tokens[at : at + draw.choice([0, 1, 1, 1, 3, 30])] = [new]
    return "".join(tokens)


def use(paths):
    """What the commands do with a file. Gives how many of the uses had a result."""
    uses = [
        lambda: (source := read_source(paths)).table() and source.gold(),
        lambda: read_source(paths).paragraphs(merge_answers),
        lambda: read_source(paths, pairs=True),
        lambda: read_paragraphs(paths[0], labelled=True),
        lambda: Hierarchy.from_file(paths[0]).at_level("owl", 2),
    ]
    results = 0
    for one in uses:
        with suppress(InputError):
            one()
            results += 1
    return results


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_files_are_read_or_refused(write, kind):
    files, draw = SAMPLES[kind], random.Random(0)
    assert use([write(name, text) for name, text in files.items()])
    for _ in range(15):
        hit = draw.choice(list(files))
        use([write(name, damaged(text, draw) if name == hit else text) for name, text in files.items()])

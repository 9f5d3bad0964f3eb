"""Verdicts and their effects, against a real Label Studio."""

import json

from tests.live.small_project import read_csv
from tests.live.studio import choice, span, status, verdict


def answer(label):
    return choice(label, target="evidence")


def test_each_verdict_has_its_effect(small, studio, crowd, altlas, tmp_path):
    altlas("queues", "add", "disagreement", "--project", small.id)
    small.sync()
    entries = small.entries("disagreement")
    assert sorted(entries) == small.tasks[16:23]
    keep, correct, both, more, exclude, _, tie = small.tasks[16:23]
    votes_before = {task: studio.tasks(small.id)[task]["annotations"] for task in (keep, correct)}
    studio.decide(entries[keep]["id"], "keep", answer("contrast"))
    changed = studio.decide(entries[correct]["id"], "correct", answer("reason"))
    studio.decide(entries[both]["id"], "both readings hold", answer("result"))
    studio.decide(entries[more]["id"], "ask for more votes", answer("result"))
    studio.decide(entries[exclude]["id"], "exclude", answer("result"))

    after = small.sync()
    truths = [small.truths(task) for task in (keep, correct, both, more, exclude)]
    assert truths == [[["result"]], [["reason"]], [["contrast", "result"]], [], []]
    tasks = studio.tasks(small.id)
    assert (tasks[more]["overlap"], tasks[more]["is_labeled"]) == (5, False)
    for task, before in votes_before.items():
        untouched = [a["updated_at"] for a in tasks[task]["annotations"] if not a["ground_truth"]]
        assert untouched == [annotation["updated_at"] for annotation in before]
    queue = after["queues"]["disagreement"]
    assert (queue["size"], queue["reviewed"], queue["corrected"], queue["yield"]) == (2, 5, 1, 0.2)
    assert after["batch"]["changed"] == 0

    items, votes = small.export(tmp_path / "out")
    assert [
        (items[name]["label"], items[name]["decided_by"]) for name in ("016", "017", "018", "019", "022")
    ] == [
        ("result", "curator"),
        ("reason", "curator"),
        ("contrast;result", "curator"),
        ("result", "majority"),
        ("contrast;reason;result", "tie"),
    ]
    assert "020" not in items and len(votes) == 69
    assert [row["item"] for row in read_csv(tmp_path / "out" / "excluded-items.csv")] == ["020"]
    assert items["017"]["genre"] == "test" and float(items["017"]["weight"]) > 0
    assert len({vote["worker"] for vote in votes}) == 3
    assert not any("example.com" in path.read_text("utf-8") for path in (tmp_path / "out").iterdir())

    studio.call(
        "PATCH", f"/api/annotations/{changed['id']}/", {"result": verdict("correct", answer("contrast"))}
    )
    studio.decide(entries[tie]["id"], "correct", answer("reason"))
    for worker in crowd[3:]:
        worker.annotate(keep, choice("contrast"))
        worker.annotate(both, choice("contrast"))
        worker.annotate(more, choice("contrast"))
    small.sync()
    assert small.truths(correct) == [["contrast"]]
    waiting = [task["data"] for task in studio.order(small.review("disagreement"))]
    assert [data["source_task"] for data in waiting] == [keep, more, small.tasks[21]]
    assert waiting[0]["reason"] == "A curator decided on result, and later votes differ: 2 × contrast."
    assert len(small.entries("disagreement")) == 7
    elsewhere = small.entries("low-confidence")[tie]
    assert elsewhere["is_labeled"] and elsewhere["data"]["reason"].startswith("Decided elsewhere")


def test_only_curators_decide_and_a_deleted_queue_loses_nothing(small, studio, crowd, altlas, monkeypatch):
    altlas("queues", "add", "disagreement", "--project", small.id)
    small.sync()
    entries, (first, second) = small.entries("disagreement"), small.tasks[16:18]
    crowd[0].decide(entries[first]["id"], "correct", answer("reason"))
    given = studio.decide(entries[second]["id"], "keep", answer("result"))
    small.sync()
    crowd[1].call("PATCH", f"/api/annotations/{given['id']}/", {"result": verdict("exclude")})
    small.sync()
    assert (small.truths(first), small.truths(second)) == ([], [["result"]])
    assert not small.entries("disagreement")[first]["is_labeled"], "the curator still gets it"

    monkeypatch.setenv("ALTLAS_CURATORS", f"{studio.email}, {crowd[0].email.upper()}")
    small.sync()
    assert small.truths(first) == [["reason"]]

    studio.call("DELETE", f"/api/projects/{small.review('disagreement')}/")
    assert small.sync()["queues"]["disagreement"]["reviewed"] == 2
    assert sorted(small.entries("disagreement")) == small.tasks[18:23]
    assert small.truths(first) == [["reason"]]


def test_an_entry_that_no_longer_qualifies_drops_to_the_end_and_then_goes(
    small, studio, crowd, altlas, monkeypatch
):
    altlas("queues", "add", "disagreement", "--project", small.id)
    small.sync()
    tie = small.tasks[22]
    assert studio.order(small.review("disagreement"))[0]["data"]["source_task"] == tie
    for annotation in studio.tasks(small.id)[tie]["annotations"][1:]:
        studio.call("DELETE", f"/api/annotations/{annotation['id']}/")
    small.sync()
    last = studio.order(small.review("disagreement"))[-1]["data"]
    assert last["source_task"] == tie and last["reason"].startswith("No longer in this queue")
    monkeypatch.setenv("ALTLAS_ROUNDS__GRACE_HOURS", "0")
    small.sync()
    assert tie not in small.entries("disagreement")
    assert len(studio.versions(small.review("disagreement"))) == 1


def test_ground_truth_scores_workers_and_exclusion_is_reversible(small, studio, crowd, altlas, tmp_path):
    studio.annotate(small.tasks[16], choice("contrast"), ground_truth=True)
    scores = {
        line.split()[0]: line.split()[1:]
        for line in altlas("workers", "list", "--project", small.id).splitlines()
    }
    assert scores[crowd[0].email] == ["24", "1", "0.00", "False"]
    assert scores[crowd[2].email] == ["24", "1", "1.00", "False"]
    assert studio.email not in scores

    assert "has no worker" in altlas("workers", "exclude", "nobody", "--project", small.id, status=2)
    altlas("workers", "exclude", crowd[0].email, "--project", small.id)
    items, votes = small.export(tmp_path / "without")
    assert (len(votes), items["017"]["decided_by"], items["016"]["decided_by"]) == (48, "tie", "ground truth")
    assert len(read_csv(tmp_path / "without" / "excluded-votes.csv")) == 24
    altlas("workers", "include", crowd[0].email, "--project", small.id)
    items, again = small.export(tmp_path / "with")
    assert (len(again), items["017"]["label"]) == (72, "result")
    assert {vote["worker"] for vote in votes} < {vote["worker"] for vote in again}, "pseudonyms are stable"


def test_a_span_can_be_redrawn_and_added(studio, crowd, altlas, tiny, tmp_path):
    text = "🎉 It rained. This means that we stay. Two days later it cleared up. For that reason we left."
    config = """<View><Labels name="label" toName="text"><Label value="result"/><Label value="precedence"/>
        </Labels><Text name="text" value="$text"/></View>"""
    project, (task, empty) = studio.new_project(
        config, [{"text": text}, {"text": "No signal."}], maximum_annotations=4
    )
    agreed = span(text, "For that reason ", "result")
    past_the_end = [{**agreed[0], "value": {"start": 500, "end": 505, "labels": ["result"]}}]
    crowd[0].annotate(task, span(text, "This means that", "result") + agreed)
    crowd[1].annotate(task, span(text, "This means that", "result") + agreed + past_the_end)
    crowd[2].annotate(task, agreed)
    crowd[0].annotate(empty, [])
    altlas("queues", "add", "disagreement", "--project", project)
    altlas("sync", "--project", project)
    found = status(altlas, project)
    assert "Too few spans to train" in found["message"]
    assert "the span 500-505 is not inside the text" in found["problems"]["listed"][0]

    (entry,) = studio.order(found["queues"]["disagreement"]["project"])
    assert "<mark>This means that</mark>" in entry["data"]["evidence"]
    studio.decide(
        entry["id"],
        "correct",
        span(text, "This means", "result") + span(text, "Two days later", "precedence"),
    )
    altlas("sync", "--project", project)
    source = studio.tasks(project)[task]
    (truth,) = [annotation for annotation in source["annotations"] if annotation["ground_truth"]]
    assert [region["value"]["text"] for region in truth["result"]] == [
        "This means",
        "Two days later",
        "For that reason",
    ]
    assert (source["overlap"], source["is_labeled"]) == (5, False), "ground truth takes no worker's place"

    altlas("export", "--project", project, "--out", tmp_path)
    curated, negative = map(json.loads, (tmp_path / "spans.jsonl").read_text().splitlines())
    assert [found["decided_by"] for found in curated["spans"]] == ["curator", "curator", "majority"]
    assert (negative["spans"], negative["workers"]) == ([], 1)

"""The whole loop: a real Label Studio, the backend with the real encoder, and people in Chromium.

With SCREENSHOTS=docs/images it also takes the pictures of the guides.
"""

import json
import os
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from altlas_backend.demo.processes import backend, free_port
from altlas_backend.demo.samples import span_samples
from altlas_backend.label_studio.templates import named_config
from tests.live.browser import label_all_tasks, log_in, submit
from tests.live.studio import PASSWORD, eventually, span, status

AUTH = "altlas:a secret"
AWKWARD = (
    "👩‍👩‍👧 The cafe\u0301  in 北京 flooded on Monday.\r\nFor that reason, the owners kept it shut all week. "
    "Two days later, the street was dry again."
)
OWN_CONFIG = """<View><Labels name="{}" toName="body"><Label value="Contingency.Cause" alias="why"/></Labels>
<Text name="body" value="$passage" granularity="word"/></View>"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ALTLAS_AUTH", AUTH)
    home = tmp_path / "altlas-home"
    home.mkdir()
    configure(home, batch_size=1000)
    return home


def configure(home, quiet_seconds=3600, **rounds):
    lines = [f"{name} = {value}" for name, value in rounds.items()]
    (home / "settings.toml").write_text(
        "\n".join(["[rounds]", "blind_share = 0", f"{quiet_seconds = }", *lines])
    )


def picture(page, name, address=None):
    if folder := os.environ.get("SCREENSHOTS"):
        if address:
            page.goto(address)
        page.wait_for_timeout(6000)  # Until the notices have faded.
        page.screenshot(path=Path(folder) / f"{name}.png")


def highlighted(page):
    return page.locator(".htx-highlight")


def test_three_rounds(studio, crowd, browser, altlas, home):
    samples = [sample for sample in span_samples() if sample.answers]
    texts = [AWKWARD, *(sample.text for sample in samples)]
    project, tasks = studio.new_project(
        named_config("altlex-spans"),
        [{"text": text} for text in texts],
        title="AltLex spans",
        maximum_annotations=3,
    )

    def served(version):
        return lambda: studio.project(project)["model_version"] == version

    with backend(home, free_port(), {}) as server:
        server.wait_until_up()
        for _twice in range(2):
            altlas("connect", "--project", project, "--backend-url", server.url)
        assert len(studio.call("GET", "/api/webhooks/", project=project)) == 1
        pages = [log_in(browser, studio.url, worker.email, PASSWORD) for worker in crowd[:2]]

        # Before any annotation there are pre-labels, on the right words, and an order.
        eventually(lambda: len({task["id"] for task in studio.order(project)}) == len(tasks))
        pages[0].goto(f"/projects/{project}/data?task={tasks[0]}")
        expect(highlighted(pages[0])).to_have_text(["For that reason", "Two days later"])
        top = studio.order(project)[0]["id"]

        # Round 1, after a full batch: two workers in the browser, and simulated ones through the API.
        simulated = [(task, sample) for task, sample in zip(tasks[1:], samples, strict=True) if task != top][
            :45
        ]
        configure(home, batch_size=2 + 3 * len(simulated))
        assert label_all_tasks(pages[0], project)["id"] == top
        submit(pages[0])
        assert label_all_tasks(pages[1], project)["id"] == top
        _, held = submit(pages[1])
        for task, sample in simulated:
            for worker, marked in zip(crowd[2:], sample.answers.values(), strict=True):
                regions = [region for one in marked for region in span_at(sample.text, one)]
                worker.annotate(task, regions, lead_time=20)
        eventually(served("altlas-1"))
        first = status(altlas, project)
        assert (first["connection"], first["last_error"], first["problems"]["count"]) == ("ok", None, 0)
        assert httpx.get(first["report"]).status_code == 401
        assert "Pre-labels and anchoring" in httpx.get(first["report"], auth=tuple(AUTH.split(":"))).text

        # A task that was open across the round can still be submitted.
        annotation, _ = submit(pages[1])
        assert annotation["task"] == held["id"] and annotation["parent_prediction"]

        curator = log_in(browser, studio.url, studio.email, PASSWORD)
        picture(curator, "projects", "/projects/")
        review = first["queues"]["low-confidence"]["project"]
        entry = label_all_tasks(curator, review)
        assert entry["id"] == studio.order(review)[0]["id"]
        expect(curator.get_by_text(entry["data"]["reason"]).first).to_be_visible()
        expect(curator.locator("mark")).to_be_visible()
        expect(curator.get_by_role("link", name="Open the source task")).to_be_visible()
        picture(curator, "span-review")

        # Round 2, on request, with the queue of all disagreements. Then a verdict of each kind, by its key.
        altlas("queues", "add", "disagreement", "--project", project)
        eventually(served("altlas-2"))
        review = status(altlas, project)["queues"]["disagreement"]["project"]
        entry, decided = label_all_tasks(curator, review), {}
        for key, decision in enumerate(
            ["keep", "correct", "both readings hold", "ask for more votes", "exclude"], 1
        ):
            expect(curator.locator(".lsf-htx-richtext").last).to_contain_text(entry["data"]["text"][-40:])
            expect(curator.locator("input[name=keep]")).not_to_be_checked()
            curator.keyboard.press(str(key))
            expect(curator.locator(f'input[name="{decision}"]')).to_be_checked()
            if decision == "correct":
                redraw(curator, entry["data"]["text"].split()[-1].strip('.”"?!'))
            decided[decision] = entry["data"]["entry"]["place"]
            _, entry = submit(curator)

        def source(decision):
            return studio.call("GET", f"/api/tasks/{decided[decision]['task']}/")

        def truths(decision):
            return [found["result"] for found in source(decision)["annotations"] if found["ground_truth"]]

        eventually(lambda: status(altlas, project)["queues"]["disagreement"]["reviewed"] == 5)
        eventually(lambda: not source("ask for more votes")["is_labeled"])
        assert [len(truths(decision)) for decision in ("keep", "correct", "both readings hold")] == [1, 1, 1]
        last_word = source("correct")["data"]["text"].split()[-1].strip('.”"?!')
        assert last_word in [region["value"]["text"] for region in truths("correct")[0]]
        assert status(altlas, project)["batch"]["changed"] == 0, "ground truth is no vote"

        # Round 3, after a quiet period, with no grace for what is old.
        configure(home, batch_size=1000, quiet_seconds=1, grace_hours=0)
        crowd[0].annotate(tasks[0], span(AWKWARD, "For that reason", "result"))
        eventually(lambda: studio.versions(project).keys() == {"altlas-3"} and served("altlas-3")())
        third = status(altlas, project)
        for queue in filter(lambda queue: queue["project"], third["queues"].values()):
            entries = studio.tasks(queue["project"]).values()
            places = [frozenset(task["data"]["entry"]["place"].items()) for task in entries]
            assert len(places) == len(set(places))
            assert not [
                t for t in entries if not t["is_labeled"] and t["data"]["entry"]["place"] in decided.values()
            ]

        # Started tasks come first, so finish them; then the stream follows the new order.
        newcomer = studio.sign_up("newcomer@example.com")
        while (task := newcomer.next_task(project))["total_annotations"]:
            newcomer.annotate(task["id"], [])
        assert task["id"] == next(t["id"] for t in studio.order(project) if not t["total_annotations"])

        # A config with its own names, which are changed before the first annotation.
        own, _ = studio.new_project(OWN_CONFIG.format("first"), [{"passage": AWKWARD}])
        altlas("connect", "--project", own, "--backend-url", server.url)
        eventually(lambda: status(altlas, own)["last_round"])
        studio.call("PATCH", f"/api/projects/{own}/", {"label_config": OWN_CONFIG.format("signal")})
        eventually(lambda: studio.project(own)["model_version"] == "altlas-1")
        label_all_tasks(pages[0], own)
        expect(highlighted(pages[0])).to_have_text(["For that reason"])
        redraw(pages[0], "flooded")
        with pages[0].expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST"):
            pages[0].get_by_role("button", name="Submit").first.click()
        altlas("export", "--project", own, "--out", home / "out")
        exported = json.loads((home / "out" / "spans.jsonl").read_text("utf-8"))
        assert [AWKWARD[one["start"] : one["end"]] for one in exported["spans"]] == [
            "flooded",
            "For that reason",
        ]
        assert "Traceback" not in server.log.read_text() and studio.token not in server.log.read_text()


def span_at(text, marked):
    value = {
        "start": marked.start,
        "end": marked.end,
        "text": text[marked.start : marked.end],
        "labels": [marked.sense],
    }
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": value}]


def redraw(page, word):
    """Adds a span on the last occurrence of a word, with the mouse."""
    page.locator(".lsf-label").first.click()
    x, y = page.locator(".lsf-htx-richtext").last.evaluate(
        """(text, word) => {
            const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
            const range = document.createRange();
            text.scrollIntoView();
            for (let node; (node = walker.nextNode()); ) {
                const at = node.data.lastIndexOf(word);
                if (at >= 0) { range.setStart(node, at); range.setEnd(node, at + word.length); }
            }
            const box = range.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        word,
    )
    page.mouse.move(x - 5, y)
    page.mouse.down()
    page.mouse.move(x + 5, y, steps=3)
    page.mouse.up()
    expect(highlighted(page).filter(has_text=word).last).to_be_visible()

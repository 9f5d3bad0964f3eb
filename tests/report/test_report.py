import json
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from altlas.cartography.settings import MapSettings
from altlas.corpus.records import CrowdTable
from altlas.report.output import write_analysis
from altlas.report.section import Section
from altlas.review.analysis import analyse
from tests.cartography.crowds import careful, simulate, simulate_spans, table_of

QUICK = MapSettings(majority_epochs=3, annotator_epochs=2)
HOSTILE = '</script><img src=x onerror="window.broken=1"><a href="x">{{7*7}}</a>'

DEGENERATE = {
    "one vote": table_of([("x", "", "a")]),
    "one label": table_of([(f"i{n}", worker, "a") for n in range(40) for worker in "xy"]),
    "one majority": table_of([(f"i{n}", w, "b" if w == "z" else "a") for n in range(40) for w in "xyz"]),
    "ten items": simulate(10)[0],
    "full agreement": simulate(40, workers={name: careful(1) for name in "abc"})[0],
    "all labels differ": table_of([(f"i{n}", "x", f"label {n}") for n in range(40)]),
    "no text": table_of(
        [(f"i{n}", "", "ab"[n % 2]) for n in range(40)], {f"i{n}": ("", "") for n in range(40)}
    ),
    "one span": simulate_spans(1),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """An offline page. A script error or a request for anything but the report fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1300, "height": 1200})
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def analysis(tiny_encoder):
    table, _ = simulate(150)
    items = table.items.assign(item="=" + table.items["item"], text=HOSTILE + table.items["text"])
    votes = table.votes.assign(item="=" + table.votes["item"]).replace(
        {"precedence": "<b>x</b>", "w1": HOSTILE}
    )
    return analyse(CrowdTable(items, votes), tiny_encoder, QUICK)


def test_the_report_in_a_browser(analysis, page, tmp_path):
    extra = Section(HOSTILE, HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE]}))
    write_analysis(analysis, tmp_path, task_url=lambda item: f"/task/{item}", sections=[extra])
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#map-by-label .scatterlayer .point")).to_have_count(150)
    expect(page.locator("#map-by-label .legend")).to_contain_text("<b>x</b>")
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    for drawn in ("#boxes-annotator .box", "#npmi-raw image", "#reliability .point"):
        assert page.locator(drawn).count()

    page.fill("#search", "=i149")
    expect(page.locator("#shown")).to_have_text("1 of 150 points")
    page.evaluate("() => { window.open = (url) => { window.opened = url } }")
    point = page.locator("#map-by-label .scatterlayer .point")
    point.hover(force=True)
    expect(page.locator("#tooltip")).to_contain_text(analysis.texts["text"][149])
    point.click(force=True)
    assert page.evaluate("window.opened") == "/task/=i149"
    assert page.locator("img, a[href=x]").count() == 0

    page.fill("#search", "")
    page.select_option("#model", "annotator")
    expect(page.locator("#shown")).to_have_text("450 of 450 points")
    with page.expect_download() as download:
        page.click("[data-figure=map-by-label]")
    svg = ElementTree.parse(download.value.path())
    assert len(svg.findall(".//{*}path[@class='point plotly-customdata']")) == 450

    area = page.locator("#map-by-label .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 5, area["y"] + 5)
    page.mouse.down()
    page.mouse.move(area["x"] + 100, area["y"] + 100, steps=3)
    page.mouse.up()
    expect(page.locator("#shown")).not_to_have_text("450 of 450 points")
    page.wait_for_timeout(500)  # Or the release of the drag counts as the first click.
    page.mouse.dblclick(area["x"] + 50, area["y"] + 50, delay=30)
    expect(page.locator("#shown")).to_have_text("450 of 450 points")


def test_ids_stay_text_in_spreadsheets_and_links(analysis, tmp_path):
    write_analysis(analysis, tmp_path, task_url=lambda item: "javascript:alert(12345)")
    assert pd.read_csv(tmp_path / "items.csv")["item"][0] == "'=i0"
    assert "alert(12345)" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_says_what_could_not_be_computed(name, tiny_encoder, page, tmp_path):
    write_analysis(analyse(DEGENERATE[name], tiny_encoder, QUICK), tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    text = page.locator("main").text_content()
    assert "Not computed: " in text
    assert not {"nan", "nan%", "nan.", "inf", "none."} & set(text.lower().split())


def test_change_since_the_last_batch(analysis, tmp_path):
    def report():
        write_analysis(analysis, tmp_path, previous=tmp_path)
        return (tmp_path / "report.html").read_text()

    assert "no earlier map" in report()
    items = pd.read_csv(tmp_path / "items.csv")[10:]
    items.loc[10:11, "label"] = "earlier"
    items.to_csv(tmp_path / "items.csv", index=False)
    assert "New items: 10. Items gone: 0. Changed majority labels: 2." in report()

    (tmp_path / "stats.json").write_text(json.dumps({"format_version": 2}))
    assert "a newer altlas wrote it" in report()
    (tmp_path / "stats.json").write_text("{")
    assert "could not be read" in report()

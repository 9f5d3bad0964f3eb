"""Label Studio in Chromium."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # Label Studio's pages name outside hosts, and none may be contacted.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=[only_loopback])
        yield browser
        browser.close()


def log_in(browser, url, email, password):
    page = browser.new_context(base_url=url, viewport={"width": 1280, "height": 720}).new_page()
    page.set_default_timeout(PATIENCE)
    page.goto("/user/login/", wait_until="domcontentloaded")
    page.fill("#email", email)
    page.fill("#password", password)
    with page.expect_navigation(wait_until="commit"):
        page.press("#password", "Enter")
    return page


def label_all_tasks(page, project):
    """Presses the button, and gives the task that it opens."""
    page.goto(f"/projects/{project}/data")
    with page.expect_response(lambda response: "id=next_task" in response.url) as opened:
        page.get_by_role("button", name="Label All Tasks").first.click()
    expect(page.get_by_role("button", name="Submit").first).to_be_visible()
    return opened.value.json()


def submit(page):
    """Submits the open task, and gives the stored annotation and the next task."""
    with (
        page.expect_response(lambda response: "id=next_task" in response.url) as opened,
        page.expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST") as saved,
    ):
        page.get_by_role("button", name="Submit").first.click()
    assert saved.value.status == 201, saved.value.text()
    return saved.value.json(), opened.value.json()

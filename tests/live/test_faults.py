"""What happens to servers in a campaign. Label Studio, the server and its worker are real processes."""

import errno
import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

from tests.live.campaign import Backend, Campaign
from tests.live.relay import relay_to
from tests.live.small_project import CONFIG, read_csv, tiny_settings
from tests.live.studio import choice, eventually

PREDICTIONS = r"POST /api/projects/{}/import/predictions"
NO_ROOM = re.compile("No space left|disk has room")  # Whether a file or the store was first to fail.


@pytest.fixture(scope="module")
def relay(studio):
    with relay_to(studio.url) as running:
        yield running


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    """A small file system of its own, where this user may mount one."""
    folder = tmp_path_factory.mktemp("disk")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", folder], capture_output=True)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def environment(relay, personal_token, tiny_encoder_folder):
    return tiny_settings(tiny_encoder_folder) | {
        "LABEL_STUDIO_URL": relay.url,
        "LABEL_STUDIO_API_KEY": personal_token,
        "ALTLAS_ROUNDS__BATCH_SIZE": "1",
        "ALTLAS_ROUNDS__QUIET_SECONDS": "0",
        "ALTLAS_ROUNDS__GRACE_HOURS": "0",
    }


@pytest.fixture(scope="module")
def server(disk, environment):
    with ExitStack() as running:
        started = Backend(disk, environment, running)
        started.start()
        yield started


@pytest.fixture
def new_campaign(small, crowd, server, studio, monkeypatch):
    monkeypatch.setenv("ALTLAS_HOME", str(server.home))
    yield Campaign(small, crowd, server)
    studio.http.delete(f"/api/projects/{small.id}/")
    assert "Traceback" not in server.child.log.read_text()


@pytest.fixture
def campaign(new_campaign):
    new_campaign.connect()
    new_campaign.settle()
    return new_campaign


def test_a_kill_at_each_stage_of_a_round_costs_nothing(new_campaign, server, relay):
    campaign = new_campaign

    def kill_after(request, process, cause=lambda: None):
        killed = relay.after(request, server.kill_server if process == "server" else server.kill_worker)
        cause()
        assert killed.wait(120), f"the round never came to {request}"
        if process == "server":
            server.start()
        assert campaign.predict()

    # Each restart gets one stage further.
    kill_after(r"GET /api/tasks/.*fields=all", "worker", campaign.connect)
    eventually(lambda: "training on" in server.child.log.read_text(), pause=0.01)
    server.kill_worker()
    kill_after(r"POST /api/projects/$", "worker")
    kill_after(r"POST /api/projects/\d+/import\?", "server")
    kill_after(PREDICTIONS.format(r"\d+"), "worker")
    kill_after(PREDICTIONS.format(campaign.id), "worker")
    kill_after(r"PATCH /api/ml/", "worker")
    campaign.check_whole()

    kill_after(r"POST /api/tasks/\d+/annotations/", "server", campaign.decide)
    kill_after(rf"DELETE /api/projects/{campaign.id}/model-versions/", "worker")
    campaign.check_whole()


def test_a_full_disk_stops_rounds_but_not_predictions(campaign, disk, altlas):
    if not disk.is_mount():
        pytest.skip("this user may not mount a file system to fill")
    before = campaign.served()
    with (
        campaign.store.exclusive(),
        pytest.raises(OSError) as full,
        (disk / "filler").open("wb", 0) as filler,
    ):
        while True:
            filler.write(bytes(2**20))
    assert full.value.errno == errno.ENOSPC
    try:
        campaign.vote()
        campaign.decide()
        assert campaign.predict() == before
        assert campaign.studio.next_task(campaign.id)["predictions"]
        assert NO_ROOM.search(altlas("sync", "--project", campaign.id, status=2))

        # Now there is room for the store, but not for a version.
        with (disk / "filler").open("r+b") as filler:
            filler.truncate(filler.seek(-500_000, 2))
        assert NO_ROOM.search(altlas("sync", "--project", campaign.id, status=2))
        assert NO_ROOM.search(campaign.small.status()["last_error"]["message"])
        assert campaign.predict() == campaign.served() == before
    finally:
        (disk / "filler").unlink()
    campaign.check_whole()


def test_label_studio_dies_in_a_round_and_comes_back(campaign, relay, studio_server):
    campaign.decide()
    campaign.settle()
    died = relay.after(PREDICTIONS.format(campaign.id), studio_server.kill)
    try:
        campaign.vote()
        assert died.wait(120)
        assert "Cannot reach Label Studio" in eventually(lambda: campaign.store.get("error"))["message"]
        assert campaign.predict()
    finally:
        studio_server.start()
    campaign.check_whole()


def test_repeated_webhooks_and_an_expired_access_token_go_unnoticed(campaign, server, relay):
    logged, relayed = len(server.child.log.read_text()), len(relay.requests)
    expired = relay.after(r"GET /api/tasks/.*fields=all", lambda: relay.expired.add(relay.last_token))
    event = {"action": "ANNOTATION_CREATED", "project": {"id": campaign.id}, "annotation": campaign.vote()}
    for _again in range(30):
        httpx.post(f"{server.url}/webhook", json=event).raise_for_status()
    campaign.check_whole()
    assert expired.is_set() and sum(line.endswith(" 401") for line in relay.requests[relayed:]) == 1
    assert campaign.served() == "altlas-2" and "next try" not in server.child.log.read_text()[logged:]


def test_configs_edited_in_the_middle_of_a_project(campaign, server, studio):
    def edit(config):
        studio.call("PATCH", f"/api/projects/{campaign.id}/", {"label_config": config})

    campaign.decide()
    campaign.settle()
    before = campaign.served()
    (server.home / "settings.toml").write_text("[rounds]\nbatchsize = 5")
    assert campaign.predict() == before
    (server.home / "settings.toml").unlink()

    edit(CONFIG.replace("</Choices>", '<Choice value="purpose"/></Choices>'))
    eventually(lambda: campaign.served() != before)
    assert '"purpose"' in studio.project(campaign.small.review("low-confidence"))["label_config"]
    campaign.vote()
    campaign.check_whole()


def test_a_deleted_project_can_be_exported_and_disturbs_no_other(
    campaign, relay, studio, altlas, server, tmp_path
):
    campaign.decide()
    campaign.settle()
    deleted = relay.after(
        r"GET /api/tasks/.*fields=all", lambda: studio.call("DELETE", f"/api/projects/{campaign.id}/")
    )
    campaign.vote()
    assert deleted.wait(120)
    other, (task,) = studio.new_project(CONFIG, [{"text": "Another project."}])
    altlas("connect", "--project", other, "--backend-url", server.url)
    studio.annotate(task, choice("result"))
    eventually(lambda: studio.project(other)["model_version"] == "altlas-1")

    assert "`altlas export` writes the copy" in campaign.small.status()["connection"]
    altlas("export", "--project", campaign.id, "--out", tmp_path)
    assert len(read_csv(tmp_path / "votes.csv")) == 73
    (decided,) = [row for row in read_csv(tmp_path / "items.csv") if row["decided_by"] == "curator"]
    assert (decided["item"], decided["label"]) == ("022", "reason")


def test_sync_racing_the_worker(campaign, relay, environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-m", "altlas_backend", "sync", "--project", str(campaign.id)]
    with campaign.store.exclusive():
        # Both wait behind this lock, with a vote and a verdict to act on.
        sync = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        campaign.vote()
        campaign.decide()
        assert any("waiting for the work that is running" in line for line in sync.stderr)
    said = sync.communicate(timeout=120)[1]
    assert sync.returncode == 0, said
    campaign.check_whole()
    assert campaign.served() == "altlas-2"

import os
import secrets
from contextlib import ExitStack

import pytest

from altlas_backend.demo.processes import free_port, label_studio
from tests.command_line import run_command
from tests.live.browser import chromium, chromium_path
from tests.live.small_project import SmallProject, tiny_settings
from tests.live.studio import OWNER, PASSWORD, Studio


class StudioServer:
    def __init__(self, folder, running):
        self.token, self._running = secrets.token_hex(20), running
        self._arguments = folder, free_port(), OWNER, PASSWORD, self.token

    def start(self):
        self.child = self._running.enter_context(label_studio(*self._arguments))
        self.child.wait_until_up()

    def kill(self):
        self.child.process.kill()
        self.child.process.wait()


@pytest.fixture(scope="session")
def studio_server(tmp_path_factory):
    with ExitStack() as running:
        server = StudioServer(tmp_path_factory.mktemp("label-studio"), running)
        server.start()
        yield server


@pytest.fixture(scope="session")
def studio(studio_server):
    return Studio(studio_server.child.url, studio_server.token)


@pytest.fixture(scope="session")
def personal_token(studio):
    return studio.session("/user/login/", studio.email).post("/api/token/").raise_for_status().json()["token"]


@pytest.fixture(scope="session")
def crowd(studio):
    return [studio.sign_up(f"worker{number}@example.com") for number in range(5)]


@pytest.fixture
def browser():
    if not chromium_path():
        if os.environ.get("CI"):
            pytest.fail("Chromium is not installed")
        pytest.skip("install Chromium, or name it in the variable CHROMIUM")
    with chromium() as started:
        yield started


@pytest.fixture
def altlas(studio, monkeypatch, capsys):
    """Runs a command in this process, and gives its output: standard error if it is expected to fail."""
    monkeypatch.setenv("LABEL_STUDIO_URL", studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.token)

    def run(*arguments, status=0):
        output = run_command(arguments, capsys, status)
        return output.err if status else output.out

    return run


@pytest.fixture
def tiny(tiny_encoder_folder, monkeypatch):
    for name, value in tiny_settings(tiny_encoder_folder).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def small(studio, crowd, altlas, tiny):
    return SmallProject.create(studio, crowd, altlas)

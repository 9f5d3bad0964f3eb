import os
import secrets
import sys

import pytest

from altlas_backend.cli.main import main
from altlas_backend.demo.processes import free_port, label_studio
from tests.live.browser import chromium, chromium_path
from tests.live.small_project import SmallProject
from tests.live.studio import OWNER, PASSWORD, Studio


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    token = secrets.token_hex(20)
    with label_studio(tmp_path_factory.mktemp("label-studio"), free_port(), OWNER, PASSWORD, token) as server:
        server.wait_until_up()
        yield Studio(server.url, token)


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
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["altlas", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        output = capsys.readouterr()
        assert ended.value.code == status, output.err
        return output.err if status else output.out

    return run


@pytest.fixture
def tiny(tiny_encoder_folder, monkeypatch):
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))
    monkeypatch.setenv("ALTLAS_ENCODER__INT8", "false")
    monkeypatch.setenv("ALTLAS_ENCODER__THREADS", "1")


@pytest.fixture
def small(studio, crowd, altlas, tiny):
    return SmallProject.create(studio, crowd, altlas)

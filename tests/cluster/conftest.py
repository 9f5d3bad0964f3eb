import os
import signal
from unittest.mock import patch

import pytest

from altlas.cluster import pool
from tests.cluster.two_nodes import two_nodes
from tests.command_line import run_command


@pytest.fixture(scope="module")
def cluster():
    """The address of a running cluster."""
    on_termination = signal.getsignal(signal.SIGTERM)  # Ray sets its own.
    patient = patch.object(pool, "_FREEING_SECONDS", 60)  # Each test needs both CPUs back from the last.
    with two_nodes() as (address, joining), patch.dict(os.environ, joining), patient:
        yield address
    signal.signal(signal.SIGTERM, on_termination)


@pytest.fixture
def altlas(monkeypatch, capfd, tmp_path, tiny_encoder_folder):
    """Runs a command, and gives all that the process printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))
    monkeypatch.setenv("ALTLAS_SPANS__TAGGERS", "1")
    monkeypatch.setenv("ALTLAS_SPANS__EPOCHS", "2")
    monkeypatch.setenv("ALTLAS_SPANS__ITERATIONS", "1")

    def run(command, status=0, home="home"):
        monkeypatch.setenv("ALTLAS_HOME", str(tmp_path / home))
        return run_command(command.split(), capfd, status)

    return run

import os
import signal
import sys
from unittest.mock import patch

import pytest

from altlas.cluster import pool
from altlas_backend.cli.main import main
from tests.cluster.two_nodes import two_nodes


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
        monkeypatch.setattr(sys, "argv", ["altlas", *command.split()])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capfd.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return run

"""Getting the encoder, from an empty Hugging Face cache."""

import multiprocessing
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import pytest

from altlas.errors import InputError
from altlas_backend.demo.processes import free_port
from tests.installing.hub import fingerprint, hub, run_altlas


@pytest.fixture(scope="module")
def machine(tmp_path_factory, inputs):
    """A process of its own, since the hub's client reads its variables once. Its hub's port is closed."""
    port, home = free_port(), tmp_path_factory.mktemp("machine")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith(("HF_", "ALTLAS_", "LABEL_STUDIO_"))]:
                patch.delenv(name)
            patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port}")
            patch.setenv("HF_HOME", str(home / "huggingface"))
            patch.setenv("ALTLAS_HOME", str(home / "altlas"))
            process.submit(os.chdir, inputs).result()
        yield SimpleNamespace(port=port, home=home, call=lambda *call: process.submit(*call).result())


def test_a_downloaded_model_needs_no_hub(machine, tiny_encoder_folder):
    with hub(machine.port, tiny_encoder_folder) as asked:
        assert machine.call(fingerprint, "tests/kept") == fingerprint(str(tiny_encoder_folder))
        assert all("tests/kept" in path for path in asked), "a fresh process sends no telemetry"
        asked.clear()
        assert machine.call(fingerprint, "tests/kept") == fingerprint(str(tiny_encoder_folder))
        assert not asked


@pytest.mark.parametrize("command", ["tag plain.txt", "map items.csv votes.csv --out offline", "serve"])
def test_without_a_network_it_names_the_model_and_the_way_out(machine, command):
    status, message = machine.call(run_altlas, command.split())
    assert status == 2
    assert "hf download FacebookAI/roberta-base" in message and "ALTLAS_ENCODER__NAME" in message
    assert "Retrying" not in message and "Traceback" not in message


def test_damaged_weights_are_downloaded_again(machine, tiny_encoder_folder):
    with hub(machine.port, tiny_encoder_folder):
        whole = machine.call(fingerprint, "tests/damaged")
        (weights,) = machine.home.glob("huggingface/hub/*damaged/snapshots/*/model.safetensors")
        weights.write_bytes(weights.read_bytes()[:1000])
        assert machine.call(fingerprint, "tests/damaged") == whole


def test_a_name_that_the_hub_lacks_is_not_blamed_on_the_network(machine, tmp_path):
    with hub(machine.port, tmp_path), pytest.raises(InputError, match=r"'tests/typo' could not be loaded"):
        machine.call(fingerprint, "tests/typo")


def test_a_folder_never_calls_the_hub(machine, tiny_encoder_folder, inputs):
    shutil.copytree(tiny_encoder_folder, inputs / "partial", ignore=shutil.ignore_patterns("*.safetensors"))
    with hub(machine.port, tiny_encoder_folder) as asked, pytest.raises(InputError, match="partial"):
        machine.call(fingerprint, "partial")
    assert not asked


def test_a_folder_may_be_named_from_the_home_folder(tiny_encoder_folder, monkeypatch):
    monkeypatch.setenv("HOME", str(tiny_encoder_folder.parent))
    assert fingerprint(f"~/{tiny_encoder_folder.name}") == fingerprint(str(tiny_encoder_folder))

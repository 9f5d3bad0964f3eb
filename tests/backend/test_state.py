"""The store, the schedule, the blind control and the settings."""

import sqlite3
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files

import pytest

from altlas.errors import InputError
from altlas_backend.project.blind import interleave
from altlas_backend.project.store import FORMAT, Store, StoreError
from altlas_backend.project.versions import KEPT_VERSIONS, Version, activate, kept_versions, part_folder
from altlas_backend.serving.schedule import seconds_until_round
from altlas_backend.settings import RoundSettings, load_settings
from tests.full_disk import files_end_at


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, "1.2")


@pytest.fixture
def settings_file(tmp_path):
    (tmp_path / "altlas-home").mkdir()
    return tmp_path / "altlas-home" / "settings.toml"


def test_a_newer_store_is_refused(store, tmp_path):
    with closing(sqlite3.connect(store.folder / "state.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(InputError, match="Upgrade altlas"):
        Store(tmp_path, "1.2")


def test_on_a_full_disk_many_read_the_store_at_once_and_a_write_is_refused(store, tmp_path):
    store.set(version=7)

    def read_then_write(_turn):
        opened = Store(tmp_path, "1.2")
        with pytest.raises(StoreError, match="disk has room"):
            opened.set(version=8)
        return opened.get("version")

    with files_end_at(0), ThreadPoolExecutor(6) as threads:
        assert list(threads.map(read_then_write, range(120))) == [7] * 120
    store.set(version=9)
    assert store.get("version") == 9


def test_a_task_is_claimed_once_for_a_version(store):
    assert store.claim(1, [1, 2]) == [1, 2]
    assert store.claim(1, [2, 3]) == [3]
    assert store.claim(2, [2]) == [2]


def test_old_versions_leave_the_disk_but_a_model_in_use_stays(store):
    for number in range(1, 20):
        for part in ("maps", "model"):
            part_folder(store, number, part).mkdir(parents=True)
        activate(store, Version(number, model=1, maps=number))
    recent = list(range(20 - KEPT_VERSIONS, 20))
    assert [version.number for version in kept_versions(store)] == [0, *recent]
    assert sorted(int(folder.name) for folder in store.folder.glob("versions/*")) == [1, *recent]
    assert [part.name for part in (store.folder / "versions" / "1").iterdir()] == ["model"]


@pytest.mark.parametrize(
    ("state", "wait"),
    [
        ({"last_round": None}, 0),
        ({}, None),
        ({"requested": True}, 0),
        ({"pending": 9, "changed_at": 990}, 50),
        ({"pending": 10, "changed_at": 990}, 0),
        ({"pending": 1, "changed_at": 900}, 0),
    ],
)
def test_a_round_is_due_after_a_batch_a_quiet_period_or_the_button(store, state, wait):
    store.set(**{"last_round": {"at": 1}} | state)
    assert seconds_until_round(store, RoundSettings(batch_size=10, quiet_seconds=60), now=1000) == wait


def test_blind_tasks_are_spread_evenly_through_the_order():
    priorities = interleave({task: (task / 90) ** 8 for task in range(90)}, range(100, 110), seed=1)
    order = sorted(priorities, key=priorities.get, reverse=True)
    assert [sum(task >= 100 for task in order[start : start + 10]) for start in range(0, 100, 10)] == [1] * 10


def test_a_projects_table_wins_over_the_environment_and_that_over_the_file(settings_file, monkeypatch):
    settings_file.write_text(
        "[rounds]\nbatch_size = 1\nextra_votes = 7\n[projects.3.rounds]\nbatch_size = 3\n"
    )
    assert load_settings().rounds.batch_size == 1
    monkeypatch.setenv("ALTLAS_ROUNDS__BATCH_SIZE", "2")
    assert [load_settings(number).rounds.batch_size for number in (2, 3)] == [2, 3]
    assert load_settings(3).rounds.extra_votes == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[rounds]\nbatchsize = 1", "rounds.batchsize"),
        ("[rounds]\nblind_share = 10", "less than or equal to 1"),
        ("[projects.3.encoder]\nlayers = 2", "may set only"),
        ('auth = "hush"', "USER:PASSWORD"),
        ("[rounds", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(settings_file, text, cause):
    settings_file.write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        load_settings(3)
    assert "hush" not in str(refusal.value)


def test_the_shipped_settings_are_the_defaults(settings_file):
    defaults, shipped = load_settings(), (files("altlas_plugin_config") / "settings.toml").read_text("utf-8")
    settings_file.write_text(shipped, "utf-8")
    assert load_settings().model_dump() == defaults.model_dump()
    assert tomllib.loads(shipped)["rounds"].keys() == RoundSettings.model_fields.keys()

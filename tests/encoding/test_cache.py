import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from altlas.encoding import _cache
from altlas.encoding._cache import Cache, Worth
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from tests.full_disk import files_end_at


def put(cache, number, worth=Worth.TOKENS, size=5000):
    cache.put({b"%d" % number: (worth, {"numbers": np.full(size, number, np.int32)})})


def held(cache, numbers):
    found = {number: cache.get(b"%d" % number, Worth.TOKENS) for number in numbers}
    assert all((arrays["numbers"] == number).all() for number, arrays in found.items() if arrays)
    return [number for number, arrays in found.items() if arrays]


def disk_use(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def test_a_full_cache_drops_the_oldest_of_least_worth(tmp_path):
    cache = Cache(tmp_path, 300_000)
    put(cache, 0, Worth.POOLED)
    put(cache, 1, Worth.LABELLED_TOKENS)
    put(cache, 2)
    cache.get(b"2", Worth.LABELLED_TOKENS)
    for number in range(3, 60):
        put(cache, number)
    kept = held(cache, range(60))
    assert kept[:3] == [0, 1, 2]
    assert kept[3:] == list(range(kept[3], 60))
    assert 8 <= len(kept) <= 15


def test_the_cap_holds_for_all_files_after_each_write(tmp_path):
    draw = random.Random(0)
    for cap in (5_000_000, 400_000):  # A lower cap shrinks what is there.
        caches = [Cache(tmp_path, cap) for _ in range(2)]
        for number in range(60):
            put(draw.choice(caches), number, size=draw.choice([10, 5000, 60_000, 500_000]))
            assert disk_use(tmp_path) <= cap
            draw.choice(caches).get(b"%d" % number, Worth.LABELLED_TOKENS)
            assert disk_use(tmp_path) <= cap
        assert held(caches[0], range(60))


def test_an_entry_larger_than_the_cap_pushes_nothing_out(tmp_path):
    cache = Cache(tmp_path, 300_000)
    put(cache, 1)
    put(cache, 2, size=100_000)
    assert held(cache, [1, 2]) == [1]


@pytest.mark.parametrize("room", [0, 5000, 40_000, 150_000])
@pytest.mark.parametrize("warm", [False, True])
def test_a_full_disk_stops_no_encoding(tiny_encoder, tmp_path, monkeypatch, room, warm):
    texts = [f"The river rose {number} times. " * 5 for number in range(40)]
    expected = [one.vectors.tobytes() for one in tiny_encoder.tokens(texts)]
    encoder = Encoder(EncoderSettings(name=tiny_encoder.settings.name), tmp_path)
    warnings = []  # The limit holds for the file that takes a test's log too.
    monkeypatch.setattr(_cache.logger, "warning", lambda *message: warnings.append(message))
    list(encoder.tokens(texts[: 5 * warm]))
    with files_end_at(room):
        found = [one.vectors.tobytes() for one in encoder.tokens(texts, labelled=True)]
    assert found == expected
    assert len(warnings) == 1

    list(encoder.tokens(texts))  # With room again, the cache fills.
    encoder._trunk = None
    assert [one.vectors.tobytes() for one in encoder.tokens(texts)] == expected


@pytest.mark.parametrize("held_up", ["database", "lock file"])
def test_a_process_that_hangs_on_to_the_cache_is_waited_for_once(tmp_path, monkeypatch, held_up):
    monkeypatch.setattr(_cache, "_WAIT_SECONDS", 0.01)
    other, cache, lock = Cache(tmp_path, 10**7), Cache(tmp_path, 10**7), FileLock(tmp_path / "vectors-1.lock")
    put(other, 0)
    other._connection.execute("BEGIN IMMEDIATE") if held_up == "database" else lock.acquire()
    put(cache, 1)
    other._connection.rollback()
    lock.release()
    put(cache, 2)
    cache._resting_until = 0
    put(cache, 3)
    assert held(cache, range(4)) == [0, 3]


def test_a_cache_that_is_deleted_while_in_use_starts_afresh(tmp_path):
    cache = Cache(tmp_path, 10**7)
    put(cache, 1)
    for file in tmp_path.iterdir():
        file.unlink()
    put(cache, 2)
    put(cache, 3)
    assert held(Cache(tmp_path, 10**7), [1, 3]) == [3]


@pytest.mark.parametrize("damage", ["zeroblob(20000)", "NULL", "'text'"])
def test_a_damaged_entry_is_a_miss_and_can_be_written_again(tmp_path, damage):
    cache = Cache(tmp_path, 10**7)
    put(cache, 1)
    put(cache, 2)
    with closing(sqlite3.connect(next(tmp_path.glob("*.sqlite")))) as database, database:
        database.execute(f"UPDATE entries SET arrays = {damage} WHERE key = ?", (b"1",))
    assert held(cache, [1, 2]) == [2]
    put(cache, 1)
    assert held(cache, [1, 2]) == [1, 2]


def test_a_damaged_file_is_started_afresh(tmp_path):
    (tmp_path / "vectors-1.sqlite").write_bytes(b"no database" * 1000)
    cache = Cache(tmp_path, 10**7)
    assert held(cache, [1]) == []
    put(cache, 1)
    assert held(cache, [1]) == [1]


def test_damage_anywhere_gives_a_miss_or_the_right_entry(tmp_path):
    cache, path, draw = Cache(tmp_path, 10**7), tmp_path / "vectors-1.sqlite", random.Random(0)
    for number in range(5):
        put(cache, number, size=50)
    cache._connection.close()
    whole = path.read_bytes()
    used = [place for place, byte in enumerate(whole) if byte]
    outcomes = set()
    for trial in range(60):
        damaged = bytearray(whole)
        for place in draw.sample(used, 3):
            damaged[place] = draw.randrange(256)
        folder = tmp_path / str(trial)
        folder.mkdir()
        (folder / path.name).write_bytes(damaged)
        cache = Cache(folder, 10**7)
        outcomes.add(len(held(cache, range(5))))
        put(cache, 5, size=50)
    assert {0, 4} <= outcomes  # Some damage costs the file, and some one entry.


def test_a_damaged_file_that_cannot_be_removed_is_a_miss(tmp_path, monkeypatch):
    def refuse(path, missing_ok=False):  # Permissions would not hold back root.
        raise PermissionError(path)

    (tmp_path / "vectors-1.sqlite").write_bytes(b"no database" * 1000)
    monkeypatch.setattr(Path, "unlink", refuse)
    cache = Cache(tmp_path, 10**7)
    put(cache, 1)
    assert held(cache, [1]) == []


def test_a_folder_that_cannot_be_made_warns_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache", 10**7)
    put(cache, 1)
    assert held(cache, [1]) == []
    assert len(caplog.records) == 1


def test_caches_that_start_together_share_their_entries(tmp_path, caplog):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: put(Cache(tmp_path, 10**7), number), range(16)))
    assert held(Cache(tmp_path, 10**7), range(16)) == list(range(16))
    assert not caplog.records

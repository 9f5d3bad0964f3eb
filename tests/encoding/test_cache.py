import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from altlas.encoding._cache import Cache, Worth


def put(cache, number, worth=Worth.TOKENS):
    cache.put({b"%d" % number: (worth, {"numbers": np.full(5000, number, np.int32)})})


def held(cache, numbers):
    found = {number: cache.get(b"%d" % number, Worth.TOKENS) for number in numbers}
    assert all((arrays["numbers"] == number).all() for number, arrays in found.items() if arrays)
    return [number for number, arrays in found.items() if arrays]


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


def test_a_lower_cap_shrinks_the_file(tmp_path):
    for cap in (10**7, 100_000):
        cache = Cache(tmp_path, cap)
        for number in range(50):
            put(cache, number)
        cache._connection.close()
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 100_000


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

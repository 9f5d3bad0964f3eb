"""What is refused before Ray starts, and how a small cache is filled. None of it needs a cluster."""

import socket
from pathlib import Path

import pytest

from altlas.cluster import pool
from altlas.cluster.encoding import encode_for_map, encode_for_training
from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.spans.settings import SpanSettings
from tests.cartography.crowds import simulate
from tests.made_up_spans import made_up
from tests.tiny_encoder import make_tiny_encoder


class OneActor(pool.Pool):
    """Works in this process."""

    done = 0

    def run(self, start, groups):
        work = start()
        for group in groups:
            self.done += len(group)
            yield work(group)


def like(encoder, cache, **settings):
    return Encoder(encoder.settings.model_copy(update=settings), cache)


@pytest.fixture
def tag(altlas):
    Path("texts.txt").write_text("The river rose.")

    def run(address):
        printed = altlas(f"tag texts.txt --ray={address}", status=2)
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err

    return run


@pytest.mark.parametrize(
    "address", ["", "local", "6379", "127.0.0.1", "127.0.0.1:x", "127.0.0.1:65536", "ray://127.0.0.1:10001"]
)
def test_a_malformed_address_is_refused(tag, address):
    assert "HOST:PORT" in tag(address)


def test_an_address_where_nothing_listens_is_refused(tag):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        assert "No Ray cluster answers" in tag(f"127.0.0.1:{ours.getsockname()[1]}")


def test_without_ray_the_message_says_how_to_install_it(tag, monkeypatch):
    monkeypatch.setattr(pool, "find_spec", lambda name: None)
    assert "pip install '.[ray]'" in tag("auto")


def test_a_small_cache_stops_the_cluster_and_says_so(tiny_encoder, tmp_path, caplog):
    actor, encoder = OneActor(0), like(tiny_encoder, tmp_path, cache_gigabytes=0.0002)
    encode_for_training(actor, encoder, made_up(400), [], SpanSettings())
    assert 16 < actor.done < 200
    assert "Raise ALTLAS_ENCODER__CACHE_GIGABYTES" in caplog.text


def test_a_cache_that_is_off_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(InputError, match="cache, which is off"):
        encode_for_map(OneActor(0), like(tiny_encoder, tmp_path, cache_gigabytes=0), simulate(5)[0])


def test_a_node_with_other_weights_is_refused(tiny_encoder, tmp_path):
    encoder = like(tiny_encoder, None, name=str(make_tiny_encoder(tmp_path, seed=1)))
    encoder.settings = tiny_encoder.settings
    with pytest.raises(InputError, match="same weights"):
        encode_for_map(OneActor(0), encoder, simulate(5)[0])


def test_span_items_with_votes_get_their_token_vectors(tiny_encoder, tmp_path):
    table, _ = simulate(10)
    texts = [paragraph.text for paragraph in made_up(10)]
    items = table.items.assign(text=texts, task="1", start=0, end=3)
    votes = table.votes[table.votes["item"] != items["item"][0]]
    actor, encoder = OneActor(0), like(tiny_encoder, tmp_path)
    for _ in range(2):
        encode_for_map(actor, encoder, CrowdTable(items, votes))
    assert actor.done == 9
    encoder._trunk = None
    assert len(list(encoder.tokens(texts[1:]))) == 9

"""Files that the first release wrote still open, and give what they gave. Never write `first/` anew."""

import json
from pathlib import Path

import pandas as pd
import pytest

from altlas.cartography.settings import MapSettings
from altlas.corpus.crowd_files import read_crowd
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.report.output import write_analysis
from altlas.review.analysis import analyse
from altlas.review.ordering.ranker import Ranker
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings

FIRST = Path(__file__).with_name("first")
EXPECTED = json.loads((FIRST / "expected.json").read_text())


@pytest.fixture(scope="module")
def encoder():
    return Encoder(EncoderSettings(name=str(FIRST / "encoder"), int8=False))


@pytest.fixture(scope="module")
def table():
    return read_crowd(FIRST / "items.csv", FIRST / "votes.csv")


def test_a_span_model_tags_as_it_did(encoder):
    taggings = SpanModel.load(FIRST / "model").tag(EXPECTED["taggings"], encoder, SpanSettings())
    found = [
        [[span.start, span.end, span.sense, pytest.approx(span.score, abs=1e-4)] for span in tagging.spans]
        for tagging in taggings
    ]
    assert found == list(EXPECTED["taggings"].values())


@pytest.mark.parametrize("strategy", EXPECTED["priorities"])
def test_a_ranker_orders_as_it_did(encoder, table, strategy):
    priorities = Ranker.load(FIRST / f"ranker-{strategy}").priorities(table.items[:5], encoder)
    assert priorities == pytest.approx(EXPECTED["priorities"][strategy], abs=2e-3)


def test_a_map_is_compared_with_and_keeps_its_columns_and_scores(encoder, table, tmp_path):
    analysis = analyse(table, encoder, MapSettings(majority_epochs=2, annotator_epochs=2))
    write_analysis(analysis, tmp_path, previous=FIRST / "map")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "New items: 0. Items gone: 0. Changed majority labels: 0." in page
    for path in (FIRST / "map").rglob("*.csv"):
        old, new = pd.read_csv(path), pd.read_csv(tmp_path / path.relative_to(FIRST / "map"))
        assert set(old) <= set(new)
        for column in {"error_score", "reliability"} & set(old):
            assert list(new[column]) == pytest.approx(list(old[column]), abs=2e-3)

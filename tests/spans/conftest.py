import pytest

from altlas.spans.settings import SpanSettings
from altlas.spans.training import train
from tests.made_up_spans import made_up


@pytest.fixture(scope="session")
def quick():
    return SpanSettings(taggers=2, epochs=4)


@pytest.fixture(scope="session")
def model(tiny_encoder, quick):
    return train(made_up(150), tiny_encoder, quick)

import pytest

from altlas.spans.settings import SpanSettings
from altlas.spans.training import train
from tests.cartography.crowds import simulate
from tests.made_up_spans import made_up


@pytest.fixture(scope="session")
def tiny_model(tiny_encoder):
    return train(made_up(100), tiny_encoder, SpanSettings(taggers=1, epochs=4))


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """A folder outside the checkout, with files to tag and to map."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "plain.txt").write_text("The river rose causing rain.\n")
    table, _ = simulate(30)
    table.items.to_csv(folder / "items.csv", index=False)
    table.votes.to_csv(folder / "votes.csv", index=False)
    return folder

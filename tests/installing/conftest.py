import pytest

from tests.cartography.crowds import simulate


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """A folder outside the checkout, with files to tag and to map."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "plain.txt").write_text("The river rose causing rain.\n")
    table, _ = simulate(30)
    table.items.to_csv(folder / "items.csv", index=False)
    table.votes.to_csv(folder / "votes.csv", index=False)
    return folder

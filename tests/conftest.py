import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.tiny_encoder"]


def pytest_collection_modifyitems(items):
    """The long files first, so that two processes end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("live", "cluster", "installing"))


@pytest.fixture(scope="session")
def shared_data():
    """Public datasets that are not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public datasets are not beside the checkout")
    return folder


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings or state."""
    for name in list(os.environ):
        if name.startswith(("ALTLAS_", "LABEL_STUDIO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ALTLAS_HOME", str(tmp_path / "altlas-home"))

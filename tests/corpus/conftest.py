import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes a text as it stands, or anything else as JSON."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return path

    return write

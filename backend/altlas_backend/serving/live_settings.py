"""Project settings, read anew for each request."""

import logging

from altlas.errors import InputError
from altlas_backend.settings import Settings, load_settings

_log = logging.getLogger(__name__)


class LiveSettings:
    """A slip in `settings.toml` does not stop the pre-labels."""

    def __init__(self, at_start: Settings) -> None:
        self._at_start = at_start
        self._last_good: dict[int, Settings] = {}

    def of(self, key: str) -> Settings:
        project = int(key.partition(".")[0])
        try:
            self._last_good[project] = load_settings(project)
        except InputError as error:
            _log.warning("The earlier settings stay in use. %s", error)
        return self._last_good.get(project, self._at_start)

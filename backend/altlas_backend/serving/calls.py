"""What Label Studio's calls mean, whichever server receives them."""

import logging

from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.label_studio.config import LabelConfig, parse_config
from altlas_backend.project.store import Store, project_id
from altlas_backend.project.versions import current_version
from altlas_backend.settings import Settings, load_settings

_log = logging.getLogger(__name__)


class Calls:
    def __init__(self, at_start: Settings) -> None:
        self._at_start = at_start
        self._last_good: dict[int, Settings] = {}

    def open(self, key: str, label_config: str) -> tuple[Store, LabelConfig, Settings]:
        """What a prediction needs. A config that is refused leaves no store behind."""
        settings = self._settings_of(project_id(key))
        config = parse_config(label_config, settings.connectives)
        return Store(self._at_start.home, key), config, settings

    def setup(self, key: str, label_config: str) -> str:
        """The name of the version that is served."""
        store, _, _ = self.open(key, label_config)
        if not store.get("wired"):
            signals.send(self._at_start.home, store.project, "wake")
        return current_version(store).name

    def event(self, project: int, action: str) -> None:
        signals.send(self._at_start.home, project, "train" if action == "START_TRAINING" else "wake")

    def _settings_of(self, project: int) -> Settings:
        """Read anew for each call. A slip in `settings.toml` does not stop the pre-labels."""
        try:
            self._last_good[project] = load_settings(project)
        except InputError as error:
            _log.warning("The earlier settings stay in use. %s", error)
        return self._last_good.get(project, self._at_start)

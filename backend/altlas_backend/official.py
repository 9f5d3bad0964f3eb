"""altlas as a model of HumanSignal's `label-studio-ml` server, which has to be installed from Git."""

from typing import Any

from flask import has_request_context, request
from label_studio_ml import api
from label_studio_ml.model import LabelStudioMLBase

from altlas_backend.label_studio.client import Json
from altlas_backend.serving.guest import Guest

__all__ = ["AltlasModel"]

_guest = Guest()


class AltlasModel(LabelStudioMLBase):  # type: ignore[misc]
    """The server makes one for every request, so it holds no model. All state is in `ALTLAS_HOME`."""

    def __init__(self, project_id: str | None = None, label_config: str | None = None) -> None:
        self._key = project_id or ""
        self._config = label_config or ""
        self._ready = False
        if has_request_context():
            _guest.admit(request.remote_addr, api.BASIC_AUTH)
            # The server cuts off the project's creation time, which the store's name needs.
            if isinstance(sent := request.get_json().get("project"), str):
                self._key = sent
        super().__init__(project_id, label_config)
        self._ready = True

    def get(self, key: str) -> Any:
        """`/setup` reads the version here. So does the base class's constructor, also for review projects."""
        if key == "model_version" and self._ready:
            return _guest.version(self._key, self._config)
        return super().get(key)

    def predict(self, tasks: list[Json], context: Json | None = None, **kwargs: Any) -> list[object]:
        return _guest.predict(self._key, self._config, tasks)

    def fit(self, event: str, data: Json, **kwargs: Any) -> None:
        """Only wakes the worker, which trains in a process of its own."""
        _guest.notify(int(self.project_id), event)

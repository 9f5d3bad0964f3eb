"""Makes a version the one that Label Studio serves."""

import logging
import math
from dataclasses import replace

from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas_backend.project.failures import attempt
from altlas_backend.project.handle import Project
from altlas_backend.project.pool import score_pool
from altlas_backend.project.versions import Version, activate, current_version, kept_versions, successor
from altlas_backend.project.wiring import point_at_current, prune_predictions

_log = logging.getLogger(__name__)


def publish(
    project: Project, version: Version, encoder: Encoder, seconds: float = math.inf, **state: object
) -> bool:
    """Scores the open tasks that lack the version, then serves it. Whether all of them were reached."""
    complete = score_pool(project, version, encoder, seconds)
    if version.number != current_version(project.store).number:
        activate(project.store, version, **state)
        _log.info("Project %d: %s is published. %s", project.id, version.name, version.message)
    point_at_current(project)
    prune_predictions(project, project.id, version.name)
    return complete


def roll_back(project: Project, encoder: Encoder, number: int | None) -> Version:
    """Serves an earlier version's models under a new number: by default, those before today's."""
    store = project.store
    with attempt(store):
        old = current_version(store)
        earlier = [version for version in kept_versions(store) if version.number < old.number]
        if number is None:
            trained = (old.model if project.config.spans else old.ranker) or 0
            fitting = [version for version in earlier if version.number < trained]
        else:
            fitting = [version for version in earlier if version.number == number]
        if not fitting:
            kept = ", ".join(str(version.number) for version in earlier) or "none"
            raise InputError(
                f"Project {project.id} has no such earlier model. Versions to name with --to: {kept}."
            )
        target = fitting[-1]
        message = f"Rolled back to the models of {target.name}."
        version = replace(successor(store, target), maps=old.maps, message=message)
        publish(project, version, encoder)
        return version

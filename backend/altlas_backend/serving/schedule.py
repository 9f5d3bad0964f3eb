"""When a round is due. It follows from the store alone, so there is no job queue to lose."""

from altlas_backend.project.store import Store
from altlas_backend.settings import RoundSettings


def seconds_until_round(store: Store, settings: RoundSettings, now: float) -> float | None:
    """Zero if one is due, and None if none will be without further changes."""
    if (
        store.get("requested")
        or not store.get("last_round")
        or store.get("pending", 0) >= settings.batch_size
    ):
        return 0
    changed_at: float | None = store.get("changed_at")
    return None if changed_at is None else max(0, changed_at + settings.quiet_seconds - now)

"""What a piece of work leaves behind when it fails: a message for `altlas status`, and no files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from altlas.errors import InputError
from altlas_backend.project.store import Store, StoreError
from altlas_backend.project.versions import remove_unused


@contextmanager
def attempt(store: Store, *, clear: bool = True) -> Iterator[None]:
    """Holds the project's lock. A failure is kept until work that clears it succeeds."""
    with store.exclusive():
        try:
            yield
        except Exception as error:
            known = isinstance(error, InputError | OSError)
            message = str(error) if known else f"{type(error).__name__}: {error}. The log has the traceback."
            with suppress(StoreError):  # The cause matters more than that it cannot be stored.
                remove_unused(store)
                store.set(error={"at": time.time(), "message": message})
            raise
        if clear:
            store.set(error=None)

"""One project: its store, its answers, and the round that retrains and publishes it."""

"""Data maps: the models, their training dynamics, statistics and cues."""

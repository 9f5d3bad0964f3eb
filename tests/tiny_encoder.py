"""A tiny encoder for unit tests."""

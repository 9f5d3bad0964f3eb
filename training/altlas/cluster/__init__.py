"""Encoding and tagging on a Ray cluster."""

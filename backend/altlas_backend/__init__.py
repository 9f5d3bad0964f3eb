"""The Label Studio backend and the command line."""

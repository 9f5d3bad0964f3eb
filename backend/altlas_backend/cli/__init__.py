"""The `altlas` command."""

"""The Label Studio backend. Its public surface is the `altlas` command and the routes, not these modules."""

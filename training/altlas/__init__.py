"""The altlas library: span models, data maps and review queues, with no Label Studio in it."""

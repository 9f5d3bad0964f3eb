"""Review queues and task order."""

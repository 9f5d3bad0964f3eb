"""Which task to serve next, and how many votes to ask for."""

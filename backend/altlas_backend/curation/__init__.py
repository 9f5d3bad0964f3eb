"""Review projects, curators' verdicts and their effects."""

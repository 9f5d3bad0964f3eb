"""AltLex tagging: the tagger, the candidate classifier and their training."""

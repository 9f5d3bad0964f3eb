"""The frozen encoder and its disk cache."""

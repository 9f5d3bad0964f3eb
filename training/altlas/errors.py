"""The error that altlas shows to people as it stands."""


class InputError(Exception):
    """Something that the user can mend. The message names the cause and the remedy."""

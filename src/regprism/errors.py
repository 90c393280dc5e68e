"""The one error that users are meant to see."""


class InputError(ValueError):
    """A mistake in the data or the call. The message names the cause and the remedy."""

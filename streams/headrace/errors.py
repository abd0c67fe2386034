"""Errors that users can act on."""


class HeadraceError(Exception):
    """The message names the cause and the way on. Commands show it without a traceback."""


class UnreachableError(HeadraceError):
    """A server does not answer. A worker waits for it."""


def cause(error: Exception) -> str:
    """The kind of an error and its message, for a log."""
    kind, message = type(error).__name__, str(error)
    return message if kind in message else f"{kind}: {message}".removesuffix(": ")

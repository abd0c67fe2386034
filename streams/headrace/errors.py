"""Errors that users can act on."""


class HeadraceError(Exception):
    """The message names the cause and the way on. Commands show it without a traceback."""


class UnreachableError(HeadraceError):
    """A server does not answer. A worker waits for it."""

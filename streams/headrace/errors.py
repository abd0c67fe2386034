"""Errors that users can act on."""


class HeadraceError(Exception):
    """The message names the cause and the way on. Commands show it without a traceback."""

"""The one error that callers are meant to catch."""


class InputError(Exception):
    """Bad usage or unreadable input. The text says where, what was found and what to do; the CLI exits 2."""

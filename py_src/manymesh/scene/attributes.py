"""Tells a misspelt attribute from one that a user keeps on our objects for their own ends."""

import warnings
from collections.abc import Collection


def warn_if_misspelt(owner: object, name: str, settable: Collection[str]) -> None:
    """Call it from `__setattr__`, so that the warning points at the user's line."""
    if name.startswith("_") or hasattr(owner, name):
        return
    import difflib

    for near in difflib.get_close_matches(name.lower(), settable, n=1, cutoff=0.8):
        message = f"{type(owner).__name__} does not use {name!r}; did you mean {near!r}?"
        warnings.warn(message, stacklevel=3)

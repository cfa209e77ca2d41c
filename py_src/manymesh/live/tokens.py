"""The secret in a view's address. A port that the user chose keeps its own, in the cache."""

import os
import re
from contextlib import suppress

from manymesh.site.cache import cache_dir
from manymesh.site.server import new_token


def token_for(port: int) -> str:
    """Call it while listening on the port, so that no other process does at the same time."""
    token = new_token()
    if port == 0:
        return token
    path = cache_dir() / "tokens" / str(port)
    with suppress(OSError, ValueError), path.open(encoding="ascii") as file:
        about, kept = os.fstat(file.fileno()), file.read()
        # On Windows, the cache lies in a folder that only its user can read.
        is_private = os.name == "nt" or (about.st_uid == os.getuid() and not about.st_mode & 0o077)
        if is_private and re.fullmatch(rf"[\w-]{{{len(token)}}}", kept):
            return kept
    with suppress(OSError):  # Without a cache, the address is only good for this run.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(token)
    return token

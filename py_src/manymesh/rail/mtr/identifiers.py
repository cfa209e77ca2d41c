"""How the game turns `namespace:path` into the name of a file."""

import re
from typing import NamedTuple

# Folders of MTR, NTE and Minecraft. Packs may point into them, and we do not ship them.
_BUILT_IN = re.compile(
    r"mtr:(textures/(gangway|barrier|vehicle|overlay|block|item|entity|sign|gui)"
    r"|models/(rail|object)|properties/(vehicle|definition|pending_migration))/|mtr:models/vehicle/.*\.bbmodel"
    r"|minecraft:textures/(block|item|entity|misc)/"
    r"|mtrsteamloco:(textures/block/|models/rail(_siding)?\.)"
)


class Identifier(NamedTuple):
    namespace: str
    path: str
    changes: tuple[str, ...]  # What the game did to the name, beyond letter case.

    @property
    def asset(self) -> str:
        """The file's name below `assets/`."""
        return f"{self.namespace}/{self.path}"

    @property
    def is_built_in(self) -> bool:
        return bool(_BUILT_IN.match(f"{self.namespace}:{self.path}"))


def identify(written: str, extension: str | None) -> Identifier:
    """The file that the game looks for, given what a pack says and the kind of file expected.

    Without an extension, this is one of the few names that the game takes as written.
    """
    lower = written.lower()
    if extension is None:
        return Identifier(*_split(lower), ())
    allowed = re.sub(r"[^a-z0-9/._:-]", "_", lower)
    stem, _, dropped = allowed.partition(".")
    changes = []
    if stem != lower[: len(stem)]:
        changes.append("turns characters outside a-z 0-9 / . _ - into _")
    if "." in dropped:
        changes.append("cuts the name at its first dot")
    elif dropped not in ("", extension):
        changes.append(f"cuts the name at its first dot and adds .{extension}")
    return Identifier(*_split(f"{stem}.{extension}"), tuple(changes))


def _split(name: str) -> tuple[str, str]:
    namespace, colon, path = name.partition(":")
    return (namespace or "minecraft", path) if colon else ("minecraft", name)


def beside(model: str, name: str) -> str:
    """An OBJ's reference to an MTL or a texture, as an identifier."""
    name = name.replace("\\\\", "/").replace("\\", "/")
    if ":" in name:
        return name
    return model[: max(model.rfind("/"), model.find(":")) + 1] + name

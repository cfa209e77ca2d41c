"""How the game turns `namespace:path` into the name of a file."""

import re
from typing import NamedTuple

# Folders of MTR, NTE and Minecraft. Packs may point into them, and we do not have them.
_BUILT_IN = re.compile(
    r"mtr:(textures/(gangway|barrier|vehicle|overlay|block|item|entity|sign|gui)"
    r"|models/(rail|object)|properties/(vehicle|definition))/|mtr:models/vehicle/.*\.bbmodel"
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


def identify(written: str, extension: str) -> Identifier:
    """The file that the game looks for, given what a pack says and the kind of file expected."""
    lower = written.lower()
    allowed = re.sub(r"[^a-z0-9/._:-]", "_", lower)
    stem, _, dropped = allowed.partition(".")
    changes = []
    if stem != lower[: len(stem)]:
        changes.append("turns characters outside a-z 0-9 / . _ - into _")
    if "." in dropped:
        changes.append("cuts the name at its first dot")
    elif dropped not in ("", extension):
        changes.append(f"cuts the name at its first dot and adds .{extension}")
    namespace, colon, path = stem.partition(":")
    if not colon:
        namespace, path = "minecraft", stem
    return Identifier(namespace or "minecraft", f"{path}.{extension}", tuple(changes))


def beside(model: str, name: str) -> str:
    """An OBJ's reference to an MTL or a texture, as an identifier."""
    name = name.replace("\\", "/")
    if ":" in name:
        return name
    return model[: max(model.rfind("/"), model.find(":")) + 1] + name

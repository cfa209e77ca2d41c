"""Where a URDF's meshes lie: in its ROS package, which is usually a folder or two above it."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from manymesh.formats.files import FileSet, read_file

_MOST_LEVELS_UP = 3
_PACKAGE = re.compile(rb"package://([\w.-]+)/")


def package_of(path: Path) -> Path:
    """The outermost folder that it names as a package; or else one that looks like a package."""
    above = [each for each in path.parents[: _MOST_LEVELS_UP + 1] if each.name]
    named = {each.decode() for each in _PACKAGE.findall(read_file(path, path.name))}
    found = [each for each in reversed(above) if each.name in named]
    found += [each for each in above if (each / "package.xml").is_file()]
    found += [each.parent for each in above[:2] if each.name.lower() in ("urdf", "urdfs", "robots")]
    found += [each for each in above[:2] if (each / "meshes").is_dir()]
    return found[0] if found else path.parent


def find_in_package(files: FileSet, reference: str, beside: str) -> str | None:
    """As for a texture, but each tail of the path is tried from the folders above, too."""
    folders = [posixpath.dirname(beside)]
    while folders[-1]:
        folders.append(posixpath.dirname(folders[-1]))
    for path in dict.fromkeys([reference, unquote(reference)]):
        words = path.strip().replace("\\", "/").split("/")[-32:]
        for tail in ("/".join(words[start:]) for start in range(len(words) - 1)):
            for folder in folders:
                if found := files.find(posixpath.join(folder, tail)):
                    return found
        if found := files.resolve(path, beside):
            return found
    return None

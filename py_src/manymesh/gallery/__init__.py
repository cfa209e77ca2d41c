"""The built-in scenes. Each is an ordinary user script: run it, do not import it."""

from pathlib import Path

DEFAULT_SCENE = "railway"


def _script(name: str) -> Path:
    """A large scene is a folder, with its helpers beside it."""
    folder = Path(__file__).with_name(name)
    return folder / "scene.py" if folder.is_dir() else folder.with_suffix(".py")


SCENES: dict[str, Path] = {
    name: _script(name)
    for name in (
        "railway",
        "asteroids",
        "cubes",
        "flow",
        "grass",
        "budget",
        "world",
        "survey",
        "city",
        "crowd",
        "fleet",
        "lab",
        "viewer",
    )
}

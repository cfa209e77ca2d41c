"""The built-in scenes. Each is an ordinary user script: run it, do not import it."""

from pathlib import Path

DEFAULT_SCENE = "railway"

SCENES: dict[str, Path] = {
    name: Path(__file__).with_name(f"{name}.py")
    for name in ("railway", "asteroids", "cubes", "grass", "budget", "world", "lab", "viewer")
}

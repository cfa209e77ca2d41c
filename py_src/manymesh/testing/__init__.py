"""Test a scene without a browser: run its script, and render it on a strict mock of WebGL2.

The pytest fixtures are in `manymesh.testing.plugin`, which pytest finds by itself.
"""

from __future__ import annotations

import importlib
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manymesh.scene.scene import Scene
    from manymesh.testing.mock.gl import GLError, MockGL

__all__ = ["GLError", "MockGL", "load_scene"]


def load_scene(path: str | os.PathLike[str], /, **params: object) -> Scene:
    """Runs a script, or a gallery scene by name, and returns its `scene`.

    `params` stand in for the URL's parameters.
    """
    from manymesh.app.script import run_script
    from manymesh.gallery import SCENES

    in_gallery = isinstance(path, str) and path in SCENES
    run = run_script(SCENES[str(path)] if in_gallery else Path(path), params)
    if run.params.unknown:
        # As in the page, only a notice; but a misspelt name would test the wrong scene unseen.
        known = ", ".join(run.params.declared) or "none"
        message = f"{path} has no parameter {', '.join(run.params.unknown)} (it has: {known})"
        warnings.warn(message, stacklevel=2)
    return run.scene


def __getattr__(name: str) -> Any:
    # pytest imports this package for its plugin in every project, so NumPy waits until needed.
    if name in __all__:
        return getattr(importlib.import_module("manymesh.testing.mock.gl"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""Draw many copies of a mesh in a web page, from Python.

Names are imported on first use, so that the command line starts without NumPy and the page loads
only what its scene needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manymesh import rail as rail
    from manymesh import testing as testing
    from manymesh.formats.load import load as load
    from manymesh.formats.load import load_table as load_table
    from manymesh.formats.load import load_texture as load_texture
    from manymesh.formats.table.read import Table as Table
    from manymesh.gpu.source import ShaderError as ShaderError
    from manymesh.gpu.target_spec import TargetSpec as TargetSpec
    from manymesh.gpu.target_spec import Usage as Usage
    from manymesh.model.material import Material as Material
    from manymesh.model.material import Texture as Texture
    from manymesh.model.material import TextureMap as TextureMap
    from manymesh.model.model import Mesh as Mesh
    from manymesh.model.model import Model as Model
    from manymesh.model.model import Part as Part
    from manymesh.model.problems import FormatError as FormatError
    from manymesh.model.problems import Problem as Problem
    from manymesh.rail.mtr import load_pack as load_pack
    from manymesh.render.renderer import Renderer as Renderer
    from manymesh.render.sets.upload_queue import UploadQueue as UploadQueue
    from manymesh.render.stats import FrameStats as FrameStats
    from manymesh.scene.camera import Camera as Camera
    from manymesh.scene.colors.colormap import colormap as colormap
    from manymesh.scene.panels.current import live_params as live_params
    from manymesh.scene.panels.current import page as page
    from manymesh.scene.panels.current import params as params
    from manymesh.scene.panels.params import Range as Range
    from manymesh.scene.reasons import DrawPath as DrawPath
    from manymesh.scene.reasons import Reason as Reason
    from manymesh.scene.scene import Hit as Hit
    from manymesh.scene.scene import Scene as Scene
    from manymesh.scene.sets.instances import InstanceSet as InstanceSet

_SUBPACKAGES = ("rail", "testing")
_LAZY = {
    "Camera": "scene.camera",
    "DrawPath": "scene.reasons",
    "FormatError": "model.problems",
    "FrameStats": "render.stats",
    "Hit": "scene.scene",
    "InstanceSet": "scene.sets.instances",
    "Material": "model.material",
    "Mesh": "model.model",
    "Model": "model.model",
    "Part": "model.model",
    "Problem": "model.problems",
    "Range": "scene.panels.params",
    "Reason": "scene.reasons",
    "Renderer": "render.renderer",
    "Scene": "scene.scene",
    "ShaderError": "gpu.source",
    "Table": "formats.table.read",
    "TargetSpec": "gpu.target_spec",
    "Texture": "model.material",
    "TextureMap": "model.material",
    "UploadQueue": "render.sets.upload_queue",
    "Usage": "gpu.target_spec",
    "colormap": "scene.colors.colormap",
    "live_params": "scene.panels.current",
    "load": "formats.load",
    "load_pack": "rail.mtr",
    "load_table": "formats.load",
    "load_texture": "formats.load",
    "page": "scene.panels.current",
    "params": "scene.panels.current",
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"manymesh.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'manymesh' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"manymesh.{_LAZY[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*_LAZY, *_SUBPACKAGES]

"""Draw many copies of a mesh in a web page, from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manymesh.formats.load import load, load_texture
from manymesh.formats.material import Material, Texture
from manymesh.formats.model import Mesh, Model, Part
from manymesh.formats.problems import FormatError, Problem
from manymesh.scene.camera import Camera
from manymesh.scene.instances import InstanceSet
from manymesh.scene.page import page
from manymesh.scene.params import Range, live_params, params
from manymesh.scene.reasons import DrawPath, Reason
from manymesh.scene.scene import Hit, Scene

__all__ = []

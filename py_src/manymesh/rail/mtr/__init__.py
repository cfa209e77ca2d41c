"""Resource packs of the Minecraft Transit Railway mod, as cars, rail styles and models."""

from manymesh.rail.mtr.assets import is_pack
from manymesh.rail.mtr.entries import PartInfo
from manymesh.rail.mtr.pack import Pack, load_pack

__all__ = ["Pack", "PartInfo", "is_pack", "load_pack"]

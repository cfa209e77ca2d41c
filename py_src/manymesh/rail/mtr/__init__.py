"""Resource packs of the Minecraft Transit Railway mod, as cars, rail styles and models."""

from manymesh.rail.mtr.entries import PartInfo
from manymesh.rail.mtr.layout import is_pack
from manymesh.rail.mtr.listings import OPEN_THE_JAR
from manymesh.rail.mtr.pack import Coupled, Pack, Repaint, load_pack

__all__ = ["OPEN_THE_JAR", "Coupled", "Pack", "PartInfo", "Repaint", "is_pack", "load_pack"]

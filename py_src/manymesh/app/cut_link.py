"""Cuts in the fragment of an address: `#cut=0,2,0,0,1,0/5,0,0,1,0,0,whole`, or `#cut=none`.

Each has its point, its normal, and `whole` if it hides whole instances.
"""

from collections.abc import Sequence

from manymesh.app.address import format_query
from manymesh.app.view import numbers_text
from manymesh.scene.cuts import MOST_CUTS, Plane


def read_planes(text: str) -> tuple[Plane, ...]:
    """Raises ValueError if it is damaged."""
    planes = []
    for each in text.split("/") if text != "none" else ():
        numbers = each.removesuffix(",whole").split(",")
        planes.append(Plane.of(numbers[:3], numbers[3:], each.endswith(",whole")))
    if len(planes) > MOST_CUTS:
        raise ValueError(f"a scene has at most {MOST_CUTS} cuts")
    return tuple(planes)


def planes_fragment(planes: Sequence[Plane], distance: float) -> str:
    """`distance` is the camera's, which says how many digits a point needs."""
    texts = [
        f"{numbers_text(point, distance)},{numbers_text(normal, 1)}{',whole' * whole}"
        for point, normal, whole in planes
    ]
    return format_query({"cut": "/".join(texts) or "none"})

"""A line of text as a texture. The renderer has the browser draw it, in whatever script."""

from dataclasses import dataclass

from manymesh.model.material import Texture


@dataclass(frozen=True, eq=False)
class Lettering(Texture):
    """White on clear. The image is one line high, and as wide as the text."""

    text: str = ""

"""How a surface looks. Materials and textures are immutable, so the renderer can share them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from manymesh.model.color import parse_color


@dataclass(frozen=True, eq=False)
class Texture:
    """An image whose top row is at v = 0.

    `data` is an encoded file, which the browser decodes outside the heap; `pixels` is
    (height, width, 4) sRGB bytes. With neither, the image is missing and a placeholder shows.
    """

    data: bytes | None = field(default=None, repr=False)
    name: str = ""
    pixels: NDArray[np.uint8] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes | bytearray | memoryview | None):
            raise ValueError(
                f"data must be an image file's bytes; got a {type(self.data).__name__}. "
                "Use mm.load_texture(path) for a file, or pixels= for an array"
            )
        if self.pixels is None:
            return
        given = np.asarray(self.pixels)
        if given.dtype != np.uint8 or given.shape[2:] not in ((3,), (4,)) or not given.size:
            raise ValueError(
                "pixels must be uint8, shaped (height, width, 3 or 4); "
                f"got {given.dtype} {given.shape}"
            )
        rgba = np.full((*given.shape[:2], 4), 255, np.uint8)
        rgba[..., : given.shape[2]] = given
        object.__setattr__(self, "pixels", rgba)

    @cached_property
    def has_alpha(self) -> bool:
        """Whether any pixel is transparent; of an encoded image, whether its header allows that."""
        if not self.data:
            return self.pixels is not None and bool(self.pixels[..., 3].min() < 255)
        data = bytes(self.data)
        if data.startswith(b"\x89PNG"):
            return data[25:26] in (b"\x04", b"\x06") or b"tRNS" in data[: data.find(b"IDAT")]
        if data[8:12] == b"WEBP" and len(data) > 24:
            return bool({b"VP8X": data[20], b"VP8L": data[24]}.get(data[12:16], 0) & 0x10)
        return not data.startswith(b"\xff\xd8\xff")


_WHITE = Texture(name="white", pixels=np.full((1, 1, 4), 255, np.uint8))
_CHOICES = {
    "alpha_mode": ("opaque", "cutout", "blend"),
    "filter": ("linear", "nearest"),
    "wrap_u": ("repeat", "clamp", "mirror"),
    "wrap_v": ("repeat", "clamp", "mirror"),
    "light_mode": ("world", "full", "unlit"),
}
# The fields that hold a material's maps, and what glTF and trimesh call each.
GLTF_MAPS = {
    "normal_map": "normalTexture",
    "metallic_roughness_map": "metallicRoughnessTexture",
    "emissive_map": "emissiveTexture",
    "occlusion_map": "occlusionTexture",
}
MOST_UV_SETS = 4


def _check_choice(name: str, value: Any) -> None:
    if value not in _CHOICES[name]:
        raise ValueError(f"{name} is {value!r}; choose from {_CHOICES[name]}")


def _share(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be one number from 0 to 1; got {value!r:.60}")
    return float(value)


@dataclass(frozen=True)
class TextureMap:
    """One of a material's maps, and how it lies on the mesh."""

    texture: Texture
    uv_set: int = 0  # Which pair of the columns of the mesh's `uvs` it reads.
    transform: Any = None  # Two rows of three, which multiply (u, v, 1).
    # By default, these three are the material's.
    filter: Literal["linear", "nearest"] | None = None
    wrap_u: Literal["repeat", "clamp", "mirror"] | None = None
    wrap_v: Literal["repeat", "clamp", "mirror"] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.texture, Texture):
            raise ValueError(
                f"a map needs a Texture, as from mm.load_texture(path); got {self.texture!r:.60}"
            )
        if not (isinstance(self.uv_set, Integral) and 0 <= self.uv_set < MOST_UV_SETS):
            raise ValueError(f"uv_set must be from 0 to {MOST_UV_SETS - 1}; got {self.uv_set!r}")
        for name in ("filter", "wrap_u", "wrap_v"):
            if getattr(self, name) is not None:
                _check_choice(name, getattr(self, name))
        if self.transform is not None:
            rows = np.asarray(self.transform)
            if rows.shape != (2, 3) or rows.dtype.kind not in "fiu" or not np.isfinite(rows).all():
                raise ValueError(f"transform must be finite, shaped (2, 3); got {rows!r:.60}")
            object.__setattr__(self, "transform", tuple(map(tuple, rows.astype(float).tolist())))


@dataclass(frozen=True, eq=False)
class Material:
    """A surface. Colours are sRGB, and may be given as CSS strings."""

    name: str = ""
    color: Any = (1.0, 1.0, 1.0, 1.0)
    # Several textures form an array, from which each instance picks by its `layer`.
    texture: Texture | tuple[Texture, ...] | None = None
    # "opaque" and "cutout" ignore the alpha of `color`.
    alpha_mode: Literal["opaque", "cutout", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    depth_write: bool | None = None  # By default, on unless blended.
    # "full" is shaded as if indoors with the lamps on, whatever the instance's light.
    light_mode: Literal["world", "full", "unlit"] = "world"
    emissive: Any = (0.0, 0.0, 0.0, 1.0)  # Multiplied by the texture and the instance's colour.
    emissive_strength: float = 1.0
    filter: Literal["linear", "nearest"] = "linear"
    wrap_u: Literal["repeat", "clamp", "mirror"] = "repeat"
    wrap_v: Literal["repeat", "clamp", "mirror"] = "repeat"
    cast_shadow: bool = True
    stage: int = 0  # Lower stages draw first, among opaque parts.
    # GLSL statements; docs/scenes.md lists what is in scope.
    vertex_hook: str = ""
    color_hook: str = ""
    bounds_margin: float = 0.0  # How far the vertex hook moves a vertex, in mesh units.
    # Name -> 1 to 4 floats. The values are read every frame, so they may be changed in place.
    uniforms: dict[str, Any] = field(default_factory=dict)
    # Name -> function of an instance's number. Only one draw per object can honour these.
    object_uniforms: Mapping[str, Any] = field(default_factory=dict)
    # Multiplies the texture's alpha: by its own, or by its brightness if it is opaque throughout.
    alpha_map: Texture | None = None
    emissive_textured: bool = True  # False leaves the texture out of `emissive`.
    size_px: float | None = None  # Of a model's points, or the width of its lines.
    # With either, it is shaded as glTF's materials are, and both become numbers. Else it is matte.
    metallic: float | None = None
    roughness: float | None = None
    metallic_roughness_map: Texture | TextureMap | None = None  # Blue and green multiply those.
    normal_map: Texture | TextureMap | None = None  # Green points up the image.
    normal_scale: float = 1.0
    occlusion_map: Texture | TextureMap | None = None  # Red multiplies the surroundings' light.
    occlusion_strength: float = 1.0
    emissive_map: Texture | TextureMap | None = None  # Multiplies `emissive` in place of `texture`.

    def __post_init__(self) -> None:
        for name in _CHOICES:
            _check_choice(name, getattr(self, name))
        for name in ("color", "emissive"):
            object.__setattr__(self, name, parse_color(getattr(self, name), name))
        for name in ("alpha_cutoff", "emissive_strength", "bounds_margin", "normal_scale"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and np.isfinite(float(value))):
                raise ValueError(f"{name} must be a finite number; got {value!r}")
        if self.bounds_margin < 0:
            raise ValueError(f"bounds_margin cannot be negative; got {self.bounds_margin}")
        size_px = self.size_px
        if not (size_px is None or (isinstance(size_px, Real) and 0 <= float(size_px) < np.inf)):
            raise ValueError(f"size_px must be a finite number from 0; got {size_px!r}")
        if isinstance(self.texture, list):
            object.__setattr__(self, "texture", tuple(self.texture))
        if not isinstance(self.alpha_map, Texture | None):
            raise ValueError(f"alpha_map must be a Texture; got {self.alpha_map!r}")
        if self.alpha_map and not self.texture:
            object.__setattr__(self, "texture", _WHITE)
        if not all(isinstance(layer, Texture) for layer in self.layers):
            raise ValueError("texture must be a Texture, or a list of them")
        for name in GLTF_MAPS:
            if not isinstance(given := getattr(self, name), TextureMap | None):
                object.__setattr__(self, name, TextureMap(given))
        _share("occlusion_strength", self.occlusion_strength)
        if not (self.metallic is None and self.roughness is None):
            for name, default in ("metallic", 0.0), ("roughness", 0.5):
                given = getattr(self, name)
                object.__setattr__(self, name, default if given is None else _share(name, given))

    @property
    def maps(self) -> dict[str, TextureMap]:
        """Those that it has, by the name of their field."""
        return {name: each for name in GLTF_MAPS if (each := getattr(self, name))}

    @property
    def layers(self) -> tuple[Texture, ...]:
        if self.texture is None:
            return ()
        return self.texture if isinstance(self.texture, tuple) else (self.texture,)

    def replace(self, **changes: Any) -> "Material":
        """A copy with some fields changed."""
        return replace(self, **changes)

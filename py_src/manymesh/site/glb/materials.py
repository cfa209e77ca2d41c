"""Materials and their images, as glTF has them."""

import math
import struct
import zlib

import numpy as np

from manymesh.model.color import linear_from_srgb
from manymesh.model.material import Material, Texture, TextureMap
from manymesh.model.transform import Array
from manymesh.site.glb.container import Container, Json

_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_FILTERS = {"linear": (9729, 9987), "nearest": (9728, 9986)}  # Enlarged, and reduced.
_PNG = b"\x89PNG\r\n\x1a\n"


class Materials:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._images: dict[Texture, int | None] = {}

    def add(self, material: Material, tint: Array, layer: int, is_mark: bool) -> int:
        """`tint` is the instances' linear RGBA. A mark is a point or a line."""
        container, layers = self._container, () if is_mark else material.layers
        self._note_losses(material)
        is_blended = material.alpha_mode == "blend"
        color = np.append(
            linear_from_srgb(material.color[:3]), material.color[3] if is_blended else 1
        )
        surface: Json = {
            "baseColorFactor": (color * tint).clip(0, 1).tolist(),
            "metallicFactor": material.metallic or 0,
            "roughnessFactor": 1 if material.roughness is None else material.roughness,
        }
        own: Json = {"pbrMetallicRoughness": surface}
        maps = {} if is_mark else material.maps
        base = TextureMap(layers[min(layer, len(layers) - 1)]) if layers else None
        surface |= self._info("baseColorTexture", material, base)
        surface |= self._info(
            "metallicRoughnessTexture", material, maps.get("metallic_roughness_map")
        )
        own |= self._info(
            "normalTexture", material, maps.get("normal_map"), scale=material.normal_scale
        )
        strength = material.occlusion_strength
        own |= self._info(
            "occlusionTexture", material, maps.get("occlusion_map"), strength=strength
        )
        extensions: Json = {}
        glow = linear_from_srgb(material.emissive[:3]) * tint[:3] * material.emissive_strength
        if is_mark or material.light_mode == "unlit":
            extensions |= container.extension("KHR_materials_unlit", {})
            glow = 0 * glow
        elif material.metallic is None:  # Matte, where glTF's plainest still has a sheen.
            extensions |= container.extension("KHR_materials_specular", {"specularFactor": 0})
        if (brightest := float(glow.max())) > 0:
            own["emissiveFactor"] = (glow / max(brightest, 1)).clip(0, 1).tolist()
            image = maps.get("emissive_map") or (base if material.emissive_textured else None)
            own |= self._info("emissiveTexture", material, image)
            if brightest > 1:
                more = {"emissiveStrength": brightest}
                extensions |= container.extension("KHR_materials_emissive_strength", more)
        if is_blended or tint[3] < 1:
            own["alphaMode"] = "BLEND"
        elif material.alpha_mode == "cutout":
            own |= {"alphaMode": "MASK", "alphaCutoff": max(float(material.alpha_cutoff), 0)}
        rest = {"name": material.name, "doubleSided": bool(material.double_sided)}
        rest |= {"extensions": extensions}
        return container.shared(
            "materials", own | {key: each for key, each in rest.items() if each}
        )

    def _note_losses(self, material: Material) -> None:
        if material.vertex_hook or material.color_hook:
            self._container.lose("what the materials' hooks do")
        if material.alpha_map and material.alpha_mode != "opaque":
            self._container.lose("an alpha_map")

    def _info(self, key: str, material: Material, given: TextureMap | None, **more: float) -> Json:
        """Nothing, if it has no image that glTF allows."""
        if given is None or (image := self._image(given.texture)) is None:
            return {}
        container, (near, far) = self._container, _FILTERS[given.filter or material.filter]
        sampler = {
            "magFilter": near,
            "minFilter": far,
            "wrapS": _WRAPS[given.wrap_u or material.wrap_u],
            "wrapT": _WRAPS[given.wrap_v or material.wrap_v],
        }
        source: Json = {"source": image}
        if _mime_type(given.texture.data) == "image/webp":
            source = {"extensions": container.extension("EXT_texture_webp", source, True)}
        texture = {"sampler": container.shared("samplers", sampler), **source}
        info: Json = {"index": container.shared("textures", texture)}
        info |= {name: float(value) for name, value in more.items()}
        if given.uv_set:
            info["texCoord"] = int(given.uv_set)
        if given.transform:
            info["extensions"] = container.extension("KHR_texture_transform", self._moves(given))
        return {key: info}

    def _moves(self, given: TextureMap) -> Json:
        (a, b, x), (c, d, y) = given.transform
        angle = math.atan2(-c, a) if a or c else math.atan2(b, d)
        sine, cosine = math.sin(angle), math.cos(angle)
        if abs(b * cosine - d * sine) > 1e-5 * math.hypot(b, d):
            self._container.lose("the shear of a map's transform")
        scale = [math.hypot(a, c), b * sine + d * cosine]
        return {"offset": [x, y], "rotation": angle, "scale": scale}

    def _image(self, texture: Texture) -> int | None:
        if texture not in self._images:
            data = texture.data or (None if texture.pixels is None else _png(texture.pixels))
            self._images[texture] = None
            if data and (mime_type := _mime_type(data)):
                image = {"bufferView": self._container.view(bytes(data)), "mimeType": mime_type}
                self._images[texture] = self._container.shared("images", image)
            else:
                why = "is no PNG, JPEG or WebP" if data else "is missing"
                self._container.lose(f"the image {texture.name!r}, which {why}")
        return self._images[texture]


def _mime_type(data: bytes | None) -> str | None:
    head = bytes(data[:12]) if data else b""
    if head.startswith(_PNG):
        return "image/png"
    if head.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    return "image/webp" if head[8:] == b"WEBP" else None


def _png(rgba: Array) -> bytes:
    """Pillow is not among what manymesh needs."""
    height, width, _ = rgba.shape
    rows = np.pad(rgba.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with its filter: none.
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    )
    return _PNG + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )

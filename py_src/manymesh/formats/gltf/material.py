"""glTF's materials, as far as a base colour, its texture and a glow can show them."""

from typing import Any, NamedTuple

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.gltf.data import Document, Fields
from manymesh.formats.images import read_texture
from manymesh.model.color import srgb_from_linear
from manymesh.model.material import Material, Texture
from manymesh.model.problems import FormatError

_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "cutout", "BLEND": "blend"}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728


class Look(NamedTuple):
    material: Material
    uv_attribute: str = "TEXCOORD_0"
    uv_matrix: Array | None = None  # (3, 2): rows multiply u, v and 1.


def srgb_rgba(linear: Array) -> Array:
    """Linear RGB or RGBA, shaped (..., 3 or 4), as sRGB RGBA."""
    if linear.dtype.kind in "ui":  # Some exporters forget to mark theirs as normalised.
        linear = linear / (np.iinfo(linear.dtype).max if linear.max(initial=0) > 1 else 1)
    linear = np.nan_to_num(linear).clip(0, 1)
    rgba = np.ones((*linear.shape[:-1], 4))
    rgba[..., : linear.shape[-1]] = linear
    rgba[..., :3] = srgb_from_linear(linear[..., :3]).clip(0, 1)
    return rgba


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._looks = {"": Look(Material())}
        self._textures: dict[str, Texture] = {}

    def of(self, primitive: Fields) -> Look:
        if "material" not in primitive:
            return self._looks[""]
        source = self._document.follow(primitive, "material", "materials")
        if source.path not in self._looks:
            self._looks[source.path] = self._look(source)
        return self._looks[source.path]

    def _look(self, source: Fields) -> Look:
        base, prefix = source.child("pbrMetallicRoughness"), "baseColor"
        older = source.extension("KHR_materials_pbrSpecularGlossiness")
        if older and not base.value:
            base, prefix = older, "diffuse"
        info = base.child(prefix + "Texture")
        emissive = np.array(source.numbers("emissiveFactor", [0, 0, 0]))
        glow_map = source.child("emissiveTexture")
        if (
            glow_map.value
            and not info.value
            and not any(base.numbers(prefix + "Factor", [1] * 4)[:3])
        ):
            info = glow_map  # How exporters wrote an unlit picture before there was an extension.
        elif glow_map.value and not self._share_an_image(glow_map, info):
            self._document.report("note", f"{glow_map.path} is not shown")
            emissive *= 0
        strength = source.extension("KHR_materials_emissive_strength")
        color = srgb_rgba(np.array(base.numbers(prefix + "Factor", [1] * 4)))
        alpha_mode = source.choice("alphaMode", _ALPHA_MODES, "OPAQUE")
        cutoff = source.number("alphaCutoff", 0.5)
        if alpha_mode == "cutout":  # Ours ignore the colour's alpha, so the cutoff takes it in.
            cutoff /= max(float(color[3]), 1e-9)
        material = Material(
            source.text("name") or source.path,
            color,
            alpha_mode=alpha_mode,
            alpha_cutoff=cutoff,
            double_sided=bool(source.value.get("doubleSided")),
            light_mode="unlit" if source.extension("KHR_materials_unlit") else "world",
            emissive=srgb_rgba(emissive),
            emissive_strength=strength.number("emissiveStrength", 1) if strength else 1,
            emissive_textured=bool(glow_map.value) or not emissive.any(),
            **self._texture_fields(info),
        )
        uv_set, uv_matrix = info.whole("texCoord", 0), None
        if transform := info.extension("KHR_texture_transform"):
            uv_set, angle = transform.whole("texCoord", uv_set), transform.number("rotation", 0)
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            scaled = np.diag(transform.numbers("scale", [1, 1])) @ turn
            uv_matrix = np.vstack([scaled, transform.numbers("offset", [0, 0])])
        return Look(material, f"TEXCOORD_{uv_set}", uv_matrix)

    def _share_an_image(self, first: Fields, second: Fields) -> bool:
        if not second.value:
            return False
        one, other = (self._document.follow(each, "index", "textures") for each in (first, second))
        return one is other or (
            "source" in one and one.value["source"] == other.value.get("source")
        )

    def _texture_fields(self, info: Fields) -> dict[str, Any]:
        if not info.value:
            return {}
        follow = self._document.follow
        texture = follow(info, "index", "textures")
        owner = texture.extension("EXT_texture_webp") or texture.extension("EXT_texture_avif")
        if "source" not in (owner := owner or texture):
            why = "has no PNG, JPEG or WebP source"
            if texture.extension("KHR_texture_basisu"):
                why = "is a KTX2 image, which is not decoded; a placeholder is shown"
            self._document.report("warning", f"{texture.path} {why}")
            return {"texture": Texture(name=texture.path)}
        fields: dict[str, Any] = {"texture": self._image(follow(owner, "source", "images"))}
        if "sampler" in texture:
            sampler = follow(texture, "sampler", "samplers")
            fields["filter"] = "nearest" if sampler.whole("magFilter", 0) == _NEAREST else "linear"
            fields["wrap_u"] = sampler.choice("wrapS", _WRAPS, 10497)
            fields["wrap_v"] = sampler.choice("wrapT", _WRAPS, 10497)
        return fields

    def _image(self, image: Fields) -> Texture:
        document = self._document
        if image.path not in self._textures:
            uri = image.text("uri")
            name = uri if uri and not uri.startswith("data:") else image.path
            try:
                if uri:
                    data = document.uri_bytes(image)
                else:
                    data = document.view_bytes(document.follow(image, "bufferView", "bufferViews"))
                self._textures[image.path] = read_texture(bytes(data), name)
            except FormatError as error:
                is_own = error.problem.file == document.file
                document.report("warning", error.problem.message if is_own else str(error))
                self._textures[image.path] = Texture(name=name)
        return self._textures[image.path]

"""glTF's materials, and the UVs that each needs of a mesh."""

import math
from typing import Any, NamedTuple

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.gltf.data import Document, Fields
from manymesh.formats.images import read_texture
from manymesh.model.color import srgb_from_linear
from manymesh.model.material import GLTF_MAPS, Material, Texture, TextureMap
from manymesh.model.model import most_uv_sets
from manymesh.model.problems import FormatError

_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "cutout", "BLEND": "blend"}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_SAMPLER: dict[str, Any] = {"filter": "linear", "wrap_u": "repeat", "wrap_v": "repeat"}


class UvSet(NamedTuple):
    """An attribute, and the two rows of a transform that multiply its (u, v, 1)."""

    attribute: str
    rows: tuple[tuple[float, ...], ...] = ((1, 0, 0), (0, 1, 0))

    @property
    def matrix(self) -> Array:
        return np.array([*self.rows, (0, 0, 1)], float)


_FIRST_UVS = (UvSet("TEXCOORD_0"),)


class Look(NamedTuple):
    material: Material
    uv_sets: tuple[UvSet, ...] = _FIRST_UVS  # What the mesh stores. The base colour's is first.


def _uv_set(info: Fields) -> UvSet:
    number = info.whole("texCoord", 0)
    if not (transform := info.extension("KHR_texture_transform")):
        return UvSet(f"TEXCOORD_{number}")
    angle, (x, y) = transform.number("rotation", 0), transform.numbers("offset", [0, 0])
    (wide, tall), cos, sin = transform.numbers("scale", [1, 1]), math.cos(angle), math.sin(angle)
    rows = (wide * cos, tall * sin, x), (-wide * sin, tall * cos, y)
    return UvSet(f"TEXCOORD_{transform.whole('texCoord', number)}", rows)


def _can_give(stored: UvSet, attribute: str) -> bool:
    """Whether its transform can be undone, within float32."""
    sizes = np.linalg.norm(stored.matrix[:2, :2], axis=0)
    return stored.attribute == attribute and bool(sizes.min() > 1e-2)


def _clamped(share: float) -> float:
    return min(max(share, 0.0), 1.0)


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
        self._plain = Look(Material())
        self._looks: dict[tuple[str, int], Look] = {}
        self._textures: dict[str, Texture] = {}

    def of(self, primitive: Fields) -> Look:
        if "material" not in primitive:
            return self._plain
        source = self._document.follow(primitive, "material", "materials")
        key = source.path, most_uv_sets("COLOR_0" in primitive.child("attributes"))
        if key not in self._looks:
            self._looks[key] = self._look(source, key[1])
        return self._looks[key]

    def _look(self, source: Fields, most_sets: int) -> Look:
        base, prefix = source.child("pbrMetallicRoughness"), "baseColor"
        metallic, roughness = base.number("metallicFactor", 1), base.number("roughnessFactor", 1)
        older = source.extension("KHR_materials_pbrSpecularGlossiness")
        if older and not base.value:
            base, prefix = older, "diffuse"
            metallic, roughness = 0, 1 - older.number("glossinessFactor", 1)
            if "specularGlossinessTexture" in older:
                roughness = max(roughness, 0.5)  # The texture would have made it rougher.
            why = "its specular colour and texture are not shown; export it as metallic-roughness"
            self._document.report("note", f"{older.path}: {why}")
        color = srgb_rgba(np.array(base.numbers(prefix + "Factor", [1] * 4)))
        alpha_mode = source.choice("alphaMode", _ALPHA_MODES, "OPAQUE")
        cutoff = source.number("alphaCutoff", 0.5)
        if alpha_mode == "cutout":  # Ours ignore the colour's alpha, so the cutoff takes it in.
            cutoff /= max(float(color[3]), 1e-9)
        info = base.child(prefix + "Texture")
        uv_sets = [_uv_set(info)] if info.value else []
        fields: dict[str, Any] = {"light_mode": "unlit"}
        if not source.extension("KHR_materials_unlit"):
            emissive = np.array(source.numbers("emissiveFactor", [0, 0, 0]))
            strength = source.extension("KHR_materials_emissive_strength")
            fields = {
                "metallic": _clamped(metallic),
                "roughness": _clamped(roughness),
                "emissive": srgb_rgba(emissive),
                "emissive_strength": strength.number("emissiveStrength", 1) if strength else 1,
                "emissive_textured": not emissive.any(),
                "normal_scale": source.child("normalTexture").number("scale", 1),
                "occlusion_strength": _clamped(
                    source.child("occlusionTexture").number("strength", 1)
                ),
            }
            if specular := source.extension("KHR_materials_specular"):
                if not (metallic or specular.number("specularFactor", 1)):  # It reflects nothing.
                    del fields["metallic"], fields["roughness"]
                else:
                    self._document.report("note", "KHR_materials_specular is ignored")
            for name, key in GLTF_MAPS.items():
                if (used := (base if "Rough" in key else source).child(key)).value:
                    fields[name] = self._map(used, uv_sets, most_sets)
                    if name == "emissive_map" and not fields[name]:
                        del fields["emissive"]  # Or all of it would glow.
        material = Material(
            source.text("name") or source.path,
            color,
            alpha_mode=alpha_mode,
            alpha_cutoff=cutoff,
            double_sided=bool(source.value.get("doubleSided")),
            **fields,
            **self._texture_fields(info),
        )
        return Look(material, tuple(uv_sets) or _FIRST_UVS)

    def _map(self, info: Fields, uv_sets: list[UvSet], most: int) -> TextureMap | None:
        """Adds to `uv_sets` unless one of them serves."""
        fields, own = self._texture_fields(info), _uv_set(info)
        if not fields["texture"].data:
            return None
        serving = [each for each in uv_sets if each == own or _can_give(each, own.attribute)]
        if not serving and len(uv_sets) == most:
            why = f"its mesh holds {most} sets of UVs, and {own.attribute} would be another"
            self._document.report("note", f"{info.path} is not shown: {why}")
            return None
        if not serving:
            uv_sets += (serving := [UvSet(own.attribute)])
        stored, transform = serving[0], None
        if stored != own:
            transform = (own.matrix @ np.linalg.inv(stored.matrix))[:2]
        return TextureMap(uv_set=uv_sets.index(stored), transform=transform, **_SAMPLER | fields)

    def _texture_fields(self, info: Fields) -> dict[str, Any]:
        if not info.value:
            return {}
        follow = self._document.follow
        texture = follow(info, "index", "textures")
        owner = texture.extension("EXT_texture_webp") or texture.extension("EXT_texture_avif")
        if "source" not in (owner := owner or texture):
            why = "has no PNG, JPEG or WebP source"
            if texture.extension("KHR_texture_basisu"):
                why = "is a KTX2 image, which is not decoded; export it as PNG, JPEG or WebP"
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

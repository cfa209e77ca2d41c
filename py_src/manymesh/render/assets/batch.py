"""What may share a draw, and the pipeline and uniforms that such a draw needs."""

from typing import Any, NamedTuple

from manymesh.gpu.device import Device
from manymesh.gpu.geometry import layout_of
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.program import Program
from manymesh.gpu.source import Snippets
from manymesh.gpu.texture import ImageTexture
from manymesh.model.color import linear_from_srgb
from manymesh.model.material import Material, Texture, TextureMap
from manymesh.model.model import Mesh
from manymesh.render.assets.uniforms import LiveUniforms
from manymesh.render.shading.composer import COLOR_HOOK, VERTEX_HOOK, Subject, compose
from manymesh.render.shading.hooks import INSTANCE_ID, TIME, hook_snippets
from manymesh.render.shading.variant import COLOR, Variant
from manymesh.scene.uniforms import uniform_values

_USUAL_SIZE_PX = {"points": 3.0, "lines": 2.0}


class AlphaWork(NamedTuple):
    """What is done to a texture's alpha as it is stored."""

    alpha_map: Texture | None
    cutoff: float | None  # If it has holes, whose share of the surface its smaller levels keep.

    @classmethod
    def of(cls, material: Material) -> "AlphaWork | None":
        alpha_map = None if material.alpha_mode == "opaque" else material.alpha_map
        cuts = material.alpha_mode == "cutout" and material.alpha_cutoff > 0
        cuts = cuts and bool(alpha_map or any(layer.has_alpha for layer in material.layers))
        return (
            cls(alpha_map, material.alpha_cutoff if cuts else None) if cuts or alpha_map else None
        )


class BoundMap(NamedTuple):
    """A texture that all of a batch's draws read."""

    name: str  # Its sampler's, in the shader.
    texture: ImageTexture
    sampler: int
    source: TextureMap | None


def _maps_used(material: Material, shape: str) -> tuple[tuple[str, TextureMap], ...]:
    if shape != "triangles":  # They have no UVs.
        return ()
    maps = material.maps
    if material.metallic is None:
        maps.pop("metallic_roughness_map", None)
    is_lit = material.light_mode != "unlit"
    return tuple(each for each in maps.items() if is_lit or each[0] == "emissive_map")


class BatchKey(NamedTuple):
    """Meshes with equal keys draw correctly under the same GL state.

    An instance's colour, light and layer travel with it, so they never split a batch.
    """

    stage: int
    hooks: tuple[str, str]
    uniforms: tuple[int, int]  # The identity of each table of uniforms; 0 if it is empty.
    color: tuple[float, ...]
    emissive: tuple[float, ...]
    texture: Texture | tuple[Texture, ...] | None
    sampler: tuple[str, str, str]
    light_mode: str
    blend: tuple[str, float, bool | None]  # Alpha mode, cutoff and depth write.
    double_sided: bool
    cast_shadow: bool
    vertex_layout: Layout
    instance_layout: Layout | None = None
    mirrored: bool = False
    alpha_work: AlphaWork | None = None
    deformer: str = ""
    shape: str = "triangles"
    size_px: float | None = None  # Of a shape that is sized on screen, and so has no shading.
    finish: tuple[Any, ...] = ()  # How metallic and how rough it is, unless it is matte or unlit.
    maps: tuple[tuple[str, TextureMap], ...] = ()
    map_strengths: tuple[float, float] = (1.0, 1.0)  # Of the normals and of the occlusion.

    @classmethod
    def of(cls, material: Material, mesh: Mesh) -> "BatchKey":
        tables = material.uniforms, material.object_uniforms
        size_px = _USUAL_SIZE_PX.get(mesh.shape)
        light_mode = "unlit" if size_px else material.light_mode
        has_finish = material.metallic is not None and light_mode != "unlit"
        return cls(
            material.stage,
            (material.vertex_hook, material.color_hook),
            (id(tables[0]) if tables[0] else 0, id(tables[1]) if tables[1] else 0),
            material.color,
            (*material.emissive[:3], material.emissive_strength, material.emissive_textured),
            material.texture,
            (material.filter, material.wrap_u, material.wrap_v),
            light_mode,
            (material.alpha_mode, material.alpha_cutoff, material.depth_write),
            material.double_sided,
            material.cast_shadow and not size_px,
            layout_of(mesh),
            alpha_work=AlphaWork.of(material),
            deformer=mesh.deformer,
            shape=mesh.shape,
            size_px=material.size_px if size_px and material.size_px is not None else size_px,
            finish=(material.metallic, material.roughness) * has_finish,
            maps=_maps_used(material, mesh.shape),
            map_strengths=(float(material.normal_scale), float(material.occlusion_strength)),
        )

    def differences(self, other: "BatchKey") -> list[str]:
        """The fields that keep the two apart."""
        return [name for name, a, b in zip(self._fields, self, other, strict=True) if a != b]


class Batch:
    """The state that a key stands for, with a pipeline for each variant that has been needed."""

    def __init__(
        self, device: Device, number: int, key: BatchKey, material: Material, live: LiveUniforms
    ) -> None:
        self.device, self.number, self.key, self.material = device, number, key, material
        self.live = live
        self.translucent = material.alpha_mode == "blend"
        self.needs_serial = bool(material.object_uniforms) or any(
            map(INSTANCE_ID.search, key.hooks)
        )
        self.sampler = device.sampler(*key.sampler) if material.layers else 0
        color, emissive = linear_from_srgb([material.color[:3], material.emissive[:3]])
        self.uniforms: dict[str, tuple[Any, ...]] = {
            "mm_material_color": (*color.tolist(), material.color[3] if self.translucent else 1.0)
        }
        if emissive.any() and material.emissive_strength:
            strong = emissive * material.emissive_strength
            self.uniforms["mm_material_emissive"] = tuple(strong.tolist())
        if material.alpha_mode == "cutout":
            self.uniforms["mm_alpha_cutoff"] = (float(material.alpha_cutoff),)
        if key.size_px is not None:
            self.uniforms["mm_size_px"] = (float(key.size_px),)
        if key.finish:
            self.uniforms["mm_material_finish"] = key.finish
        if key.maps:
            self.uniforms["mm_map_strengths"] = key.map_strengths
        for name, each in key.maps:
            rows = each.transform or ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
            self.uniforms[f"mm_{name}_u"], self.uniforms[f"mm_{name}_v"] = rows
        self.maps: list[BoundMap] = []  # The registry takes them, and lets go of them.
        self._subject = Subject(
            material,
            key.vertex_layout,
            key.shape,
            key.light_mode,
            emits="mm_material_emissive" in self.uniforms,
            has_holes=bool(key.alpha_work and key.alpha_work.cutoff),
            has_finish=bool(key.finish),
            uv_sets={name: each.uv_set for name, each in key.maps},
        )
        self._composed: dict[Variant, tuple[Module, ...]] = {}
        self._pipelines: dict[Variant, Pipeline] = {}
        self._started: set[Variant] = set()

    def pipeline(self, variant: Variant) -> Pipeline:
        pipeline = self._pipelines.get(variant)
        if pipeline is None:
            pipeline = self._pipelines[variant] = self._build(variant)
        return pipeline

    def covers(self, variant: Variant) -> bool:
        """Whether its alpha says how many of a pixel's samples it covers, to smooth its edge."""
        is_opaque = not variant.blended and variant.style.output is COLOR
        return is_opaque and self.key.shape != "triangles"

    def start_compiling(self, variant: Variant) -> None:
        if variant not in self._started:
            self._started.add(variant)
            self._program(variant, wait=False)

    def uniforms_code(self, pipeline: Pipeline) -> bytes:
        program = pipeline.program
        fixed = [program.uniform(name, values) for name, values in self.uniforms.items()]
        for name, texture, sampler, _ in self.maps:
            fixed.append(program.texture(name, texture.handle, sampler=sampler))
        return b"".join(fixed) + self.live.code(program)

    def hooks_in(self, variant: Variant) -> tuple[bool, bool]:
        """Whether a hook runs, and whether the time is read."""
        modules = self._modules(variant)
        pairs = zip((VERTEX_HOOK, COLOR_HOOK), self.key.hooks, strict=True)
        hooks = [hook for module, hook in pairs if module in modules]
        return any(hooks), any(each.timed for each in modules) or any(map(TIME.search, hooks))

    def release(self) -> None:
        """Frees its programs. It builds them again if it is used again."""
        self._pipelines.clear()
        self._started.clear()
        self.device.let_go(self)

    def _program(self, variant: Variant, wait: bool) -> Program:
        layouts = [self.key.vertex_layout]
        if not (variant.per_object or variant.listed):
            layouts.append(variant.layout.after(layouts[0]))
        is_hooked = self.hooks_in(variant)[0]
        return self.device.program(
            "mesh.vert",
            "mesh.frag",
            layouts=tuple(layouts),
            snippets=self._snippets(variant.layout) if is_hooked else None,
            # Without the user's own text, there are few programs, and any may soon be back.
            holder=self if is_hooked else None,
            wait=wait,
            modules=self._modules(variant),
            pass_samplers=variant.style.pass_samplers,
        )

    def _build(self, variant: Variant) -> Pipeline:
        material, program = self.material, self._program(variant, wait=True)
        blends = variant.blended and variant.style.output is COLOR
        # Where no picture is made of it, the nearest surface always wins.
        is_shown = variant.style.output is COLOR or variant.style.depth_only
        writes_depth = material.depth_write if is_shown else True
        return Pipeline(
            program,
            variant.layout,
            blend="over" if blends else "replace" if self.covers(variant) else None,
            depth_write=not blends if writes_depth is None else writes_depth,
            # A one-sided roof or leaf must still cast a shadow.
            cull=(variant.back_first or not material.double_sided)
            and self.key.shape == "triangles"
            and not (variant.style.depth_only or variant.capped),
            clockwise=variant.mirrored,
            sort_key=(variant.per_object, material.stage, material.alpha_mode == "cutout"),
        )

    def _modules(self, variant: Variant) -> tuple[Module, ...]:
        if variant not in self._composed:
            has_multi_draw = variant.listed and self.device.has_multi_draw
            self._composed[variant] = compose(self._subject, variant, has_multi_draw)
        return self._composed[variant]

    def _snippets(self, layout: Layout) -> Snippets:
        examples = {name: function(0) for name, function in self.material.object_uniforms.items()}
        widths = self.live.widths | {n: len(uniform_values(n, v)) for n, v in examples.items()}
        return hook_snippets(self.material, layout, widths)

"""What may share a draw, and the pipeline and uniforms that such a draw needs."""

import re
from typing import Any, NamedTuple

from manymesh.gpu.device import Device
from manymesh.gpu.geometry import vertex_layout
from manymesh.gpu.layout import Layout, float_type
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.program import Program
from manymesh.gpu.source import Snippets
from manymesh.model.color import linear_from_srgb
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh
from manymesh.render.assets.uniforms import LiveUniforms
from manymesh.render.declarations import CUSTOM, SEGMENT
from manymesh.scene.sets.fields import PLAYING, SIZE_PX
from manymesh.scene.uniforms import uniform_values

_INSTANCE_ID = re.compile(r"\bgl_InstanceID\b")
_TIME = re.compile(r"\b(time|mm_eye_and_time)\b")
_DEFINE_OF_INPUT = {
    "mm_uv": "UVS",
    "mm_vertex_color": "VERTEX_COLORS",
    "mm_matrix": "MATRIX",
    "mm_position_low": "WIDE",
    "mm_tag": "TAGGED",
    CUSTOM + PLAYING: "PLAYING",
    CUSTOM + SIZE_PX: "SIZED",
    CUSTOM + SEGMENT: "SEGMENT",
}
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
    skinned: bool = False
    shape: str = "triangles"
    size_px: float | None = None  # Of a shape that is sized on screen, and so has no shading.

    @classmethod
    def of(cls, material: Material, mesh: Mesh) -> "BatchKey":
        tables = material.uniforms, material.object_uniforms
        size_px = _USUAL_SIZE_PX.get(mesh.shape)
        return cls(
            material.stage,
            (material.vertex_hook, material.color_hook),
            (id(tables[0]) if tables[0] else 0, id(tables[1]) if tables[1] else 0),
            material.color,
            (*material.emissive[:3], material.emissive_strength, material.emissive_textured),
            material.texture,
            (material.filter, material.wrap_u, material.wrap_v),
            "unlit" if size_px else material.light_mode,
            (material.alpha_mode, material.alpha_cutoff, material.depth_write),
            material.double_sided,
            material.cast_shadow and not size_px,
            vertex_layout(mesh.uvs is not None, mesh.colors is not None),
            alpha_work=AlphaWork.of(material),
            skinned=mesh.clips is not None,
            shape=mesh.shape,
            size_px=material.size_px if size_px and material.size_px is not None else size_px,
        )

    def differences(self, other: "BatchKey") -> list[str]:
        """The fields that keep the two apart."""
        return [name for name, a, b in zip(self._fields, self, other, strict=True) if a != b]


class Variant(NamedTuple):
    """How one part is drawn in one pass."""

    layout: Layout
    defines: frozenset[str]
    mirrored: bool
    placed: bool = False
    blended: bool = False
    per_object: bool = False
    back_first: bool = False  # Its buffers hold each triangle twice; see MeshBuffers.


class Batch:
    """The state that a key stands for, with a pipeline for each variant that has been needed."""

    def __init__(
        self, device: Device, number: int, key: BatchKey, material: Material, live: LiveUniforms
    ) -> None:
        self.device, self.number, self.key, self.material = device, number, key, material
        self.live = live
        self.translucent = material.alpha_mode == "blend"
        self.needs_serial = bool(material.object_uniforms) or any(
            map(_INSTANCE_ID.search, key.hooks)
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
        self._pipelines: dict[Variant, Pipeline] = {}
        self._started: set[Variant] = set()

    def pipeline(self, variant: Variant) -> Pipeline:
        pipeline = self._pipelines.get(variant)
        if pipeline is None:
            pipeline = self._pipelines[variant] = self._build(variant)
        return pipeline

    def covers(self, variant: Variant) -> bool:
        """Whether its alpha says how many of a pixel's samples it covers, to smooth its edge."""
        is_opaque = not variant.blended and "DEPTH_ONLY" not in variant.defines
        return is_opaque and self.key.shape != "triangles"

    def start_compiling(self, variant: Variant) -> None:
        if variant not in self._started:
            self._started.add(variant)
            self._program(variant, wait=False)

    def uniforms_code(self, pipeline: Pipeline) -> bytes:
        program = pipeline.program
        fixed = [program.uniform(name, values) for name, values in self.uniforms.items()]
        return b"".join(fixed) + self.live.code(program)

    def hooks_in(self, defines: frozenset[str]) -> tuple[bool, bool]:
        """Whether a hook runs in a pass with those defines, and whether the time is read."""
        colored = "DEPTH_ONLY" not in defines or self.material.alpha_mode == "cutout"
        hooks = self.key.hooks[: 1 + colored]
        is_posed = self.key.skinned or "KEYFRAMES" in defines
        return any(hooks), is_posed or any(map(_TIME.search, hooks))

    def release(self) -> None:
        """Frees its programs. It builds them again if it is used again."""
        self._pipelines.clear()
        self._started.clear()
        self.device.let_go(self)

    def _program(self, variant: Variant, wait: bool) -> Program:
        mesh_layout = self.key.vertex_layout
        snippets = self._hook_snippets(variant.layout)
        is_listed = "LISTED" in variant.defines
        inputs = mesh_layout.glsl() + (
            variant.layout.fetch_glsl() if is_listed else variant.layout.glsl(variant.per_object)
        )
        return self.device.program(
            "mesh.vert",
            "mesh.frag",
            self._defines(variant),
            (mesh_layout,) if variant.per_object or is_listed else (mesh_layout, variant.layout),
            {**snippets, "inputs": ("instance attributes", inputs)},
            # Without the user's own text, there are few programs, and any may soon be back.
            holder=self if any(text for _, text in snippets.values()) else None,
            wait=wait,
        )

    def _build(self, variant: Variant) -> Pipeline:
        material, program = self.material, self._program(variant, wait=True)
        writes_depth = material.depth_write
        return Pipeline(
            program,
            variant.layout,
            blend="over" if variant.blended else "replace" if self.covers(variant) else None,
            depth_write=not variant.blended if writes_depth is None else writes_depth,
            # A one-sided roof or leaf must still cast a shadow.
            cull=(variant.back_first or not material.double_sided)
            and self.key.shape == "triangles"
            and "DEPTH_ONLY" not in variant.defines,
            clockwise=variant.mirrored,
            sort_key=(variant.per_object, material.stage, material.alpha_mode == "cutout"),
        )

    def _defines(self, variant: Variant) -> set[str]:
        material = self.material
        shaded = "DEPTH_ONLY" not in variant.defines
        colored = shaded or material.alpha_mode == "cutout"
        wanted = {
            "RETAINED": len(variant.layout.streams) > 1,
            "PLACED": variant.placed,
            "SKINNED": self.key.skinned,
            **dict.fromkeys(("SHAPED", self.key.shape.upper()), self.key.shape != "triangles"),
            "BLENDED": variant.blended,
            "BLENDED_MATERIAL": self.translucent,
            "CUTOUT": material.alpha_mode == "cutout",
            "TEXTURE": colored and material.layers,
            "TEXTURE_ARRAY": colored and material.layers and isinstance(material.texture, tuple),
            "COVERAGE": self.key.alpha_work and self.key.alpha_work.cutoff,
            "NEAREST": self.key.alpha_work and material.filter == "nearest",
            "BACK_FIRST": variant.back_first,
            "COLOR_HOOK": colored and material.color_hook,
            "LIT": shaded and self.key.light_mode != "unlit",
            "FULL_LIGHT": shaded and self.key.light_mode == "full",
            "DOUBLE_SIDED": colored and material.double_sided and not variant.back_first,
            "EMISSIVE": shaded and "mm_material_emissive" in self.uniforms,
            "PLAIN_EMISSIVE": shaded and not material.emissive_textured,
        }
        inputs = {*self.key.vertex_layout.inputs, *variant.layout.inputs}
        defines = {name for name, is_wanted in wanted.items() if is_wanted}
        defines |= {define for name, define in _DEFINE_OF_INPUT.items() if name in inputs}
        unused = {"SHADOWS"} if self.key.light_mode != "world" else set()
        return defines | (variant.defines - unused)

    def _hook_snippets(self, layout: Layout) -> Snippets:
        """The hooks, and the declarations that put attributes and uniforms in their scope."""
        material = self.material
        examples = {name: function(0) for name, function in material.object_uniforms.items()}
        widths = self.live.widths | {n: len(uniform_values(n, v)) for n, v in examples.items()}
        uniforms = "".join(f"uniform {float_type(n)} {name};\n" for name, n in widths.items())
        texts = dict.fromkeys(("vertex locals", "fragment locals"), "")
        texts |= dict.fromkeys(("vertex declarations", "fragment declarations"), uniforms)
        for source, glsl_type, _, _ in layout.attributes:
            name = source.removeprefix(CUSTOM)
            if name == source:
                continue
            texts["vertex locals"] += f"{glsl_type} {name} = {source};\n"
            if re.search(rf"\b{name}\b", material.color_hook):
                texts["vertex declarations"] += f"flat out {glsl_type} v_{source};\n"
                texts["vertex locals"] += f"v_{source} = {source};\n"
                texts["fragment declarations"] += f"flat in {glsl_type} v_{source};\n"
                texts["fragment locals"] += f"{glsl_type} {name} = v_{source};\n"
        owner = f"material {material.name!r}" if material.name else "a material"
        snippets = {
            name: (f"the attributes and uniforms of {owner}", texts[name]) for name in texts
        }
        # The real gl_InstanceID restarts with each run, so culling would change the picture.
        for name, hook in zip(("vertex", "color"), self.key.hooks, strict=True):
            stable = _INSTANCE_ID.sub("mm_instance_id", hook)
            snippets[f"{name} hook"] = f"the {name}_hook of {owner}", stable
        return snippets

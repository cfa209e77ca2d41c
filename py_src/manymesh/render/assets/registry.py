"""Prepares models: uploads each mesh and texture once, and decides each part's path."""

import math
from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import cached_property, partial
from importlib import import_module
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.gpu.counted import Counted
from manymesh.gpu.cutout_texture import CutoutTexture
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.module import Module
from manymesh.gpu.text_texture import TextTexture
from manymesh.gpu.texture import ImageTexture, float_texture
from manymesh.model.choice import ModelChoice
from manymesh.model.color import linear_from_srgb
from manymesh.model.detail import can_simplify
from manymesh.model.joining import joined, triangle_starts
from manymesh.model.lettering import Lettering
from manymesh.model.material import TextureMap
from manymesh.model.model import Model, Part
from manymesh.model.problems import Problem
from manymesh.model.transform import Array, mirrors, stretch
from manymesh.render.assets.batch import Batch, BatchKey
from manymesh.render.assets.merging import can_fuse, can_merge, fused_mesh, merged_mesh
from manymesh.render.assets.pieces import Pieces, by_winding, pieces_of, pivots_of
from manymesh.render.assets.uniforms import LiveUniforms
from manymesh.render.declarations import PLACEMENTS_PER_ROW
from manymesh.scene.reasons import DrawPath, Reason

if TYPE_CHECKING:
    from manymesh.model.rig import Rig
    from manymesh.render.assets.mesh_deformer import MeshDeformer

_FAR_IN_OWN_SIZES = 256
KEEP_UNUSED_FRAMES = 120  # A queued model that rests this long leaves the GPU.


class Lease:
    """Shared by the handles of one generation. A reason ends it."""

    reason: str | None = None


class ModelHandle(Model):
    """A prepared model. It can be added or drawn like the model, until the renderer reloads."""

    def __init__(
        self, lease: Lease, parts: Iterable[Part], name: str, problems: Iterable[Problem]
    ) -> None:
        super().__init__(parts, name, problems)
        self.lease = lease

    @property
    def valid(self) -> bool:
        return self.lease.reason is None

    @property
    def reason(self) -> str | None:
        """Why the handle is no longer valid."""
        return self.lease.reason

    def _derived(self, parts: list[Part], problems: Iterable[Problem] = ()) -> Model:
        return ModelHandle(self.lease, parts, self.name, problems)


def pivot_of(model: Model) -> Array | None:
    """The centre of a model that lies so far from its own origin that float32 would blur it.

    For a many-mesh set, there is one for each of its models.
    """
    if isinstance(model, ModelChoice):
        return pivots_of(model)
    if model.rig:  # Its joints turn about points of its own space.
        return None
    low, high = model.bounds
    centre: Array = (low + high) / 2
    return centre if abs(centre).max() > _FAR_IN_OWN_SIZES * (high - low).max() else None


class PreparedPart:
    """Equal parts of different models share one of these, which is what lets their draws merge."""

    def __init__(
        self,
        device: Device,
        part: Part,
        placements: Array | None,
        colors: Array | None,
        batch: Batch,
        buffers: MeshBuffers,
        texture: ImageTexture | None,
        pieces: Pieces | None,
    ) -> None:
        self._device = device
        self.pieces = pieces  # In a many-mesh set. Its mesh is then all of theirs, joined.
        self.link: int | None = None  # The one that moves it, in a robot.
        self.deformer: MeshDeformer | None = None
        self.own_modules: tuple[Module, ...] = ()
        self.solid: Any = None  # A Solid, once it has been cut.
        self.members: list[PreparedPart] = []  # The parts that were merged into this one.
        self.encoded: dict[Any, Any] = {}  # The state of each way in which it has been drawn.
        self.encoded_version = 0  # That of its deformer's code in those.
        self.mesh, self.placements, self.batch = part.mesh, placements, batch
        self.buffers, self.texture = buffers, texture
        self._units_per_uv: dict[TextureMap | None, float] = {}
        self.colors: Array | None = None  # Of the placements, in linear light.
        if colors is not None:
            alpha = colors[:, 3] if batch.translucent else np.ones(len(colors))
            self.colors = np.column_stack([linear_from_srgb(colors[:, :3]), alpha])
        self.casts_shadow = batch.key.cast_shadow and not batch.translucent
        self.copies = 1 if placements is None or pieces else len(placements)
        self.triangles = pieces.mean_triangles if pieces else len(part.mesh.indices)
        self.centre = part.mesh.bounds.mean(axis=0)
        self.mirrored = placements is not None and bool(mirrors(placements[:1, :3, :3])[0])
        self.path, self.reason = DrawPath.INSTANCED, Reason.FAST_PATH
        if batch.translucent:
            self.path, self.reason = DrawPath.SORTED, Reason.TRANSLUCENT_MATERIAL
        elif part.material.object_uniforms:
            self.path, self.reason = DrawPath.PER_OBJECT, Reason.OBJECT_UNIFORMS
        self.placement_texture = 0
        if placements is not None and self.path is DrawPath.INSTANCED:
            width = min(len(placements), PLACEMENTS_PER_ROW)
            rows = placements[:, :3]
            if self.colors is not None:
                rows = np.hstack([rows, self.colors[:, None]])
            texels = np.zeros((-(-len(rows) // width), width * rows.shape[1], 4), np.float32)
            texels.reshape(-1, *rows.shape[1:])[: len(rows)] = rows
            self.placement_texture = float_texture(device, texels)

    @property
    def modules(self) -> tuple[Module, ...]:
        return self.deformer.modules if self.deformer else self.own_modules

    def with_indices(self, indices: Array, starts: Array, triangles: int) -> "PreparedPart":
        """A coarser one over the same vertices. Of its own, it has its `buffers` and `solid`."""
        coarse, mesh = copy(self), copy(self.mesh)
        vars(mesh)["indices"] = indices
        coarse.mesh, coarse.encoded, coarse.solid, coarse.triangles = mesh, {}, None, triangles
        coarse.buffers = self.buffers.with_triangles(mesh, starts)
        return coarse

    def release(self) -> None:
        self._device.delete(self.placement_texture)
        if self.deformer:
            self.deformer.release()
        if self.solid:
            self.solid.release()

    @cached_property
    def images(self) -> list[tuple[ImageTexture, TextureMap | None]]:
        """Its colour's texture, and those of its maps."""
        maps = [(each.texture, each.source) for each in self.batch.maps if each.source]
        return [(self.texture, None), *maps] if self.texture else [*maps]

    def units_per_uv(self, source: TextureMap | None) -> float:
        """How many model units the whole of an image spans, on average over the surface."""
        if source not in self._units_per_uv:
            self._units_per_uv[source] = self._measured(source)
        return self._units_per_uv[source]

    def _measured(self, source: TextureMap | None) -> float:
        if (uvs := self.mesh.uvs) is None:
            return 0.0
        column = 2 * source.uv_set if source and 2 * source.uv_set < uvs.shape[1] else 0
        first, second, third = uvs[self.mesh.indices.T.astype(np.intp), column : column + 2]
        (a, b), (c, d) = (second - first).T, (third - first).T
        uv_area = float(abs(a * d - b * c).sum()) / 2
        if source and source.transform:
            (a, b, _), (c, d, _) = source.transform
            uv_area *= abs(a * d - b * c)
        placements = self.placements
        if self.pieces and placements is not None:
            placements = placements[None, stretch(placements[:, :3, :3]).argmax()]
        area = Part(self.mesh, placements=placements).area / self.copies
        return float(np.sqrt(area / uv_area)) if uv_area else 0.0


class PreparedModel:
    def __init__(
        self,
        parts: list[tuple[str, PreparedPart]],
        drawn: list[PreparedPart],
        radii: Array,
        pivot: Array | None,
    ) -> None:
        self.groups = [group for group, _ in parts]
        self.parts = [part for _, part in parts]
        self.drawn = drawn  # The same, with those that can share a draw merged.
        self.fused: dict[PreparedPart, list[PreparedPart]] = {}  # In a robot: one for many links.
        self.radii = radii  # For each model of a many-mesh set.
        self.radius = float(radii.max())  # Of a sphere about the origin, or the pivot, around it.
        self.copies = max((part.copies for part in self.parts), default=0)
        self.triangles = sum(part.triangles * part.copies for part in self.parts)
        self.simplifiable = sum(
            part.triangles * part.copies
            for part in drawn
            if can_simplify(part.mesh, part.batch.material)
        )
        self.ladder: Any = None  # A Ladder of its automatic levels, once a set has needed them.
        self.rough: Any = None  # Its rough versions, once a draft has needed them.
        self.dots: Any = None  # Likewise.
        self.pivot = pivot
        self.textured = [part for part in self.parts if part.images]
        self.has_loose_parts = any(part.path is not DrawPath.INSTANCED for part in drawn)
        self.holders = 0  # Sets.
        self.last_queued_frame = -math.inf

    @property
    def coarse_parts(self) -> list[PreparedPart]:
        made = self.ladder, self.rough, self.dots
        return [part for each in made if each for part in each.parts]


class Registry:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.textures = Counted[ImageTexture]()
        self.loading: dict[ImageTexture, None] = {}  # Those that are not yet at their wanted size.
        self.textures_version = 0  # Goes up when one comes or goes.
        self.next_sweep_frame = math.inf
        self._models: dict[tuple[Model, Model], PreparedModel] = {}
        self._unheld: set[tuple[Model, Model]] = set()
        self._parts = Counted[PreparedPart]()
        self._meshes = Counted[MeshBuffers]()
        self._batches = Counted[Batch]()
        self._uniforms = Counted[LiveUniforms]()
        self._poses = Counted[Any]()
        self._batch_numbers = count()
        self.largest_px = 0.0  # Of any point or line that a model has had.

    def borrow(self, model: Model, frame: int) -> PreparedModel:
        """For this frame. It stays prepared for a while, in case it comes again."""
        prepared = self._prepared(model, model)
        prepared.last_queued_frame = frame
        if not prepared.holders:
            self._unheld.add((model, model))
            self.next_sweep_frame = min(self.next_sweep_frame, frame + KEEP_UNUSED_FRAMES)
        return prepared

    def hold(self, models: list[Model]) -> list[PreparedModel]:
        """A set's levels of detail, which share the pivot of the first."""
        levels = [self._prepared(model, models[0]) for model in models]
        for model, prepared in zip(models, levels, strict=True):
            prepared.holders += 1
            self._unheld.discard((model, models[0]))
        return levels

    def let_go(self, models: list[Model]) -> None:
        for key in [(model, models[0]) for model in models]:
            self._models[key].holders -= 1
            if not self._models[key].holders:
                self._unheld.add(key)
                self.next_sweep_frame = 0

    def sweep(self, frame: int) -> set[MeshBuffers]:
        """Frees what no set holds and no recent frame used; returns the meshes that went."""
        self.next_sweep_frame, meshes = math.inf, set()
        for key in list(self._unheld):
            due_frame = self._models[key].last_queued_frame + KEEP_UNUSED_FRAMES
            if frame < due_frame:
                self.next_sweep_frame = min(self.next_sweep_frame, due_frame)
                continue
            self._unheld.remove(key)
            model = self._models.pop(key)
            for part in model.coarse_parts:
                meshes |= {part.buffers, part.buffers.doubled or part.buffers}
                part.buffers.release()
                if part.solid:
                    part.solid.release()
            merged = [part for part in model.drawn if part.members]
            for part in filter(self._parts.let_go, [*model.parts, *merged, *model.fused]):
                if self._batches.let_go(part.batch):
                    self._uniforms.let_go(part.batch.live)
                    for each in part.batch.maps:
                        self._let_go_of_texture(each.texture)
                if self._meshes.let_go(part.buffers):
                    meshes |= {part.buffers, part.buffers.doubled or part.buffers}
                if part.texture:
                    self._let_go_of_texture(part.texture)
        return meshes

    def refresh_uniforms(self, table: dict[str, Any]) -> bool:
        """Returns whether the commands that were recorded with it no longer hold."""
        live = self._uniforms.by_key.get(id(table))
        if live is None or not live.refresh():
            return False
        for batch in self._batches.by_key.values():
            if batch.live is live:
                batch.release()
        return True

    def forget_encoded(self) -> None:
        coarse = (model.coarse_parts for model in self._models.values())
        for part in chain(self._parts.by_key.values(), *coarse):
            part.encoded.clear()

    def _take_texture(self, key: Hashable, make: Callable[[], ImageTexture]) -> ImageTexture:
        is_new, texture = key not in self.textures.by_key, self.textures.take(key, make)
        if is_new:
            self.loading[texture] = None
            self.textures_version += 1
        return texture

    def _let_go_of_texture(self, texture: ImageTexture) -> None:
        if self.textures.let_go(texture):
            self.loading.pop(texture, None)
            self.textures_version += 1

    def _prepared(self, model: Model, finest: Model) -> PreparedModel:
        key = model, finest
        if key not in self._models:
            self._models[key] = self._prepare_model(model, pivot_of(finest), finest.rig)
            self._unheld.add(key)
        return self._models[key]

    def _prepare_model(self, model: Model, pivot: Array | None, rig: "Rig | None") -> PreparedModel:
        if isinstance(model, ModelChoice):
            parts = [("", self._prepare_pieces(each)) for each in pieces_of(model, pivot)]
            drawn = [part for _, part in parts]
        else:
            parts = []
            for part in model.parts:
                placements = part.placements
                if pivot is not None:
                    placements = np.eye(4)[None] if placements is None else placements.copy()
                    placements[:, :3, 3] -= pivot
                link = rig.link_of(part.group) if rig else None
                for _, *alike in by_winding(placements, part.colors):
                    parts.append((part.group, self._prepare_part(part, link, *alike)))
            drawn = self._merged([part for _, part in parts])
        for each in drawn:
            each.buffers.uploaded()
        margin = max((_margin_of(part) for part in model.parts), default=0)
        prepared = PreparedModel(parts, drawn, radii_of(model, pivot) + margin, pivot)
        if rig:
            prepared.fused = self._fused(drawn)
        return prepared

    def _fused(self, parts: list[PreparedPart]) -> dict[PreparedPart, list[PreparedPart]]:
        alike: dict[Batch, list[PreparedPart]] = {}
        for part in (each for each in parts if each.path is DrawPath.INSTANCED):
            if can_fuse(part.mesh, part.placements, part.batch.key):
                alike.setdefault(part.batch, []).append(part)
        return {self._fuse(links): links for links in alike.values() if len(links) > 1}

    def _fuse(self, links: list[PreparedPart]) -> PreparedPart:
        def make() -> PreparedPart:
            mesh = fused_mesh([each.mesh for each in links], [each.link or 0 for each in links])
            fused = self._make_part(Part(mesh, links[0].batch.material), None, None)
            fused.members = [member for each in links for member in each.members or [each]]
            fused.own_modules = (Module("deform/link_of_vertex.glsl", only_with="linked"),)
            return fused

        return self._parts.take(("fused", *links), make)

    def _merged(self, parts: list[PreparedPart]) -> list[PreparedPart]:
        alike: dict[object, list[PreparedPart]] = {}
        for number, part in enumerate(parts):
            is_plain = part.path is DrawPath.INSTANCED and part.colors is None
            merges = is_plain and can_merge(part.mesh, part.placements, part.batch.key)
            alike.setdefault((part.batch, part.link) if merges else number, []).append(part)
        return [each[0] if len(each) == 1 else self._merge(each) for each in alike.values()]

    def _merge(self, members: list[PreparedPart]) -> PreparedPart:
        def make() -> PreparedPart:
            mesh = merged_mesh([(each.mesh, each.placements) for each in members])
            merged = self._make_part(Part(mesh, members[0].batch.material), None, None)
            merged.members, merged.link = members, members[0].link
            return merged

        return self._parts.take(tuple(members), make)

    def _prepare_pieces(self, pieces: Pieces) -> PreparedPart:
        whole = Part(joined(pieces.meshes), pieces.material)
        make = partial(self._make_part, whole, pieces.placements, pieces.colors, pieces)
        return self._parts.take(pieces, make)

    def _prepare_part(
        self, part: Part, link: int | None, placements: Array | None, colors: Array | None
    ) -> PreparedPart:
        arrays = (each.tobytes() for each in (placements, colors) if each is not None)
        identity = BatchKey.of(part.material, part.mesh), part.mesh, link, *arrays
        prepared = self._parts.take(identity, partial(self._make_part, part, placements, colors))
        prepared.link = link
        return prepared

    def _make_part(
        self,
        part: Part,
        placements: Array | None,
        colors: Array | None,
        pieces: Pieces | None = None,
    ) -> PreparedPart:
        device, material, mesh = self.device, part.material, part.mesh
        key = BatchKey.of(material, mesh)
        self.largest_px = max(self.largest_px, key.size_px or 0)

        def make_batch() -> Batch:
            table = material.uniforms
            live = self._uniforms.take(id(table), lambda: LiveUniforms(device.values, table))
            batch = Batch(device, next(self._batch_numbers), key, material, live)
            if key.finish or key.maps:
                from manymesh.render.assets.maps import maps_for  # Matte scenes have none.

                batch.maps += maps_for(batch, self._take_texture)
            return batch

        def make_texture() -> ImageTexture:
            images = device, material.layers, isinstance(key.texture, tuple)
            if isinstance(key.texture, Lettering):
                return TextTexture(device, key.texture)
            if key.alpha_work:
                return CutoutTexture(*images, *key.alpha_work)
            return ImageTexture(*images)

        batch = self._batches.take(key, make_batch)
        starts = triangle_starts(pieces.meshes) if pieces else None
        buffers = self._meshes.take(mesh, lambda: MeshBuffers(device, mesh, starts))
        stored_as = key.texture, key.alpha_work
        texture = self._take_texture(stored_as, make_texture) if material.layers else None
        prepared = PreparedPart(device, part, placements, colors, batch, buffers, texture, pieces)
        if key.deformer:
            module = import_module(f"manymesh.render.deform.{key.deformer}")
            prepared.deformer = module.Prepared(device, prepared, self._poses)
        return prepared


def radii_of(model: Model, pivot: Array | None) -> Array:
    """Of a sphere about the origin, or the pivot, that holds a model; one for each of many."""
    boxes = model.boxes if isinstance(model, ModelChoice) else model.bounds[None]
    corners = abs(boxes - (0 if pivot is None else pivot.reshape(-1, 1, 3))).max(axis=1)
    radii: Array = np.linalg.norm(corners, axis=1) if model.parts else np.zeros(len(boxes))
    return radii


def _margin_of(part: Part) -> float:
    """How far its vertex hook may move it, in the model's space."""
    margin = part.material.bounds_margin
    if margin and part.placements is not None:
        margin *= float(stretch(part.placements[:, :3, :3]).max())
    return margin

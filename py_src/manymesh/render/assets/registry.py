"""Prepares models: uploads each mesh and texture once, and decides each part's path."""

from collections.abc import Iterable
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.texture import ImageTexture, float_texture
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import Problem
from manymesh.model.transform import Array, determinants
from manymesh.render.assets.batch import Batch, BatchKey
from manymesh.render.draw.payload import stretch
from manymesh.scene.reasons import DrawPath, Reason

_PLACEMENTS_PER_ROW = 256  # As in shaders/mesh_transform.glsl.
_FAR_IN_OWN_SIZES = 256


class Lease:
    """Shared by the handles of one generation. A reason ends it."""

    reason: str | None = None


class ModelHandle(Model):
    """A prepared model. It can be added or drawn like the model, until the renderer reloads."""

    def __init__(
        self, lease: Lease, parts: Iterable[Part], name: str, problems: Iterable[Problem]
    ) -> None:
        super().__init__(parts, name, problems)
        self._lease = lease

    @property
    def valid(self) -> bool:
        return self._lease.reason is None

    @property
    def reason(self) -> str | None:
        """Why the handle is no longer valid."""
        return self._lease.reason

    def _derived(self, parts: list[Part], problems: Iterable[Problem] = ()) -> Model:
        return ModelHandle(self._lease, parts, self.name, problems)


def pivot_of(model: Model) -> Array | None:
    """The centre of a model that lies so far from its own origin that float32 would blur it."""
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
        batch: Batch,
        buffers: MeshBuffers,
        texture: ImageTexture | None,
    ) -> None:
        self.mesh, self.placements, self.batch = part.mesh, placements, batch
        self.buffers, self.texture = buffers, texture
        self.copies = 1 if placements is None else len(placements)
        self.triangles = len(part.mesh.indices)
        self.centre = part.mesh.bounds.mean(axis=0)
        self.mirrored = placements is not None and bool(determinants(placements[:1, :3, :3]) < 0)
        self.path, self.reason = DrawPath.INSTANCED, Reason.FAST_PATH
        if batch.translucent:
            self.path, self.reason = DrawPath.SORTED, Reason.TRANSLUCENT_MATERIAL
        elif part.material.object_uniforms:
            self.path, self.reason = DrawPath.PER_OBJECT, Reason.OBJECT_UNIFORMS
        self.placement_texture = 0
        if placements is not None and self.path is DrawPath.INSTANCED:
            width = min(self.copies, _PLACEMENTS_PER_ROW)
            texels = np.zeros((-(-self.copies // width), width * 3, 4), np.float32)
            texels.reshape(-1, 3, 4)[: self.copies] = placements[:, :3]
            self.placement_texture = float_texture(device, texels)

    @cached_property
    def units_per_uv(self) -> float:
        """How many model units the whole texture spans, on average over the surface."""
        if self.mesh.uvs is None:
            return 0.0
        first, second, third = self.mesh.uvs[self.mesh.indices.T.astype(np.intp)]
        (a, b), (c, d) = (second - first).T, (third - first).T
        uv_area = float(abs(a * d - b * c).sum()) / 2
        area = Part(self.mesh, placements=self.placements).area / self.copies
        return float(np.sqrt(area / uv_area)) if uv_area else 0.0


class PreparedModel:
    def __init__(self, parts: list[tuple[str, PreparedPart]], radius: float, margin: float) -> None:
        self.groups = [group for group, _ in parts]
        self.parts = [part for _, part in parts]
        self.radius = radius + margin  # Of a sphere about the origin, or the pivot, around it all.
        self.copies = max((part.copies for part in self.parts), default=0)
        self.triangles = sum(part.triangles * part.copies for part in self.parts)
        self.last_frame = 0


class Registry:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.textures: dict[Any, ImageTexture] = {}
        self.pivots: dict[Model, Array | None] = {}
        self._models: dict[tuple[Model, Model], PreparedModel] = {}
        self._parts: dict[Any, PreparedPart] = {}
        self._meshes: dict[Mesh, MeshBuffers] = {}
        self._batches: dict[BatchKey, Batch] = {}
        self._batch_numbers = count()

    def prepare(self, model: Model, frame: int, finest: Model | None = None) -> PreparedModel:
        """`finest` is the model of which this is a level of detail, and whose pivot it shares."""
        key = model, finest or model
        prepared = self._models.get(key)
        if prepared is None:
            if key[1] not in self.pivots:
                self.pivots[key[1]] = pivot_of(key[1])
            prepared = self._models[key] = self._prepare_model(model, self.pivots[key[1]])
        prepared.last_frame = frame
        return prepared

    def sweep(self, oldest_frame: int, retained: set[PreparedModel]) -> set[MeshBuffers]:
        """Frees what no set holds and no recent frame used; returns the meshes that went."""
        kept = {
            key: each
            for key, each in self._models.items()
            if each in retained or each.last_frame >= oldest_frame
        }
        if len(kept) == len(self._models):
            return set()
        self._models = kept
        self.pivots = {finest: self.pivots[finest] for _, finest in kept}
        parts = {part for model in kept.values() for part in model.parts}
        for part in _drop_unused(self._parts, parts):
            self.device.delete(part.placement_texture)
        _drop_unused(self._batches, {part.batch for part in parts})
        meshes = _drop_unused(self._meshes, {part.buffers for part in parts})
        for resource in (*meshes, *_drop_unused(self.textures, {part.texture for part in parts})):
            resource.release()
        return set(meshes)

    def _prepare_model(self, model: Model, pivot: Array | None) -> PreparedModel:
        parts, margin = [], 0.0
        for part in model.parts:
            placements = part.placements
            if pivot is not None:
                placements = np.eye(4)[None] if placements is None else placements.copy()
                placements[:, :3, 3] -= pivot
            if placements is None:
                parts.append((part.group, self._prepare_part(part, None)))
                margin = max(margin, part.material.bounds_margin)
                continue
            linear = placements[:, :3, :3]
            margin = max(margin, part.material.bounds_margin * float(stretch(linear).max()))
            mirrored = determinants(linear) < 0
            for same_winding in placements[~mirrored], placements[mirrored]:
                if len(same_winding):
                    parts.append((part.group, self._prepare_part(part, same_winding)))
        return PreparedModel(parts, radius_of(model, pivot), margin)

    def _prepare_part(self, part: Part, placements: Array | None) -> PreparedPart:
        material, mesh = part.material, part.mesh
        key = BatchKey.of(material, mesh)
        identity = key, mesh, None if placements is None else placements.tobytes()
        if identity not in self._parts:
            if key not in self._batches:
                self._batches[key] = Batch(self.device, next(self._batch_numbers), key, material)
            if mesh not in self._meshes:
                self._meshes[mesh] = MeshBuffers(self.device, mesh)
            if material.layers and key.texture not in self.textures:
                is_array = isinstance(key.texture, tuple)
                self.textures[key.texture] = ImageTexture(self.device, material.layers, is_array)
            shared = self._batches[key], self._meshes[mesh], self.textures.get(key.texture)
            self._parts[identity] = PreparedPart(self.device, part, placements, *shared)
        return self._parts[identity]


def radius_of(model: Model, pivot: Array | None) -> float:
    """Of a sphere about the model's origin, or its pivot, that holds it."""
    corner = abs(model.bounds - (0 if pivot is None else pivot)).max(axis=0)
    return float(np.linalg.norm(corner)) if model.parts else 0.0


def _drop_unused(table: dict[Any, Any], used: set[Any]) -> list[Any]:
    return [table.pop(key) for key, value in list(table.items()) if value not in used]

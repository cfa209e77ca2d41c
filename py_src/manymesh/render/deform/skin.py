"""Plays clips: the tables of a skinned mesh, and the modules in shaders/deform/ that read them."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from manymesh.gpu.counted import Counted
from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.model.clips import Clips, Morphs, SkinnedMesh
from manymesh.model.transform import Array
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.fields.clips import POSING_FIELDS

if TYPE_CHECKING:
    from manymesh.render.assets.registry import PreparedPart

_KEYS = (
    Module("deform/clip.glsl", timed=True),
    Module("deform/one_clip.glsl", unless="mm_fade"),
    Module("deform/fade.glsl", only_with="mm_fade"),
)
_MORPH, _SKIN = Module("deform/morph.glsl"), Module("deform/skin.glsl")


class PoseTable:
    """A texel for each clip, then one for each key, then each key's matrices and weights."""

    def __init__(self, device: Device, clips: Clips) -> None:
        counts = [len(clip.times) for clip in clips.baked]
        head = np.zeros((len(counts) + sum(counts), 4), np.float32)
        about, keys = head[: len(counts)], head[len(counts) :]
        about[:, 0], about[:, 1] = np.cumsum(counts) - counts, counts
        about[:, 2] = [clip.times[-1] for clip in clips.baked]
        keys[:, 0] = np.concatenate([clip.times for clip in clips.baked])
        keys[:-1, 1] = keys[1:, 0]
        rows = np.pad(clips.rows, ((0, 0), (0, -clips.rows.shape[1] % 4)))
        poses = rows.reshape(-1, 4)
        self.table = Table(device, len(head) + len(poses))
        self.table.write(0, head)
        self.table.write(len(head), poses)
        self.shape = len(counts), len(head), rows.shape[1] // 4, self.table.row_bits

    def release(self) -> None:
        self.table.release()


class Prepared:
    code_version = 0

    def __init__(self, device: Device, part: "PreparedPart", shared: Counted[PoseTable]) -> None:
        mesh = self._mesh = cast(SkinnedMesh, part.mesh)
        self._shared, self.bounds = shared, mesh.bounds
        self.modules = *_KEYS, *[_MORPH] * bool(mesh.morphs), _SKIN
        self._morphs = _morph_table(device, mesh.morphs, len(mesh.joints)) if mesh.morphs else None
        self._poses = shared.take(mesh.clips, lambda: PoseTable(device, mesh.clips))
        # A joint and its weight share a float, which halves what each vertex has to fetch.
        self._influences = Table(device, len(mesh.joints))
        self._influences.write(0, (mesh.joints + mesh.weights / 2).astype(np.float32))

    def code(self, program: Program) -> bytes:
        code = b""
        if morphs := self._morphs:
            shape = morphs.row_bits, 3 * self._mesh.clips.joints, len(self._mesh.joints), 0
            code = program.texture("mm_morphs", morphs.handle)
            code += program.uniform("mm_morph_shape", shape)
        return code + (
            program.texture("mm_poses", self._poses.table.handle)
            + program.texture("mm_influences", self._influences.handle)
            + program.uniform_at("mm_time", self._influences.device.values.time_slot, 1)
            + program.uniform("mm_pose_shape", self._poses.shape)
            + program.uniform("mm_influence_row_bits", (self._influences.row_bits,))
        )

    def vertices(self, copies: Any, row: int, time: float) -> Array:
        playing = np.hstack([copies.value_of(FIELDS[name], row) for name in POSING_FIELDS])
        return self._mesh.played(playing, time)

    def release(self) -> None:
        for table in filter(None, (self._influences, self._morphs)):
            table.release()
        self._shared.let_go(self._poses)


def _morph_table(device: Device, morphs: Morphs, vertex_count: int) -> Table:
    """Where each vertex's entries start and stop; then each one's shift and slot, and its turn."""
    texels = np.zeros((vertex_count + 2 * len(morphs.vertices), 4), np.float32)
    starts = morphs.vertices.searchsorted(np.arange(vertex_count + 1))
    texels[:vertex_count, :2] = np.column_stack([starts[:-1], starts[1:]])
    entries = texels[vertex_count:].reshape(-1, 2, 4)
    entries[:, 0, :3], entries[:, 0, 3], entries[:, 1, :3] = (
        morphs.shifts,
        morphs.slots,
        morphs.turns,
    )
    table = Table(device, len(texels))
    table.write(0, texels)
    return table

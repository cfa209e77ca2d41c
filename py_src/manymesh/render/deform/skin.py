"""A skinned mesh's tables on the GPU, as shaders/deform/skin.glsl reads them."""

import numpy as np

from manymesh.gpu.counted import Counted
from manymesh.gpu.device import Device
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.model.clips import Clips, SkinnedMesh


class PoseTable:
    """A texel for each clip, then one for each key, then three for each joint at each key."""

    def __init__(self, device: Device, clips: Clips) -> None:
        counts = [len(clip.times) for clip in clips.baked]
        head = np.zeros((len(counts) + sum(counts), 4), np.float32)
        about, keys = head[: len(counts)], head[len(counts) :]
        about[:, 0], about[:, 1] = np.cumsum(counts) - counts, counts
        about[:, 2] = [clip.times[-1] for clip in clips.baked]
        keys[:, 0] = np.concatenate([clip.times for clip in clips.baked])
        keys[:-1, 1] = keys[1:, 0]
        poses = clips.poses.reshape(-1, 4)
        self.table = Table(device, len(head) + len(poses))
        self.table.write(0, head)
        self.table.write(len(head), poses)
        self.shape = len(counts), len(head), 3 * clips.joints, self.table.row_bits

    def release(self) -> None:
        self.table.release()


class PreparedSkin:
    def __init__(self, device: Device, mesh: SkinnedMesh, shared: Counted[PoseTable]) -> None:
        self._shared = shared
        self._poses = shared.take(mesh.clips, lambda: PoseTable(device, mesh.clips))
        # A joint and its weight share a float, which halves what each vertex has to fetch.
        self._influences = Table(device, len(mesh.joints))
        self._influences.write(0, (mesh.joints + mesh.weights / 2).astype(np.float32))

    def code(self, program: Program) -> bytes:
        return (
            program.texture("mm_poses", self._poses.table.handle)
            + program.texture("mm_influences", self._influences.handle)
            + program.uniform_at("mm_time", self._influences.device.values.time_slot, 1)
            + program.uniform("mm_pose_shape", self._poses.shape)
            + program.uniform("mm_influence_row_bits", (self._influences.row_bits,))
        )

    def release(self) -> None:
        self._influences.release()
        self._shared.let_go(self._poses)

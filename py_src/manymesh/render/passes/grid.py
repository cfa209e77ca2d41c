"""Draws the grid, behind whatever stands on it."""

from manymesh.gpu.pipeline import Pipeline
from manymesh.render.declarations import GRID
from manymesh.render.passes.context import Attachments, PassContext


def draw_grid(context: PassContext, into: Attachments) -> None:
    (device, _, recording), inputs = context.easel, context.inputs
    program = device.program("grid.vert", "grid.frag", ("GLOW",) * bool(into.glow))
    recording.draw_into(*context.destination(*into))
    inputs.meshes[inputs.settings.mesh_defines].block.bind(recording)
    inputs.blocks[GRID.name].bind(recording)
    recording.set_pipeline(Pipeline(program, blend="over", depth_write=False, cull=False))
    recording.draw_arrays(device.no_attributes, 6)

"""The slowest path: a matrix uniform and a draw for each object."""

from collections.abc import Iterator

import numpy as np

from manymesh.gl.commands import encode
from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.program import Program
from manymesh.model.transform import Array, mirrors
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.encoding import set_up
from manymesh.render.draw.payload import Payload, general_layout
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.table import PartDraw
from manymesh.render.shading.variant import Style, Variant
from manymesh.scene.camera import Vector
from manymesh.scene.uniforms import uniform_values


def object_draws(
    part: PreparedPart, instances: Payload, eye: Vector, eye_slot: int, stream: Stream, style: Style
) -> Iterator[PartDraw]:
    """Opaque instances of a part. `eye_slot` holds no offset, as the records start at the eye."""
    payload = instances.spread(part)
    if not payload.size:
        return
    layout = general_layout(payload.widths, part.batch.needs_serial)
    records = np.empty(payload.size, layout.dtypes[0])
    payload.pack(records, eye)
    mirrored = np.broadcast_to(mirrors(payload.linear), payload.size)
    for winding, some in (False, ~mirrored), (True, mirrored):
        objects = records if some.all() else records[some]
        if count := len(objects):
            variant = Variant(layout, style, winding, per_object=True)
            setup = set_up(part, variant, eye_slot)
            pieces = None if payload.choice is None else payload.choice[some]
            shared, commands = object_commands(part, part.buffers, setup.program, objects, pieces)
            body = shared + commands.tobytes()
            yield setup.draw(stream.vertex_array(part.buffers), body, count, count)


def object_commands(
    part: PreparedPart, mesh: MeshBuffers, program: Program, records: Array, pieces: Array | None
) -> tuple[bytes, Array]:
    """The commands for the uniforms that all the records share, and a row of commands for each."""
    columns = {name: records[name] for name in (records.dtype.names or ())[1:]}
    columns["mm_color"] = columns["mm_color"] / 255
    for name, function in part.batch.material.object_uniforms.items():
        serials = records["mm_serial"][:, 0].tolist()
        columns[name] = np.array([uniform_values(name, function(serial)) for serial in serials])

    shared, varying = b"", []
    for name, values in columns.items():
        code = program.uniform(name, values[0].tolist())
        if code and (values != values[0]).any():
            varying.append((code, values if name == "mm_serial" else values.astype(np.float32)))
        else:
            shared += code
    matrices = records["mm_matrix"].reshape(-1, 16)
    varying.append(
        (encode.uniformMatrix4fv(program.location("mm_matrix"), False, matrices[0]), matrices)
    )

    # The first record's commands are repeated, and each one's values are at its end.
    draw = encode.drawElements(mesh.mode, mesh.index_count, mesh.index_type, 0)
    first = np.frombuffer(b"".join([code for code, _ in varying]) + draw, np.int32)
    commands, end = np.tile(first, (len(records), 1)), 0
    for code, values in varying:
        end += len(code) // 4
        commands[:, end - values.shape[1] : end] = values.view(np.int32)
    if part.pieces:  # The draw ends with its count, type and offset.
        commands[:, [-3, -1]] = mesh.ranges[part.pieces.mesh_of_piece[pieces]]
    return shared, commands

"""The slowest path: a matrix uniform and a draw for each object."""

import numpy as np

from manymesh.gl.commands import encode
from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.program import Program
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.scene.uniforms import uniform_values


def object_commands(
    part: PreparedPart, mesh: MeshBuffers, program: Program, records: Array, meshes: Array | None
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
    if meshes is not None:  # The draw ends with its count, type and offset.
        commands[:, [-3, -1]] = mesh.ranges[meshes]
    return shared, commands

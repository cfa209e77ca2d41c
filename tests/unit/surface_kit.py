"""Small surfaces, and what the shaders would read of them."""

import numpy as np


def grid(side):
    """The vertices and quads of a square from -1 to 1, which faces +Z."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(2, -1)
    at = np.arange(side * side).reshape(side, side)
    quads = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1)
    return np.column_stack([x, y, 0 * x]), quads.reshape(-1, 4)


def lanes_of(draw):
    """By name: the words of each vertex in the two keyframes on show, their blend, and the rule."""
    lanes = {}
    for name in draw.textures:
        if (moment := draw.uniforms.get(f"{name}_moment")) is not None and moment[3]:
            count, texels = int(draw.uniforms["mm_vertex_count"]), draw.textures[name].pixels()
            texels = texels.reshape(-1, texels.shape[-1])
            first, second = (texels[int(place) * count :][:count] for place in moment[:2])
            lanes[name] = first, second, moment[2], draw.uniforms.get(f"{name}_rule")
    return lanes


def vertices_of(draw):
    """In the mesh's space."""
    if "mm_vertices" not in (lanes := lanes_of(draw)):
        return draw.attribute("mm_vertex")
    first, second = (words.view(np.float32)[:, :3] for words in lanes["mm_vertices"][:2])
    return first + (second - first) * lanes["mm_vertices"][2]


def digest_of(draw):
    """Equal for two draws that show the same surface."""
    if "mm_vertex_count" not in draw.uniforms:
        return ""
    lanes = [[name, *map(np.ravel, lane)] for name, lane in sorted(lanes_of(draw).items())]
    listed = [[each if isinstance(each, str) else each.tolist() for each in lane] for lane in lanes]
    return str([listed, draw.uniforms.get("mm_edge_color")])

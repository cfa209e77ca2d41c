"""Decodes MockGL's draws into the instances that the mesh shader would really show."""

import re
import sys
from typing import NamedTuple

import numpy as np

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.model.transform import affine, compose


class Shown(NamedTuple):
    matrix: np.ndarray  # World from mesh, without the placements that an instanced draw adds.
    color: np.ndarray  # Bytes.
    serial: np.ndarray  # -1 where the shader is told none.
    draw: object
    kept: np.ndarray  # Which of the draw's records these are.

    @property
    def position(self):
        return self.matrix[:, :3, 3]

    @property
    def clockwise(self):
        return self.draw.state[C.FRONT_FACE] == C.CW

    @property
    def blended(self):
        return self.draw.state[C.BLEND]


def has_module(draw, name):
    """A program's source starts with a list of its modules."""
    return f"// {name}.glsl\n" in draw.sources[0]


def _words(draw, sampler):
    return draw.textures[sampler].pixels().reshape(-1)


def listed_entries(draw):
    """The record and the placement of each instance of a listed draw."""
    entries = _words(draw, "mm_list").reshape(-1, 2)
    first = entries[draw.uniforms["mm_first_draw"] + draw.draw_id, 0]
    first += draw.uniforms.get("mm_first_entry", 0)
    return entries[first : first + draw.instances]


def _fetched(draw, name):
    """As the generated GLSL says: which words of which texture the input is made of."""
    line = re.search(rf"^{name} = (.*t(\d)_.*);$", draw.sources[0], re.MULTILINE)
    if not line:
        return None
    texels = int(re.search(rf"t{line[2]}_0 = .*mm_record \* (\d+)", draw.sources[0])[1])
    table = draw.textures[f"mm_records{line[2]}"].pixels()
    table, rows = table.reshape(-1, table.shape[-1]), listed_entries(draw)[:, 0] * texels
    places = re.findall(r"t\d_(\d+)\.(\w)", line[1])
    words = np.stack([table[rows + int(at), "xyzw".index(part)] for at, part in places], axis=1)
    if "255u" in line[1]:
        return words.view(np.uint8) / (255 if "255.0" in line[1] else 1)
    if "uintBitsToFloat" not in line[1]:
        return words[:, 0]
    floats = words.view(np.float32)
    side = int(line[1][3]) if line[1].startswith("mat") else 0
    return floats.reshape(-1, side, side).swapaxes(1, 2) if side else floats


def _input(draw, name, default=None):
    """A row for each instance, or one for all."""
    if "mm_list" in draw.textures and (fetched := _fetched(draw, name)) is not None:
        return fetched
    if name in draw.attributes:
        return draw.attribute(name)
    value = draw.uniforms.get(name, default)
    return None if value is None else np.array([value])


def shown(draw, eye):
    matrix = _input(draw, "mm_matrix")
    if matrix is None:
        linear = _input(draw, "mm_linear")
        if linear is None:
            rotation = _input(draw, "mm_rotation", (0, 0, 0, 1.0)).copy()
            rotation[~rotation.any(axis=1), 3] = 1  # Slots that have never been filled.
            linear = compose(rotation, _input(draw, "mm_scale", (1.0, 1, 1)))
        matrix = affine(linear, _input(draw, "mm_position"))
    matrix = matrix.astype(float)
    if (low := _input(draw, "mm_position_low")) is not None:
        matrix[:, :3, 3] += low
    matrix[:, :3, 3] -= draw.uniforms["mm_eye_high"][:3].astype(float) + draw.uniforms["mm_eye_low"]
    matrix[:, :3, 3] += eye
    tags = _input(draw, "mm_tag")
    if tags is None:
        serials = _input(draw, "mm_serial")
        tags = np.full(len(matrix), -1 << 6) if serials is None else serials.astype(np.int64) << 6
    tags = tags.astype(np.int64)
    keep = np.ones(len(matrix), bool)
    if "mm_select" in draw.uniforms:
        number, oldest, limit, _ = draw.uniforms["mm_select"].tolist()
        keep = (tags & 15 == number) & (((tags >> 6) - oldest) % 2**26 < limit)
    color = np.rint(_input(draw, "mm_color", (1, 1, 1, 1)) * 255).astype(int)
    color = np.broadcast_to(color, (len(matrix), 4))
    if "mm_steps" in draw.textures:
        color, keep = _by_data(draw, tags >> 6, color.copy(), keep)
    return Shown(matrix[keep], color[keep], tags[keep] >> 6, draw, keep)


def python_calls(work):
    """Those in manymesh itself, without the mock and the checks that only it makes."""
    calls, mocks = 0, re.compile("manymesh/(testing|gl/arguments|gl/constants)")

    def count(frame, event, argument):
        nonlocal calls
        source = frame.f_code.co_filename.replace("\\", "/")
        calls += event == "call" and "manymesh/" in source and not mocks.search(source)

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls


def _by_data(draw, serials, color, keep):
    """As shaders/deform/data.glsl reads its tables."""
    steps = _words(draw, "mm_steps").reshape(-1, 2)
    rows = (serials - steps[0, 0]) % 2**26 * keep
    if "mm_serials" in draw.textures:
        listed = _words(draw, "mm_serials")[::2][: steps[0, 1]]
        rows = listed.searchsorted(rows, "right") - 1

    def results(sampler, rule):
        first, count = steps[rule]
        edges = steps[first:][:count].copy().view(np.uint64)[:, 0]
        keys = _words(draw, sampler).view(np.uint64)[rows]
        return steps[first + count :].ravel()[edges.searchsorted(keys, "right") - 1]

    if "mm_colored" in draw.textures:
        color[:, :3] = results("mm_colored", 1).view(np.uint8).reshape(-1, 4)[:, :3]
    for number in range(8):
        if f"mm_filtered{number}" in draw.textures:
            keep = keep & (results(f"mm_filtered{number}", number + 2) != 0)
    return color, keep


def sent(draws):
    """The triangles and points that reach WebGL."""
    corners = {C.POINTS: 1, C.TRIANGLES: 3}
    return sum(
        (each.count // corners[each.mode] if each.mode in corners else each.count - 2)
        * each.instances
        for each in draws
    )


class Rig:
    """A scene, with a renderer on a MockGL."""

    def __init__(self, eye=(0, 0, 50), scene=None, gl=None, **options):
        self.scene = scene or mm.Scene()
        if eye is not None:
            self.scene.camera.look_at((0, 0, 0), eye=eye)
        self.gl = gl or mm.testing.MockGL()
        self.renderer = mm.Renderer(self.gl, **options)

    def frame(self):
        self.gl.clear_log()
        return self.renderer.render(self.scene)

    @property
    def shown(self):
        """The last frame's mesh draws in the colour passes."""
        return [
            shown(draw, self.scene.camera.eye)
            for draw in self.gl.draws
            if "mm_vertex" in draw.attributes and not has_module(draw, "output/depth")
        ]

    def all(self, field):
        return np.concatenate([getattr(each, field) for each in self.shown] or [np.zeros(0)])

    def xs(self):
        """The sorted x of every instance on screen."""
        return sorted(round(float(x), 3) for each in self.shown for x in each.position[:, 0])


def cube(**material):
    corners = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = [corner for a, b, c, d in quads for corner in ((a, b, c), (a, c, d))]
    mesh = mm.Mesh(corners, triangles, uvs=corners[:, :2] + 0.5)
    return mm.Model([mm.Part(mesh, mm.Material(**material))], "cube")


def pane(**material):
    mesh = mm.Mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)])
    return mm.Model([mm.Part(mesh, mm.Material(**material))], "pane")


def along_x(xs):
    return np.outer(xs, (1.0, 0, 0))


def moved(x=0.0, y=0.0, z=0.0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def field(count, half_width, seed=0):
    """Points scattered over the ground."""
    return np.random.default_rng(seed).uniform(-half_width, half_width, (count, 3)) * (1, 0, 1)

"""A compiled MuJoCo model, to a Model with a rig. It reads the model's arrays, and imports nothing.

Bodies are links, in MuJoCo's order, and the joints' values are its `qpos`.
"""

from typing import Any

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.robots import primitives
from manymesh.formats.robots.builder import RobotBuilder, several
from manymesh.formats.shading import shaded_part
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import Problem
from manymesh.model.rig import SLIDE, TURN, Joint
from manymesh.model.transform import affine, compose

# MuJoCo's own numbers.
_FREE, _BALL, _SLIDE, _HINGE = range(4)
_PLANE, _HEIGHT_FIELD, _SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX = range(7)
_FLAT_TEXTURE, _RGB_ROLE = 0, 1
_GROUPS_SHOWN = 3  # As in its viewer. The later ones usually hold collision shapes.
_UNSET_RGBA = 0.5, 0.5, 0.5, 1
_ENDLESS_IN_EXTENTS = 10  # How far a plane without a size is drawn.


def convert(mj: Any) -> Model:
    name = bytes(mj.names).partition(b"\0")[0].decode(errors="replace") or "MuJoCo model"
    builder, links = RobotBuilder(name), _names(mj.body, mj.nbody, "body")
    for number, joint in enumerate(_names(mj.joint, mj.njnt, "joint")):
        kind, rest = mj.jnt_type[number], mj.qpos0[mj.jnt_qposadr[number] :]
        if kind in (_FREE, _BALL):
            builder.joints += several(joint, "free" if kind == _FREE else "ball", rest)
        else:
            ends = mj.jnt_range[number].tolist()
            low, high = (
                end if mj.jnt_limited[number] and abs(end) < np.inf else None for end in ends
            )
            builder.joints.append(Joint(joint, low, high, float(rest[0])))
    for body, link in enumerate(links):
        parent = links[mj.body_parentid[body]] if body else None
        builder.add_link(link, parent, _matrix(mj.body_pos[body], mj.body_quat[body]))
        for number in mj.body_jntadr[body] + np.arange(mj.body_jntnum[body]):
            kind, at, anchor = mj.jnt_type[number], mj.jnt_qposadr[number], mj.jnt_pos[number]
            if kind == _FREE:
                builder.add_link(link, parent, _matrix(*np.split(mj.qpos0[at : at + 7], [3])))
                builder.add_free(link, at)
            elif kind == _BALL:
                builder.add_ball(link, at, anchor)
            else:
                motion = SLIDE if kind == _SLIDE else TURN
                builder.add_motion(link, motion, at, mj.jnt_axis[number], anchor)
    shapes, is_shown = _Shapes(mj), mj.geom_group < _GROUPS_SHOWN
    for geom in np.flatnonzero(is_shown if is_shown.any() else ~is_shown).tolist():
        mesh, scale = shapes.mesh(geom)
        if (material := shapes.material(geom, mesh)).color[3]:
            matrix = _matrix(mj.geom_pos[geom], mj.geom_quat[geom]) @ np.diag([*scale, 1])
            builder.add_shape(links[mj.geom_bodyid[geom]], [Part(mesh, material)], matrix)
    soft = [kind for kind in ("flex", "skin") if getattr(mj, f"n{kind}", 0)]
    notes = [
        Problem("note", name, f"a {kind} is not drawn, since it is not rigid") for kind in soft
    ]
    return builder.model(name, links, notes)


def _names(look_up: Any, count: int, kind: str) -> list[str]:
    """One without a name gets its number."""
    names = [look_up(number).name for number in range(count)]
    taken = set(names)
    for number in (number for number in range(count) if not names[number]):
        names[number] = f"{kind}{number}"
        while names[number] in taken:
            names[number] += "_"
    return names


def _matrix(position: Array, wxyz: Array) -> Array:
    turn = compose(np.roll(wxyz, -1)[None], np.ones((1, 3)), np.float64)
    matrix: Array = affine(turn, position[None])[0]
    return matrix


class _Shapes:
    def __init__(self, mj: Any) -> None:
        self._mj = mj
        self._meshes: dict[int, Mesh] = {}
        self._textures: dict[int, Texture] = {}
        self._materials: dict[object, Material] = {}

    def mesh(self, geom: int) -> tuple[Mesh, Any]:
        """With its scale."""
        mj = self._mj
        kind, (x, y, z), data = mj.geom_type[geom], mj.geom_size[geom], int(mj.geom_dataid[geom])
        if kind == _PLANE:
            x, y = (size or _ENDLESS_IN_EXTENTS * mj.stat.extent for size in (x, y))
            return self._ground(geom, np.zeros((2, 2)), x, y), (1, 1, 1)
        if kind == _HEIGHT_FIELD:
            rows, columns = mj.hfield_nrow[data], mj.hfield_ncol[data]
            heights = mj.hfield_data[mj.hfield_adr[data] :][: rows * columns].reshape(rows, columns)
            x, y, z, _ = mj.hfield_size[data]
            return self._ground(geom, heights * z, x, y), (1, 1, 1)
        if kind in (_SPHERE, _ELLIPSOID):
            return primitives.sphere(), (x, x, x) if kind == _SPHERE else (x, y, z)
        if kind == _CAPSULE:
            return primitives.capsule(x, y), (1, 1, 1)
        if kind == _CYLINDER:
            return primitives.cylinder(), (x, x, y)
        if kind == _BOX:
            return primitives.box(), (x, y, z)
        if data not in self._meshes:  # A signed distance field has a mesh too.
            self._meshes[data] = self._asset(data)
        return self._meshes[data], (1, 1, 1)

    def material(self, geom: int, mesh: Mesh) -> Material:
        mj, texture, name = self._mj, None, ""
        number, rgba = int(mj.geom_matid[geom]), np.array(mj.geom_rgba[geom], np.float64)
        if number >= 0:
            name = mj.material(number).name
            rgba = (
                np.array(mj.mat_rgba[number], np.float64) if (rgba == _UNSET_RGBA).all() else rgba
            )
            if (image := int(mj.mat_texid[number, _RGB_ROLE])) >= 0:
                texture = self._texture(image)
                if mj.tex_type[image] != _FLAT_TEXTURE or mesh.uvs is None:
                    assert texture.pixels is not None
                    rgba[:3], texture = rgba[:3] * texture.pixels.mean((0, 1))[:3] / 255, None
        key = name, (color := tuple(rgba.clip(0, 1).tolist())), texture
        if key not in self._materials:
            self._materials[key] = Material(*key, "blend" if color[3] < 1 else "opaque")
        return self._materials[key]

    def _texture(self, image: int) -> Texture:
        mj = self._mj
        if image not in self._textures:
            shape = int(mj.tex_height[image]), int(mj.tex_width[image]), int(mj.tex_nchannel[image])
            pixels = mj.tex_data[mj.tex_adr[image] :][: np.prod(shape)].reshape(shape)
            pixels = pixels if shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2)
            self._textures[image] = Texture(name=mj.texture(image).name, pixels=pixels)
        return self._textures[image]

    def _asset(self, number: int) -> Mesh:
        mj = self._mj
        vertices = mj.mesh_vert[mj.mesh_vertadr[number] :][: mj.mesh_vertnum[number]]
        faces = slice(mj.mesh_faceadr[number], mj.mesh_faceadr[number] + mj.mesh_facenum[number])
        uvs = None
        if (first := mj.mesh_texcoordadr[number]) >= 0:
            uvs = mj.mesh_texcoord[first + mj.mesh_facetexcoord[faces].ravel()] * (1, -1) + (0, 1)
        return shaded_part(
            vertices.astype(np.float64), mj.mesh_face[faces], "", corner_uvs=uvs
        ).mesh

    def _ground(self, geom: int, heights: Array, half_x: float, half_y: float) -> Mesh:
        """Rows of heights run along X, from -Y to +Y."""
        mj, (rows, columns) = self._mj, heights.shape
        x, y = np.meshgrid(
            np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows)
        )
        positions = np.stack([x, y, heights], axis=-1).reshape(-1, 3)
        firsts = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        triangles = np.add(firsts, [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3)
        uvs = None
        if (material := mj.geom_matid[geom]) >= 0:  # A uniform texture repeats by the metre.
            per = (1, 1) if mj.mat_texuniform[material] else (half_x, half_y)
            uvs = positions[:, :2] * mj.mat_texrepeat[material] / per * (0.5, -0.5) + 0.5
        return Mesh(positions, triangles, uvs=uvs)
